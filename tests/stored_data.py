"""A dataclass as a model file holds it, for tests that save or damage one."""

import json

from homeworth.model.storage import archive, codec
from homeworth.model.storage.document import Document

DAMAGE = archive._DAMAGE  # the errors for which a model file is refused as damaged


def stored(record):
    return json.loads(json.dumps(codec.encode(record, type(record), "", Document()), allow_nan=False))


def restored(kind, data):
    return codec.decode(data, kind, Document())
