"""Features kept by the content of their photo. The cache only saves time: whatever fails in it is a miss."""

import contextlib
import hashlib
import logging
import os
import secrets
import zlib
from pathlib import Path

from platformdirs import user_cache_path

log = logging.getLogger(__name__)

RECIPE = 1  # raise it when the same settings come to give other features


def cache_folder() -> Path:
    """$HOMEWORTH_CACHE, or else the user's cache folder."""
    return Path(os.environ.get("HOMEWORTH_CACHE") or user_cache_path("homeworth")).expanduser()


class Shelf:
    """What one encoder made of one view, a file for each photo.

    A file appears by renaming and starts with a checksum, so that neither a second process, a full disk
    nor a power cut can pass off half an entry as a whole one.
    """

    def __init__(self, fingerprint: str) -> None:
        name = hashlib.sha256(f"{RECIPE} {fingerprint}".encode()).hexdigest()[:20]
        self.folder = os.path.join(cache_folder(), "features", name)
        self.writable = True

    def _path(self, digest: str) -> str:
        return os.path.join(self.folder, digest[:2], digest[2:])

    def __contains__(self, digest: str) -> bool:
        return os.path.isfile(self._path(digest))

    def get(self, digest: str) -> bytes | None:
        """The entry, if it is there and whole."""
        try:
            with open(self._path(digest), "rb") as file:
                checksum, entry = file.read(4), file.read()
        except OSError:
            return None
        return entry if entry and checksum == _checksum(digest, entry) else None

    def put(self, digest: str, entry: bytes) -> None:
        """Keep the entry, if the disk will take it."""
        if not self.writable:
            return
        path = self._path(digest)
        temporary = f"{path}.{secrets.token_hex(4)}"
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(temporary, "wb") as file:
                file.write(_checksum(digest, entry) + entry)
            os.replace(temporary, path)
        except OSError as error:
            self.writable = False
            log.warning(
                "Cannot keep photo features in %s (%s), so the next run will compute them again. "
                "Set HOMEWORTH_CACHE to another folder.",
                cache_folder(),
                error.strerror,
            )
            with contextlib.suppress(OSError):
                os.remove(temporary)


def _checksum(digest: str, entry: bytes) -> bytes:
    return zlib.crc32(entry, zlib.crc32(digest.encode())).to_bytes(4)
