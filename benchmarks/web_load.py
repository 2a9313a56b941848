"""How quickly `homeworth serve` answers on loopback, and how it bears many clients.

    python benchmarks/web_load.py MODEL TABLE [--photos DIR]

The rows come from TABLE. With --photos, each "new photo" is one of the folder's, enlarged to 12 megapixels
and changed a little, so that no cache has seen it.
"""

import argparse
import io
import itertools
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from json import dumps
from pathlib import Path

import httpx
import numpy as np
import psutil
from PIL import Image

from homeworth.photos.match import photos_under
from homeworth.tables import read_table
from homeworth.tables.values.cells import as_text

Call = Callable[[httpx.Client, int], httpx.Response]


@contextmanager
def serving(model: Path, photos: Path | None) -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-m", "homeworth", "serve", str(model), "--port", "0"]
    command += ["--photos", str(photos)] if photos else []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().split()[-1], psutil.Process(server.pid)
        finally:
            server.terminate()


def phone_photos(folder: Path, count: int) -> list[bytes]:
    photos = []
    for name in sorted(photos_under(folder))[:count]:
        picture = np.asarray(Image.open(folder / name).convert("RGB").resize((4000, 3000)), np.int16)
        grain = np.random.default_rng(0).integers(-6, 7, (3000, 4000, 1), np.int16)
        Image.fromarray((picture + grain).clip(0, 255).astype(np.uint8)).save(
            file := io.BytesIO(), "JPEG", quality=90
        )
        photos.append(file.getvalue())
    return photos


def calls_for(table: Path, folder: Path | None) -> dict[str, Call]:
    cells = read_table(table).cells.head(500)
    rows = cells.with_columns(map(as_text, cells.iter_columns())).to_dicts()
    forms = [{f"fact.{name}": cell for name, cell in row.items() if cell} for row in rows]
    calls: dict[str, Call] = {
        "API, estimate": lambda web, at: web.post(
            "/api/predict", json={"rows": [rows[at % len(rows)]], "folder": False}
        ),
        "API, with statement": lambda web, at: web.post(
            "/api/explain", json={"rows": [rows[at % len(rows)]], "folder": False}
        ),
        "page, with charts": lambda web, at: web.post("/", data=forms[at % len(rows)]),
        "page, what could change": lambda web, at: web.post("/improve", data=forms[at % len(rows)]),
    }
    if folder:
        photos = phone_photos(folder, 3)
        print(f"A new photo has 12 megapixels and {np.mean([len(photo) for photo in photos]) / 1e6:.1f} MB.")

        def new(at: int) -> dict[str, tuple[str, bytes]]:
            return {"photos": ("new.jpg", photos[at % len(photos)] + os.urandom(8))}

        calls["API, photo from the folder"] = lambda web, at: web.post(
            "/api/explain", json={"rows": [rows[at % len(rows)]]}
        )
        calls["API, new photo"] = lambda web, at: web.post(
            "/api/explain", data={"rows": dumps([rows[at % len(rows)]])}, files=new(at)
        )
        calls["page, new photo"] = lambda web, at: web.post("/", data=forms[at % len(rows)], files=new(at))
    return calls


def timed(call: Call, web: httpx.Client, at: int) -> float:
    start = time.perf_counter()
    call(web, at).raise_for_status()
    return 1000 * (time.perf_counter() - start)


def one_client(address: str, calls: dict[str, Call], server: psutil.Process, repeats: int) -> None:
    with httpx.Client(base_url=address, timeout=60, trust_env=False) as web:
        for name, call in calls.items():
            first, before = timed(call, web, 0), sum(server.cpu_times()[:2])
            times = [timed(call, web, 1 + at) for at in range(repeats // (4 if "new" in name else 1))]
            median, slow = np.quantile(times, [0.5, 0.95])
            busy = 1000 * (sum(server.cpu_times()[:2]) - before) / len(times)
            print(
                f"{name:28} first {first:5.0f} ms, median {median:5.0f} ms, 95% {slow:5.0f} ms, "
                f"server's CPU {busy:5.0f} ms"
            )


def many_clients(
    address: str, calls: dict[str, Call], server: psutil.Process, clients: int, seconds: int
) -> int:
    """Each client sends the calls in turn, without a pause. Returns the number of errors."""
    stop, errors = threading.Event(), []

    def client(number: int) -> list[float]:
        times = []
        with httpx.Client(base_url=address, timeout=60, trust_env=False) as web:
            for at, call in enumerate(itertools.cycle(calls.values()), number * 25):
                if stop.is_set():
                    break
                try:
                    times.append(timed(call, web, at))
                except httpx.HTTPError as error:
                    errors.append(error)
        return times

    memory = [server.memory_info().rss]
    with ThreadPoolExecutor(clients) as threads:
        running = threads.map(client, range(clients))
        for _ in range(6):
            time.sleep(seconds / 6)
            memory.append(server.memory_info().rss)
        stop.set()
        times = [each for own in running for each in own]
    print(
        f"{clients} clients for {seconds} s: {len(times):,} answers, {len(errors)} errors, "
        f"median {np.median(times):.0f} ms, slowest {max(times):.0f} ms"
    )
    print(f"Memory every {seconds / 6:g} s, in MB: {', '.join(f'{size / 1e6:.0f}' for size in memory)}")
    for error in errors[:3]:
        print(repr(error))
    return len(errors)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", type=Path)
    parser.add_argument("table", type=Path)
    parser.add_argument("--photos", type=Path)
    parser.add_argument("--repeats", type=int, default=60)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--seconds", type=int, default=60)
    given = parser.parse_args()
    calls = calls_for(given.table, given.photos)
    with tempfile.TemporaryDirectory() as cache:
        # Neither the made-up photos' features nor a copy of the model is of any use afterwards.
        os.environ["HOMEWORTH_CACHE"] = os.environ["HOMEWORTH_HOME"] = cache
        with serving(given.model, given.photos) as (address, server):
            one_client(address, calls, server, given.repeats)
            if given.seconds:
                sys.exit(bool(many_clients(address, calls, server, given.clients, given.seconds)))


if __name__ == "__main__":
    main()
