import shutil

import polars as pl
import pytest

import homeworth
from homeworth.town import draw_photos, simulate


@pytest.fixture(scope="session")
def pictured(tmp_path_factory, tiny_encoder):
    """A small town whose photos show much of the price: its sales, their folder and a model."""
    folder, town = tmp_path_factory.mktemp("photos"), simulate(130, seed=3, finish=1.2)
    draw_photos(town, folder)
    return town.sales, folder, homeworth.fit(town.sales, photos=folder, encoder=str(tiny_encoder))


@pytest.fixture(scope="session")
def photos_alone(pictured, tiny_encoder):
    sales, folder, _ = pictured
    table = sales.select("id", "price")
    return table, folder, homeworth.fit(table, photos=folder, encoder=str(tiny_encoder))


@pytest.fixture(scope="session")
def two_markets():
    """The same kind of town twice, the second far away and in money a hundred times smaller."""
    near, far = simulate(70, seed=4).sales, simulate(70, seed=5).sales
    far = far.with_columns(pl.col("price") * 100, pl.col("latitude") - 10, city=pl.lit("Far"))
    table = pl.concat([near.with_columns(city=pl.lit("Near")), far])
    return table, homeworth.fit(table, market="city")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
