"""The simulated town, rebuilt as towers whose premiums no smooth surface can follow."""

import numpy as np
import polars as pl

from homeworth.town import simulate

TOWERS = 150


def towers(rows, seed):
    """Sales, their true log worth, and the part of it that is their tower's.

    Towers stand in fives, 30 m apart.
    """
    town, site = simulate(rows, seed), simulate(TOWERS // 5, 99).sales
    tower = np.random.default_rng(seed).integers(TOWERS, size=rows)
    premium = np.random.default_rng(99).normal(0, 0.15, TOWERS)[tower]
    sales = town.sales.drop("district", "lot", "age").with_columns(
        latitude=site["latitude"].gather(tower // 5) + tower % 5 * 0.00027,
        longitude=site["longitude"].gather(tower // 5),
    )
    years = sales["sale_date"].cast(pl.Int32).to_numpy() / 365
    worth = np.log(3000 * sales["area"].to_numpy()) + 0.06 * (years - 51) + premium
    noise = town.sales["price"].to_numpy() / town.worth
    return sales.with_columns(price=(np.exp(worth) * noise).round()), worth, premium
