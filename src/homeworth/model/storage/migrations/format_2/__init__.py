"""From format 1 to format 2."""

from homeworth.model.storage.document import Document
from homeworth.model.storage.migrations.format_2 import engines


def upgrade(document: Document) -> None:
    """Each step rewrites one subject. A field that only needs its default takes no step."""
    engines.upgrade(document)
