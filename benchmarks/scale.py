"""Time and memory on the simulated town with 20 columns, as the rows grow.

python benchmarks/scale.py [--fit 100000 1000000] [--predict 5000000]
"""

import argparse
import json
import multiprocessing
import tempfile
from pathlib import Path

from processes import homeworth

PIECE = 250_000


def write_town(path: Path, rows: int, first_seed: int) -> None:
    """A piece at a time. It runs in a process of its own, whose memory the measured ones do not inherit."""
    from homeworth.town import simulate

    with path.open("wb") as file:
        for piece, start in enumerate(range(0, rows, PIECE)):
            simulate(min(PIECE, rows - start), first_seed + piece, extra=9).sales.write_csv(
                file, include_header=not piece
            )


def town(path: Path, rows: int, first_seed: int) -> Path:
    """Write a table of sales."""
    writer = multiprocessing.Process(target=write_town, args=(path, rows, first_seed))
    writer.start()
    writer.join()
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--predict", type=int, default=5_000_000, help="rows priced with the first model")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        table, times = Path(folder, "town.csv"), []
        for rows in arguments.fit:
            seconds, memory = homeworth("fit", town(table, rows, 0), "-o", Path(folder, f"{rows}.homeworth"))
            times.append(seconds)
            print(
                json.dumps(
                    {"fit": rows, "seconds": seconds, "gb": memory, "growth": round(seconds / times[0], 1)}
                ),
                flush=True,
            )
        if arguments.predict:
            model = Path(folder, f"{arguments.fit[0]}.homeworth")
            seconds, memory = homeworth(
                "predict", model, town(table, arguments.predict, 100), "-o", Path(folder, "out.csv")
            )
            print(json.dumps({"predict": arguments.predict, "seconds": seconds, "gb": memory}))
