"""The homes that people ask about: few facts, one more square foot, small tables, and ranges by district.

python benchmarks/subjects.py few MARKET COL,COL,...     beside a model fitted on those columns alone
python benchmarks/subjects.py steps MARKET SIZE COL,...  how estimates move with the size
python benchmarks/subjects.py small MARKET DISTRICT      200 sales of one district, beside a ridge regression
python benchmarks/subjects.py groups MARKET COL,...      bias and coverage in groups of test rows

With --model FILE, the fit on all training rows is read from that file, or else saved to it.
"""

import argparse
import json
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
import polars as pl
from markets import Market, score

import homeworth

SMALL, DISTRICTS, FEWEST_IN_GROUP = 200, 8, 250


def fitted(market: Market, file: Path | None) -> homeworth.Model:
    """The default fit."""
    if file and file.exists():
        return homeworth.load(file)
    model = homeworth.fit(market.folder / "train.csv.gz", price=market.price)
    if file:
        model.save(file)
    return model


def logs(model: homeworth.Model, homes: pl.DataFrame) -> np.ndarray:
    """The log estimates."""
    return np.log(model.predict(homes)["estimate"].to_numpy())


def few(market: Market, model: homeworth.Model, columns: list[str]) -> dict:
    """Both models also get the sale date."""
    train, test, schema = market.rows("train"), market.rows("test"), model.state.schema
    columns = [*columns, *(schema.roles[role] for role in ("date", "year", "month") if role in schema.roles)]
    links = [schema.roles["host"]] if "host" in schema.roles else []
    alone = homeworth.fit(train.select(*columns, *links, market.price), price=market.price)
    prices = market.prices(test)
    ours, theirs = (score(each.predict(test.select(columns)), prices) for each in (model, alone))
    return {
        "log_mae": ours["log_mae"],
        "fitted_alone": theirs["log_mae"],
        "ratio": round(ours["log_mae"] / theirs["log_mae"], 3),
        "coverage": ours["coverage"],
        "median_price": round(market.median_error(train, prices), 4),
    }


def steps(market: Market, model: homeworth.Model, size: str, columns: list[str]) -> dict:
    """On 800 training homes without their prices: one unit more, then ten steps of 4%."""
    homes, found = market.rows("train").drop(market.price).sample(800, seed=0), {}
    homes = homes.with_columns(pl.col(size).cast(pl.Float64))
    for name, rows in (("all_facts", homes), ("few_facts", homes.select(size, *columns))):
        ladder = np.array(
            [logs(model, rows.with_columns((pl.col(size) * 1.04**step).round())) for step in range(11)]
        )
        move = logs(model, rows.with_columns(pl.col(size) + 1)) - ladder[0]
        found[name] = {
            "largest_move": round(float(np.nanmax(np.abs(move))), 4),
            "wrong_way": round(float((np.diff(ladder, axis=0) < 0).mean()), 4),
        }
    return found


def ridge(model: homeworth.Model, train: pl.DataFrame, test: pl.DataFrame) -> np.ndarray:
    """Log estimates from the columns that the model read: areas in logs, the date and coordinates as
    numbers."""
    from sklearn.linear_model import RidgeCV
    from sklearn.preprocessing import StandardScaler

    from homeworth.tables import read_table

    rows = model.state.schema.apply(read_table(pl.concat([train, test])))
    areas = pl.col(model.state.engine.encoder.sizes).log1p()
    facts = rows.facts.with_columns(areas).hstack(rows.about.select("date", "lat", "lon"))
    numbers = facts.to_dummies(pl.selectors.string()).fill_null(strategy="mean").fill_null(0).to_numpy()
    scaler = StandardScaler().fit(numbers[: train.height])
    scaled = scaler.transform(numbers).clip(-5, 5)
    line = RidgeCV(np.logspace(-2, 3, 20)).fit(
        scaled[: train.height], np.log(rows.numbers("price")[: train.height])
    )
    return line.predict(scaled[train.height :])


def small(market: Market, district: str) -> dict:
    """The districts with most test rows, of those that have 200 training rows."""
    from homeworth.tables import read_table

    train, test = market.rows("train"), market.rows("test")
    schema = homeworth.fit(train.sample(SMALL, seed=0), price=market.price).state.schema
    train = train[np.argsort(schema.apply(read_table(train)).numbers("date"), kind="stable")]
    large = train.group_by(district).len().filter(pl.col("len") >= SMALL)[district].drop_nulls()
    counts = test.filter(pl.col(district).is_in(large.to_list()))[district].value_counts()
    ours, ridges, moves = [], [], []
    for name in counts.sort("count", district, descending=True)[district][:DISTRICTS]:
        known, later = (
            train.filter(pl.col(district) == name).tail(SMALL),
            test.filter(pl.col(district) == name),
        )
        model, again = (homeworth.fit(known, price=market.price, seed=seed) for seed in (0, 1))
        homes, prices = later.drop(market.price), market.prices(later)
        ours.append(score(model.predict(homes), prices))
        ridges.append(float(np.abs(ridge(model, known, later) - np.log(prices)).mean()))
        moves.extend(np.abs(logs(model, homes) - logs(again, homes)))
    return {
        "log_mae": round(fmean(each["log_mae"] for each in ours), 4),
        "ridge": round(fmean(ridges), 4),
        "ratio": round(
            geometric_mean(each["log_mae"] / peer for each, peer in zip(ours, ridges, strict=True)), 3
        ),
        "coverage": round(fmean(each["coverage"] for each in ours), 3),
        "seed_moves_19_in_20_by_under": round(float(np.nanquantile(moves, 0.95)), 4),
    }


def groups(market: Market, model: homeworth.Model, columns: list[str]) -> dict:
    """The mean gap of a group's median miss from the market's, and of its coverage from 80%."""
    test = market.rows("test")
    answers, price = model.predict(test.drop(market.price)), pl.Series(market.prices(test))
    rows = answers.select(
        *columns,
        band=pl.col("estimate").rank("ordinal") * 5 // (pl.len() + 1),
        miss=(pl.col("estimate") / price).log(),
        inside=price.is_between(answers["low"], answers["high"]),
    ).with_columns(pl.col("miss") - pl.median("miss"))
    figures = pl.len(), pl.median("miss").abs(), (pl.mean("inside") - 0.8).abs()
    parts = pl.concat(rows.group_by(name).agg(figures).drop(name) for name in (*columns, "band"))
    parts = parts.filter(pl.col("len") >= FEWEST_IN_GROUP)
    return {"groups": parts.height, **parts.select(pl.mean("miss", "inside").round(4)).row(0, named=True)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=["few", "steps", "small", "groups"])
    parser.add_argument("market", type=Path)
    parser.add_argument("columns", nargs="+")
    parser.add_argument("--model", type=Path)
    given = parser.parse_args()
    place, names = Market(given.market), given.columns[-1].split(",")
    if given.job == "small":
        result = small(place, names[0])
    else:
        job = {"few": few, "steps": steps, "groups": groups}[given.job]
        result = job(place, fitted(place, given.model), *given.columns[:-1], names)
    print(json.dumps({"market": given.market.name, **result}))
