import numpy as np
import polars as pl

from homeworth.model.appraisal.traits import Traits
from homeworth.tables import ReadOptions, read_sales


def traits_of(table):
    reading = read_sales([table], ReadOptions())
    return Traits.of(reading.schema, reading.rows.facts, reading.rows.about, {})


def test_a_place_and_a_kind_are_known_by_their_values_under_any_header(town):
    random = np.random.default_rng(0)
    table = town.sales.rename({"district": "c1"}).with_columns(
        c2=pl.when(pl.col("area") < 90).then(pl.lit("Flat")).otherwise(pl.lit("Detached house")),
        roof_type=pl.Series(random.choice(["Tile", "Slate"], town.sales.height)),
        c3=((pl.col("latitude") - 52.2) ** 2 + (pl.col("longitude") - 5.4) ** 2).sqrt() * 100,
    )
    assert traits_of(table) == Traits(["c2"], "area", ["c1"], ["c3"], {})


def test_the_size_is_a_floor_area_and_only_true_repeats_are_copies(town):
    table = town.sales.rename({"lot": "lot_area"}).with_columns(
        parking_spaces=pl.when(pl.col("age") < 5).then(3).otherwise("parking"),
        parking_floors=pl.col("parking").reverse(),
    )
    found = traits_of(table)
    assert (found.size, found.copies) == ("area", {"parking": ["parking_spaces"]})


def test_without_coordinates_a_category_that_holds_places_is_a_place(town):
    north = pl.col("district").is_in(["Northfield", "Orchard", "Hillside"])
    table = town.sales.drop("latitude", "longitude").with_columns(
        c1=pl.when(north).then(pl.lit("Upper")).otherwise(pl.lit("Lower"))
    )
    assert traits_of(table).places == ["district", "c1"]
