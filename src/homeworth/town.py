"""A simulated town whose true prices are known, for the photo demo, the tests and the benchmarks."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

DISTRICTS = np.array(["Mill End", "Old Town", "Harbour", "Northfield", "Orchard", "Hillside"])
PREMIUMS = np.array([-0.15, 0.12, 0.2, -0.08, 0.0, 0.06])
YEARLY_GROWTH = 0.06
FIRST_DAY = date(2021, 1, 1)


@dataclass(frozen=True)
class Town:
    """Sales, and what a model has to find out about them."""

    sales: pl.DataFrame
    worth: NDArray[np.float64]  # the price without its noise
    finish: NDArray[np.float64]  # from 0 (shabby) to 1 (fine); only the photos show it
    land: NDArray[np.float64]  # the lot's part of the worth


def simulate(rows: int, seed: int = 0, *, noise: float = 0.08, finish: float = 0.0, extra: int = 0) -> Town:
    """Draw three years of sales.

    worth = (120 * lot + 2200 * area * exp(-0.008 * age) + 12000 * parking) * district * place * time.
    `noise` is the spread of log(price / worth), `finish` what the finest finish adds to the log price over
    the shabbiest, and `extra` the number of columns to add that say nothing about the price.
    """
    random = np.random.default_rng(seed)
    east, north = random.uniform(-4, 4, (2, rows))
    district = ((east + 4) * 3 // 8 + 3 * (north > 0)).astype(int)
    area = np.round(random.lognormal(np.log(115), 0.33, rows))
    lot = np.round(random.lognormal(np.log(450), 0.45, rows))
    age = random.integers(0, 90, rows)
    parking = random.integers(0, 3, rows)
    day = random.integers(0, 3 * 365, rows)
    finishes = random.uniform(0, 1, rows)
    plain = 120 * lot + 2200 * area * np.exp(-0.008 * age) + 12_000 * parking
    place = PREMIUMS[district] + 0.25 * np.exp(-((east - 1) ** 2 + north**2) / 3)
    worth = plain * np.exp(place + YEARLY_GROWTH * day / 365 + finish * (finishes - 0.5))
    sales = pl.DataFrame(
        {
            "id": seed * 10_000_000 + np.arange(1, rows + 1),
            "sale_date": np.datetime64(FIRST_DAY) + day.astype("timedelta64[D]"),
            "district": DISTRICTS[district],
            "latitude": np.round(52.2 + north / 111.2, 6),
            "longitude": np.round(5.4 + east / 68.2, 6),
            "area": area,
            "lot": lot,
            "age": age,
            "bedrooms": np.clip(np.round(area / 38 + random.normal(0, 0.6, rows)), 1, 8).astype(int),
            "parking": parking,
            "price": np.round(worth * np.exp(random.normal(0, noise, rows)), -2),
        }
    )
    idle = {f"survey_{number + 1}": np.round(random.normal(50, 10, rows), 1) for number in range(extra)}
    return Town(sales.with_columns(**idle), worth, finishes, worth * 120 * lot / plain)


def at_date(town: Town, day: str) -> Town:
    """The same homes and sales, with their worth and their land's as of one day."""
    years = (np.datetime64(day) - town.sales["sale_date"].to_numpy()) / np.timedelta64(365, "D")
    growth = np.exp(YEARLY_GROWTH * years)
    return replace(town, worth=town.worth * growth, land=town.land * growth)


def draw_photos(town: Town, folder: Path) -> None:
    """Draw each home as `<id>.jpg`. The finer its finish, the brighter its walls and the more windows."""
    from PIL import Image, ImageDraw

    folder.mkdir(parents=True, exist_ok=True)
    for home, finish in zip(town.sales["id"], town.finish, strict=True):
        random = np.random.default_rng(home)
        picture = Image.new("RGB", (224, 168), (150, 190, int(random.integers(215, 255))))
        pen = ImageDraw.Draw(picture)
        left, top = int(random.integers(15, 45)), int(random.integers(50, 70))
        shade = int(90 + 155 * finish)
        pen.rectangle((0, 130, 224, 168), fill=(int(150 - 100 * finish), 140, 60))
        pen.rectangle((left, top, left + 160, 140), fill=(shade, shade - 8, shade - 25))
        pen.polygon([(left - 10, top), (left + 80, top - 40), (left + 170, top)], fill=(130, 60, 45))
        for window in range(1 + int(5 * finish)):
            corner = left + 8 + 30 * window
            pen.rectangle((corner, top + 15, corner + 20, top + 42), fill=(60, 100, 160), outline="white")
        for across, down in random.uniform(0, 1, (int(25 * (1 - finish)), 2)):
            x, y = left + 150 * across, top + (130 - top) * down
            pen.ellipse((x, y, x + 8, y + 5), fill=(60, 50, 40))
        picture.save(folder / f"{home}.jpg", quality=90)
