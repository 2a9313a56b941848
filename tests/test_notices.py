"""Every notice has its words, and they fit its fields and each audience."""

import ast
import pickle
import re
import string
from pathlib import Path

import pytest

import homeworth
from homeworth import HomeworthError
from homeworth.notices import Notice, addressing
from homeworth.report import sentences

SOURCE = Path(homeworth.__file__).parent
SUBJECTS = sorted({path.stem for path in (SOURCE / "report/sentences").glob("*.toml")} - {"options"})
CODES = [f"{subject}.{name}" for subject in SUBJECTS for name in sentences.subject(subject)]
NODES = [node for path in SOURCE.rglob("*.py") for node in ast.walk(ast.parse(path.read_text("utf-8")))]
MAKERS = {"Notice", "HomeworthError", "Refusal", "tell", "warn"}
MAKERS |= {"BrokenPhoto", "FetchError", "Postponed", "TryAgain"}


def placeholders(code, keys=("text", "advice", "page")):
    templates = [sentences.entry(code).get(key, "") for key in keys]
    return {name for template in templates for _, name, _, _ in string.Formatter().parse(template) if name}


def literals(node):
    """The codes that an argument may be, as in `"a.b" if flag else "a.c"`."""
    if isinstance(node, ast.IfExp):
        return literals(node.body) + literals(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) else []


def calls():
    for node in NODES:
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in MAKERS and node.args:
            yield node


def test_every_entry_is_used():
    used = {node.value for node in NODES if isinstance(node, ast.Constant)}
    assert [code for code in CODES if code not in used] == []


def test_every_notice_gives_the_fields_of_its_entry():
    wrong = []
    for call in calls():
        given = {keyword.arg for keyword in call.keywords}
        for code in literals(call.args[0]):
            if " " in code:
                continue
            needed = {name for name in placeholders(code) if not name.startswith("--")}
            if None not in given and not needed <= given:
                wrong.append((code, needed - given))
    assert wrong == []


def test_options_are_placeholders_and_pages_get_no_advice_for_a_terminal():
    for code in CODES:
        entry = sentences.entry(code)
        assert entry.keys() <= {"text", "advice", "page", "rank"}, code
        for key in ("text", "advice", "page"):
            assert not re.search(r"(?<![{\w-])--[a-z]", re.sub(r"`[^`]*`", "", entry.get(key, ""))), code
        assert not re.search(r"`homeworth|HOMEWORTH_", entry["text"] + entry.get("page", "")), code


@pytest.fixture
def entries(monkeypatch):
    found, real = {}, sentences.subject
    monkeypatch.setattr(sentences, "subject", lambda name: found if name == "test" else real(name))
    return found


def test_each_door_names_an_option_in_its_own_way(entries):
    entries["old"] = {"text": "{--where} takes {rows:# row|# rows}.", "advice": "Give {--as-of DATE}."}
    said = {}
    for door in ("terminal", "code", "page"):
        with addressing(door=door):
            said[door] = str(Notice("test.old", rows=1200))
    assert said == {
        "terminal": "--where takes 1,200 rows. Give --as-of DATE.",
        "code": "`where` takes 1,200 rows. Give `as_of`.",
        "page": "the row filter takes 1,200 rows.",
    }


def test_lists_optional_parts_and_an_options_value(entries):
    entries["all"] = "{names:or 2}; {names:,}{gone: }{path: } {path:name}: {--market file}"
    said = str(Notice("test.all", names=["a", "b", "c"], gone=None, path="x/y.jpg"))
    assert said == "'a', 'b' or 1 more; a, b, c x/y.jpg y.jpg: `market=\"file\"`"


def test_a_users_text_is_never_taken_for_a_template_or_an_option(entries):
    entries["typed"] = "{text} is none of {names:or}."
    with addressing(door="page"):
        said = str(Notice("test.typed", text="{--where} --price {0}", names=["a", "{b}"]))
    assert said == "{--where} --price {0} is none of 'a' or '{b}'."


def test_a_client_reads_names_and_dates_in_words(entries):
    entries["odd"] = "{fact:Fact} is odd for its {other:fact} on {day:day}. {more}"
    notice = Notice("test.odd", fact="sqft", other="beds", day=19_785, more=None)
    assert str(notice) == "sqft is odd for its beds on 2024-03-03."
    with addressing(labels={"sqft": "Living area", "beds": "Bedrooms"}):
        assert str(notice) == "Living area is odd for its bedrooms on 3 Mar 2024."


def test_a_temporary_path_goes_by_the_users_name_in_a_cause_too(entries):
    entries |= {"outer": "No. {cause}", "inner": "{file} is broken."}
    with addressing(files={"/tmp/1": "a.jpg", "/tmp/12": "b.jpg"}):
        said = str(Notice("test.outer", cause=Notice("test.inner", file=Path("/tmp/12"))))
    assert said == "No. b.jpg is broken."


def test_an_error_keeps_its_notice_on_the_way_from_another_process(entries):
    entries["few"] = "Only {rows}."
    error = pickle.loads(pickle.dumps(HomeworthError("test.few", rows=3)))
    assert (error.notice.code, error.notice.fields, str(error)) == ("test.few", {"rows": 3}, "Only 3.")
