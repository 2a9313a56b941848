"""Writing files where other programs, systems and signals get in the way."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from homeworth import HomeworthError, files, outputs
from homeworth.files import atomic_path, check_writable, split_join

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals or pipes")

WRITER = """
import sys, time, polars as pl
from homeworth import outputs
from homeworth.tables import write_table
def batches():
    yield pl.DataFrame({"a": [1]})
    print(flush=True)
    for _ in range(3000):  # short steps, as real work is: a signal need not end a long sleep
        time.sleep(0.01)
with outputs.TABLE.writing(sys.argv[1], force=True) as path:
    write_table(batches(), path)
"""


@posix
@pytest.mark.parametrize(("name", "ending"), [("SIGINT", "xlsx"), ("SIGTERM", "parquet"), ("SIGHUP", "csv")])
def test_an_ended_process_leaves_the_old_file_and_nothing_else(tmp_path, name, ending):
    path, number = tmp_path / f"out.{ending}", getattr(signal, name)
    path.write_bytes(b"old")
    usual = "signal.default_int_handler" if name == "SIGINT" else "signal.SIG_DFL"  # a runner may ignore it
    script = f"import signal; signal.signal(signal.{name}, {usual})\n{WRITER}"
    with subprocess.Popen([sys.executable, "-c", script, path], stdout=-1, stderr=-3) as writer:
        writer.stdout.readline()
        assert len(list(tmp_path.iterdir())) > 1
        writer.send_signal(number)
        assert writer.wait(60) != 0
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


@posix
def test_a_pipe_or_device_is_never_replaced_by_a_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "out.csv")
    with pytest.raises(HomeworthError, match="device or a pipe"):
        check_writable(pipe)


@pytest.mark.parametrize("name", ["CON", "nul.csv", "Com1.tar.gz", "a:b.csv", "what?.csv", "out.csv."])
def test_names_that_windows_reserves_are_refused_there(tmp_path, monkeypatch, name):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(HomeworthError, match="Windows allows no file named"):
        check_writable(tmp_path / name)
    assert outputs.TABLE.check(tmp_path / "condos.csv").name == "condos.csv"


def refusing(times, method):
    """A method of paths that fails at first, as Windows does on a file that another program has open."""
    refusals = iter(range(times))

    def attempt(*arguments):
        if next(refusals, None) is not None:
            raise PermissionError(13, "Permission denied")
        return method(*arguments)

    return attempt


def test_a_file_that_is_open_elsewhere_is_named_before_any_work(tmp_path, monkeypatch):
    (path := tmp_path / "out.xlsx").touch()
    monkeypatch.setattr(Path, "open", refusing(1, Path.open))
    with pytest.raises(HomeworthError, match="open in another program"):
        check_writable(path)


def test_a_brief_lock_is_waited_out_and_a_lasting_one_loses_nothing(tmp_path, monkeypatch):
    path, replace = tmp_path / "out.csv", Path.replace
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(files, "_WAITS", (0, 0, 0))
    monkeypatch.setattr(Path, "replace", refusing(2, replace))
    with atomic_path(path) as temporary:
        temporary.write_bytes(b"first")
    monkeypatch.setattr(Path, "replace", refusing(9, replace))
    with pytest.raises(HomeworthError, match="open in another program"), atomic_path(path) as temporary:
        temporary.write_bytes(b"second")
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"first", [path])


@posix
def test_a_colon_in_a_path_is_no_key(tmp_path):
    (path := tmp_path / "C:" / "lots #2.csv").parent.mkdir()
    path.touch()
    assert split_join(str(path)) == (path, None, None)
    assert split_join(f"{path}:Lot #: old") == (path, None, "Lot #: old")
    assert split_join(f"{path}#Homes:PIN") == (path, "Homes", "PIN")
