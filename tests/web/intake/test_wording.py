import ast
import re
from pathlib import Path

import pytest

import homeworth
from homeworth.web.intake.wording import for_pages

JARGON = re.compile(r"(?<![\w-])--[a-z]|`")


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("No price. Name it with --price COL.", "No price. Name it with the Price choice."),
        ("left out with --ignore", "left out with the Leave out choice"),
        ("It is far away, so it is not priced; see `adapt`.", "It is far away, so it is not priced."),
        ("It has 3 rows. Give --quartiles LOW MEDIAN HIGH instead.", "It has 3 rows."),
        ("Cannot download it (ConnectError). Retry, or use --weights FILE.", "Cannot download it. Retry."),
        ("'a. --price `b`' could not be read.", "'a. --price `b`' could not be read."),
        ("The row's own price isn't 1,200.50.", "The row's own price isn't 1,200.50."),
    ],
)
def test_a_message_is_put_in_the_words_of_a_page(message, shown):
    assert for_pages(message) == shown


def messages(path):
    """The texts of a module, without its docstrings, and with X for each value that is filled in."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    inner = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    inner |= {id(part) for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
    for node in nodes:
        if isinstance(node, ast.JoinedStr):
            yield "".join(part.value if isinstance(part, ast.Constant) else "X" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and id(node) not in inner:
            yield node.value


def test_no_message_of_the_library_reaches_a_page_with_an_option_or_a_command():
    root = Path(homeworth.__file__).parent
    paths = [path for name in ("tables", "photos", "model", "api") for path in (root / name).rglob("*.py")]
    texts = [text for path in paths for text in messages(path) if JARGON.search(text) and text.count(" ") > 1]
    assert len(texts) > 50
    shown = [re.sub(r"'[^']*'|\"[^\"]*\"", "", for_pages(text)) for text in texts]
    assert all(map(for_pages, texts))
    assert [text for text in shown if JARGON.search(text)] == []
