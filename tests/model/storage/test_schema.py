"""The model file holds what docs/model-file.schema.json says. Run this file to rewrite that page.

Between releases a field may be added with a default. Any other change of the page needs a step in
`model/storage/migrations`, and after a release a new format version.
"""

import dataclasses
import json
import types
import typing
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

from homeworth.model.members.boosting import Booster
from homeworth.model.state import ModelState
from homeworth.model.storage import codec
from homeworth.model.storage.document import Document
from homeworth.model.storage.migrations import FORMAT_VERSION

SCHEMA = Path(__file__).parents[3] / "docs/model-file.schema.json"
PLAIN = {
    np.ndarray: "array",
    csr_array: "sparse array",
    Booster: "trees",
    pl.DataFrame: "table",
    float: "number",
    int: "whole number",
    bool: "true or false",
    str: "text",
}


def described(hint, path, seen):
    """A record is spelled out where it first occurs, and named by that place afterwards."""
    if hint is typing.Any:
        return "anything"
    kind, arguments = codec.unwrapped(hint)
    if kind in PLAIN:
        return PLAIN[kind]
    if kind is typing.Literal:
        return " | ".join(map(json.dumps, arguments))
    if kind in (list, tuple):
        return [described(arguments[0], f"{path}[]", seen)]
    if kind is dict:
        return {"*": described(arguments[1], f"{path}.*", seen)}
    if kind in seen:
        return f"as {seen[kind]}"
    seen[kind] = path
    if kind in codec.CHOICES:
        choices = codec.CHOICES[kind].items()
        return {f"kind={name}": fields(each, f"{path}({name})", seen) for name, each in choices}
    if hasattr(kind, "to_json") and kind.__name__ == "Equation":
        return "a formula's text, levels and coefficients"
    return fields(kind, path, seen)


def fields(kind, path, seen):
    return {
        name + "?" * (types.NoneType in typing.get_args(of)): described(of, f"{path}.{name}", seen)
        for name, of in codec.stored_fields(kind).items()
    }


def schema():
    return (
        json.dumps({"format_version": FORMAT_VERSION, "model": described(ModelState, "model", {})}, indent=1)
        + "\n"
    )


def test_what_is_stored_is_what_the_schema_says():
    assert SCHEMA.read_text("utf-8") == schema()


def test_the_file_names_no_class_or_module(town_files):
    with zipfile.ZipFile(town_files / "town.homeworth") as archive:
        text = archive.read("model.json").decode()
    classes = {}
    described(ModelState, "model", classes)
    assert "homeworth" not in text
    assert [kind.__name__ for kind in classes if f'"{kind.__name__}"' in text] == []


def test_a_field_that_a_file_lacks_takes_its_default_and_an_unknown_one_is_damage():
    @dataclasses.dataclass
    class Record:
        size: int
        added: float = 1.5

    assert codec.decode({"size": 3}, Record, Document()) == Record(3, 1.5)
    with pytest.raises(KeyError):
        codec.decode({"size": 3, "other": 1}, Record, Document())


if __name__ == "__main__":
    SCHEMA.write_text(schema(), "utf-8")
