"""A roll's time and memory, its split of land from building, and its ratios on a city's later sales.

python benchmarks/roll.py scale [--parcels 1000000] [--sales 20000] [--model FILE]
python benchmarks/roll.py land
python benchmarks/roll.py city OFFICE TEST_ROWS [--model FILE]
"""

import argparse
import json
import multiprocessing
import resource
import tempfile
from pathlib import Path

import processes

DAY = "2024-01-01"


def write_office(folder: Path, parcels: int, sales: int) -> None:
    """The town as an office keeps it. One parcel in fifty has a second building."""
    import polars as pl

    from homeworth.town import at_date, simulate

    town = simulate(parcels, seed=1)
    town.sales.head(sales).write_csv(folder / "sales.csv")
    houses = town.sales.select("id", "area", "age", "bedrooms", "parking")
    annexes = houses.gather_every(50, sales).with_columns(area=25.0, bedrooms=1, parking=0)
    pl.concat([houses, annexes], how="vertical_relaxed").write_csv(folder / "buildings.csv")
    lots = town.sales.select("id", "district", "latitude", "longitude", "lot")
    lots.with_columns(previous=(0.9 * at_date(town, DAY).worth).round(-2)).write_csv(folder / "parcels.csv")


def scale(parcels: int, sales: int, model: Path | None) -> None:
    """The whole command, with its join, its table and its page."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        writer = multiprocessing.Process(target=write_office, args=(folder, parcels, sales))
        writer.start()  # in a process of its own, whose memory the measured one does not inherit
        writer.join()
        model = model or folder / "town.homeworth"
        if not model.exists():
            processes.homeworth("fit", folder / "sales.csv", "-o", model)
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        seconds, memory = processes.homeworth(
            "roll", model, folder / "buildings.csv", "--join", folder / "parcels.csv", "--as-of", DAY,
            "--previous", "previous", "-o", folder / "roll.csv", "--html", folder / "roll.html",
        )  # fmt: skip
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        print(json.dumps({"parcels": parcels, "seconds": seconds, "cpu_seconds": round(cpu), "gb": memory}))


def land() -> None:
    """The median miss of the land under unsold houses, beside that of giving each the town's true share."""
    import numpy as np
    import polars as pl

    import homeworth
    from homeworth.town import at_date, simulate

    unsold = at_date(simulate(2000, seed=99), DAY)
    for sales, vacant in ((200, 0), (200, 10), (1500, 0), (1500, 30), (10_000, 0)):
        misses = []
        for seed in (1, 2, 3):
            town, bare = simulate(sales + vacant, seed), pl.int_range(pl.len()) < vacant
            table = town.sales.with_columns(
                *(pl.when(~bare).then(name) for name in ("area", "age", "bedrooms", "parking")),
                price=pl.when(bare).then(pl.col("price") * town.land / town.worth).otherwise("price").round(),
            )
            roll = homeworth.fit(table, fast=True).roll(unsold.sales.drop("price"), as_of=DAY).table
            by_share = roll["value"].to_numpy() * np.median(unsold.land / unsold.worth)
            misses.append(
                [np.nanmedian(np.abs(each / unsold.land - 1)) for each in (roll["land"].to_numpy(), by_share)]
            )
        own, baseline = np.round(misses, 3).T.tolist()
        print(
            json.dumps({"sales": sales, "vacant": vacant, "land_miss": own, "by_true_share": baseline}),
            flush=True,
        )


def city(office: Path, test_rows: Path, model: Path | None) -> None:
    """Charlottesville's files, fitted on the sales before 2020, against the sales of 2020."""
    import polars as pl

    import homeworth

    buildings, parcels = office / "buildings.csv.gz", office / "parcels.csv.gz"
    if model and model.exists():
        fitted = homeworth.load(model)
    else:
        fitted = homeworth.fit(
            office / "sales.csv.gz", join=[buildings, parcels], where="SaleDate<2020-01-01"
        )
        if model:
            fitted.save(model)
    roll = fitted.roll(buildings, join=parcels, as_of="2020-01-01").table.select("ParcelNumber", "value")
    sales = pl.read_csv(test_rows, infer_schema=False).join(roll, "ParcelNumber", "left")
    for name, table in (("roll", sales), ("one value for all", sales.with_columns(pl.median("value")))):
        for as_of in (None, "2020-01-01"):
            study = homeworth.ratios(table, estimate="value", price="SaleAmount", as_of=as_of)
            figures = {
                key: round(study[key], 3) for key in ("rows", "median_ratio", "cod", "prd", "prb", "vei")
            }
            print(json.dumps({"values": name, "adjusted_to": as_of} | figures))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    jobs = parser.add_subparsers(required=True)
    parsers = {job: jobs.add_parser(job.__name__, help=job.__doc__) for job in (scale, land, city)}
    for job, own in parsers.items():
        own.set_defaults(job=job)
    parsers[scale].add_argument("--parcels", type=int, default=1_000_000)
    parsers[scale].add_argument("--sales", type=int, default=20_000)
    parsers[city].add_argument("office", type=Path)
    parsers[city].add_argument("test_rows", type=Path)
    for job in (scale, city):
        parsers[job].add_argument("--model", type=Path, help="kept here, and used again if it exists")
    arguments = vars(parser.parse_args())
    arguments.pop("job")(**arguments)
