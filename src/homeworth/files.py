"""Writing files so that a failure, a kill or a second writer loses nothing."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from homeworth.errors import HomeworthError

PathLike = str | os.PathLike[str]


def split_join(named: PathLike) -> tuple[Path, str | None, str | None]:
    """The parts of `FILE#SHEET:KEY`. A file's name may hold either sign, as a full path on Windows does."""
    text = os.fspath(named)
    if isinstance(named, str) and not os.path.exists(text):
        for at in reversed([at for at, char in enumerate(text) if char in "#:"]):
            if os.path.exists(text[:at]):
                sheet, _, key = text[at:].removeprefix("#").partition(":")
                return Path(text[:at]), sheet.strip() or None, key.strip() or None
    return Path(text), None, None


def joined_files(join: Iterable[PathLike] | None) -> list[Path]:
    """The files that `--join` names, which are inputs too."""
    return [split_join(named)[0] for named in join or ()]


def check_output(
    output: PathLike, inputs: Iterable[PathLike | None] = (), *, advice: str = "Choose another name."
) -> Path:
    """Refuse, before any work is done, an output that cannot be written or that is one of the inputs."""
    path = Path(output)
    if path.is_dir():
        raise HomeworthError(f"{path} is a folder. Give the name of a file to write.")
    if not path.parent.is_dir():
        raise HomeworthError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.exists():
        for given in (Path(item) for item in inputs if item is not None):
            if given.exists() and path.samefile(given):
                raise HomeworthError(f"{path} is an input, and would be overwritten. {advice}")
    return path


@contextmanager
def atomic_path(output: PathLike) -> Iterator[Path]:
    """Yield a temporary path that replaces `output` once the block has ended well."""
    path = Path(output).resolve()
    temporary = path.with_name(f".{path.stem[:100]}.{secrets.token_hex(4)}.part{path.suffix}")
    try:
        yield temporary
        with temporary.open("r+b") as written:
            os.fsync(written.fileno())
        if path.exists():
            temporary.chmod(path.stat().st_mode & 0o777)
        temporary.replace(path)
    except OSError as error:
        raise HomeworthError(f"Cannot write {output}: {error.strerror or error}.") from error
    finally:
        temporary.unlink(missing_ok=True)


def check_page(page: PathLike, inputs: Iterable[PathLike | None]) -> None:
    """A page replaces only a page: never an input, or a table or a model named by a slip."""
    path = check_output(page, inputs)
    if path.suffix.lower() not in (".html", ".htm") and path.exists() and path.stat().st_size:
        raise HomeworthError(f"{path} exists and is not a page. Give --html a name that ends in .html.")


def write_page(page: str, path: PathLike) -> None:
    """A failure leaves an older page whole."""
    with atomic_path(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")
