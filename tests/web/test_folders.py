import ast
from graphlib import TopologicalSorter
from pathlib import Path

from homeworth import web

ROOT = Path(web.__file__).parent


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("homeworth.web"):
            yield from ((*node.module.split(".")[2:], alias.name) for alias in node.names)


def test_neither_folders_nor_modules_import_each_other_in_a_circle():
    for depth in (1, 2):
        sorter = TopologicalSorter()
        for path in ROOT.rglob("*.py"):
            own = path.relative_to(ROOT).with_suffix("").parts[:depth]
            sorter.add(own, *{parts[:depth] for parts in imported(path)} - {own})
        assert len(list(sorter.static_order())) > 5  # a circle raises CycleError
