"""The engines of format 1."""

from homeworth.model.storage.document import Document

KINDS = {"automatic": "ensemble", "adapted": "adapted", "stated": "formula"}


def upgrade(document: Document) -> None:
    """Give the engine and its parts their new names."""
    model = document.model
    model["holdout"] = model.pop("trial")
    model["engine"] = {"kind": KINDS[model["engine"]["kind"]], **model["engine"]["fields"]}
