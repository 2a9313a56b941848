"""Processor time and memory of `--join` on simulated offices, beside those of only reading the files.

python benchmarks/joins.py [--parcels 100000 1000000]
"""

import argparse
import json
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

NAMES = ("parcels", "buildings", "assessments")


def write_office(folder: Path, parcels: int) -> None:
    """Three files that spell the parcel number in three ways. One parcel in twenty has a second building."""
    import polars as pl

    from homeworth.town import simulate

    town = simulate(parcels).sales.with_columns(number=pl.col("id") * 7 + 1000)
    padded = pl.col("number").cast(pl.String).str.zfill(10)
    dashed = pl.concat_str(padded.str.head(3), padded.str.slice(3, 4), padded.str.tail(3), separator="-")
    homes = town.select("number", "area", "age", "bedrooms", "parking")
    sheds = homes.gather_every(20).with_columns(pl.col("area") // 4, pl.col("bedrooms") * 0)
    tables = (
        town.select(dashed.alias("ParcelNumber"), "district", "latitude", "longitude", "lot"),
        pl.concat([homes, sheds]).rename({"number": "PIN"}),
        town.select(padded.alias("Account"), AssessedValue="price"),
    )
    for seed, (name, table) in enumerate(zip(NAMES, tables, strict=True)):
        shuffled = table.sample(fraction=1, shuffle=True, seed=seed)
        shuffled.with_row_index("OBJECTID", 1).write_csv(folder / f"{name}.csv")


def measure(folder: Path) -> dict[str, object]:
    """Read the files, then join them."""
    from homeworth.tables import read_table

    start = time.process_time()
    parcels, *others = (read_table(folder / f"{name}.csv") for name in NAMES)
    read = time.process_time()
    table = read_table(parcels, join=others)
    return {
        "matched": [account["matched"] for account in table.joins],
        "read_cpu_seconds": round(read - start, 1),
        "join_cpu_seconds": round(time.process_time() - read, 1),
        "gb": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, 2),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parcels", type=int, nargs="+", default=[100_000, 1_000_000])
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        for count in parser.parse_args().parcels:
            fresh.submit(write_office, Path(scratch), count).result()
            print(json.dumps({"parcels": count} | fresh.submit(measure, Path(scratch)).result()), flush=True)
