import numpy as np
import polars as pl
import pytest

from homeworth.study.baselines import last_sale, local_median

DAYS = np.arange(1500)


def sales(**columns):
    return pl.DataFrame(columns).with_columns(market=pl.lit(None, pl.String))


def test_the_local_median_is_last_years_in_the_place_that_tells_most():
    ward = np.array(["a", "b"])[DAYS % 2]
    price = np.where(ward == "a", 100.0, 300.0) * np.where(DAYS < 1100, 0.5, 1)
    known = sales(date=DAYS * 1.0, price=price, ward=ward, side=(DAYS % 3).astype(str))
    guesses, place = local_median(known, sales(ward=["a", "b"], side=["0", "0"]), ["side", "ward"])
    assert (guesses.tolist(), place) == ([100, 300], "ward")
    assert 100 <= local_median(known, sales(ward=["new"]), ["ward"])[0][0] <= 300


def test_the_last_sale_moves_with_the_market():
    price = np.where(DAYS < 750, 100.0, 150.0)
    price[[100, 300]] = 70, 80
    home = np.where(np.isin(DAYS, [100, 300]), "resold", DAYS.astype(str))
    carried = last_sale(sales(date=DAYS * 1.0, price=price, home=home), sales(home=["resold", "new", None]))
    assert carried == pytest.approx([120, np.nan, np.nan], nan_ok=True)
