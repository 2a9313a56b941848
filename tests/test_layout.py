import ast
from pathlib import Path

import homeworth

LAYERS = ["tables", "study", "photos", "formula", "model", "report", "api", "web", "cli"]
SOURCE = Path(homeworth.__file__).parent


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("homeworth"):
            yield from node.module.split(".")[1:2] or [alias.name for alias in node.names]


def test_a_package_imports_only_those_above_it():
    upward = [
        f"{path.relative_to(SOURCE)} imports {package}"
        for position, layer in enumerate(LAYERS)
        for path in (SOURCE / layer).rglob("*.py")
        for package in imported_packages(path)
        if package in LAYERS[position + 1 :]
    ]
    assert upward == []
