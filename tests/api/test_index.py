"""`index` against the simulated town, whose prices rise by 6% a year."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import homeworth
from homeworth.town import DISTRICTS, YEARLY_GROWTH


def test_the_index_finds_the_towns_rise_within_its_band(town_model):
    table = town_model.index().table()
    years = (table["date"] - table["date"][-1]).dt.total_days().to_numpy() / 365
    truth = pl.Series(100 * np.exp(YEARLY_GROWTH * years))
    assert table.columns == ["date", "level", "low", "high"]
    assert table["level"][-1] == 100
    assert table["level"].to_list() == pytest.approx(truth.to_list(), rel=0.03)
    assert (table["low"] < table["level"]).all()
    assert (table["level"] < table["high"]).all()


def test_a_district_that_rose_faster_has_a_steeper_index(town_model):
    sales = town_model.state.sales
    years = (pl.col("date") - pl.col("date").max()) / 365
    faster = pl.when(sales.facts["district"] == "Harbour").then((0.1 * years).exp()).otherwise(1)
    sales = replace(sales, about=sales.about.with_columns(price=pl.col("price") * faster))
    found = homeworth.Model(replace(town_model.state, sales=sales)).index(by="DISTRICT")
    first = dict(found.table().group_by("group").agg(pl.first("level")).iter_rows())
    assert first.keys() == set(DISTRICTS)
    assert first.pop("Harbour") < 0.85 * min(first.values())


def test_a_number_with_few_values_names_its_groups_plainly(town_model):
    assert set(town_model.index(by="parking").table()["group"]) == {"0", "1", "2"}


@pytest.mark.parametrize("by", ["area", "nothing"])
def test_a_column_that_cannot_group_the_sales_is_refused_with_those_that_can(town_model, by):
    with pytest.raises(homeworth.HomeworthError, match=r"Choose .*'district'"):
        town_model.index(by=by)


def test_the_command_prints_and_writes_a_table_and_a_chart(town_files, cli, tmp_path):
    model = town_files / "town.homeworth"
    points = json.loads(cli("index", model, "--by", "district", "--json", "-o", tmp_path / "index.csv").out)[
        "points"
    ]
    assert pl.read_csv(tmp_path / "index.csv").to_dicts() == points
    assert "in the year to 2023-12" in cli("index", model, "-o", tmp_path / "index.csv").out
    assert cli("index", model, "-o", tmp_path / "index.html").code == 0
    assert "<svg" in (tmp_path / "index.html").read_text(encoding="utf-8")
    (tmp_path / "sales.csv").write_text("price\n1\n")
    assert [cli("index", model, "-o", tmp_path / name).code for name in ("sales.csv", "index.txt")] == [2, 2]
    assert (tmp_path / "sales.csv").read_text() == "price\n1\n"
