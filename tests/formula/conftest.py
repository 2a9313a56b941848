import numpy as np
import polars as pl
import pytest

from homeworth.town import simulate

HOMES = [
    (0, 100, 1), (0, 50, 0), (0, 120, 1), (0, 120, 2), (0, 110, 1), (0, 220, 3), (0, 100, 2), (0, 90, 0),
    (1, 40, 1), (1, 50, 0), (1, 80, 0), (1, 120, 2), (1, 110, 0), (1, 30, 0), (1, 140, 1), (1, 100, 1),
    (1, 40, 1),
]  # fmt: skip


@pytest.fixture(scope="session")
def parking():
    return "price ~ (avg + premium[sector]) * surface + parking * parkings"


@pytest.fixture(scope="session")
def draw_homes():
    """The 17 homes, `copies` times over, with fresh noise."""

    def draw(seed=0, copies=1):
        sector, surface, parkings = np.tile(HOMES, (copies, 1)).T
        worth = 10_000 * surface * (1 + 0.2 * sector) + 40_000 * parkings * (1 + 0.1 * sector)
        price = worth * np.random.default_rng(seed).uniform(0.95, 1.05, len(worth))
        return pl.DataFrame({"sector": sector, "surface": surface, "parkings": parkings, "price": price})

    return draw


@pytest.fixture(scope="session")
def sales():
    return simulate(600, seed=3).sales
