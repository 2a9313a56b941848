"""Writing files so that a failure, a kill or a second writer loses nothing."""

import os
import re
import secrets
import signal
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from homeworth.errors import HomeworthError

PathLike = str | os.PathLike[str]

# Names that Windows takes for a device or a stream, or changes without a word.
RESERVED_ON_WINDOWS = re.compile(
    r'[<>:"/\\|?*\x00-\x1f]|[. ]$|^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)', re.IGNORECASE
)
_ENDING_SIGNALS = [
    getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)
]
_WAITS = (0.05, 0.2, 0.5, 1.0)  # seconds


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
    if sys.platform == "win32" and RESERVED_ON_WINDOWS.search(path.name):
        raise HomeworthError(f"Windows allows no file named {path.name!r}. Choose another name.")
    if path.is_dir():
        raise HomeworthError(f"{path} is a folder. Give the name of a file to write.")
    if not path.parent.is_dir():
        raise HomeworthError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.exists() and not path.is_file():
        raise HomeworthError(f"{path} is a device or a pipe. Give the name of a file to write.")
    for given in (Path(item) for item in inputs if item is not None and path.exists()):
        if given.exists() and path.samefile(given):
            raise HomeworthError(f"{path} is an input, and would be overwritten. {advice}")
    try:
        if path.exists():
            path.open("r+b").close()  # Windows refuses this while a spreadsheet has the file open
        (trial := _temporary(path.resolve())).touch()
        trial.unlink()
    except OSError as error:
        raise _unwritable(output, error) from error
    return path


def _temporary(path: Path) -> Path:
    return path.with_name(f".{path.stem[:50]}.{secrets.token_hex(4)}.part{path.suffix}")


def _unwritable(output: PathLike, error: OSError) -> HomeworthError:
    held = isinstance(error, PermissionError) and os.path.exists(output)
    advice = " If it is open in another program, close it there." * held
    return HomeworthError(f"Cannot write {output}: {error.strerror or error}.{advice}")


@contextmanager
def atomic_path(output: PathLike) -> Iterator[Path]:
    """Yield a temporary path that replaces `output` once the block has ended well, and is removed if not."""
    path = Path(output).resolve()
    temporary = _temporary(path)
    with _unwinding_signals():
        try:
            yield temporary
            with temporary.open("r+b") as written:
                os.fsync(written.fileno())
            with suppress(OSError):  # there may be no earlier file, and some drives keep no modes
                temporary.chmod(path.stat().st_mode & 0o777 | 0o200)
            _replace(temporary, path)
        except OSError as error:
            raise _unwritable(output, error) from error
        finally:
            with suppress(OSError):
                temporary.unlink()


def _replace(temporary: Path, path: Path) -> None:
    """Windows replaces no file that is open, and its virus scanners open every new one for a moment."""
    for wait in _WAITS if sys.platform == "win32" else ():
        with suppress(PermissionError):
            temporary.replace(path)
            return
        time.sleep(wait)
    temporary.replace(path)


@contextmanager
def _unwinding_signals() -> Iterator[None]:
    """Let `kill` or a closed terminal end the process as Ctrl-C does: after its cleaning up."""

    def end(number: int, frame: object) -> NoReturn:
        raise SystemExit(128 + number)

    main = threading.current_thread() is threading.main_thread()
    unhandled = [number for number in _ENDING_SIGNALS if main and signal.getsignal(number) == signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, end)
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)


def check_page(page: PathLike, inputs: Iterable[PathLike | None]) -> None:
    """A page replaces only a page: never an input, or a table or a model named by a slip."""
    path = check_output(page, inputs)
    if path.suffix.lower() not in (".html", ".htm") and path.exists() and path.stat().st_size:
        raise HomeworthError(f"{path} exists and is not a page. Give --html a name that ends in .html.")


def write_page(page: str, path: PathLike) -> None:
    """A failure leaves an older page whole."""
    with atomic_path(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")
