"""The levels of place of training rows, and of subjects that lay their address out in another way."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from stored_data import DAMAGE, restored, stored

from homeworth.notices import Notice
from homeworth.tables import ReadOptions, Schema, read_sales, read_table
from homeworth.tables.row_notes import notices_by_row

NAMES = [
    f"{first}{second}" for first in ("Ash", "Elm", "Oak", "Yew") for second in ("by", "ford", "ley", "ton")
]
ROWS = 320


@pytest.fixture(scope="module")
def homes():
    """Twenty houses on each of sixteen streets; a parcel number begins with its sheet and block."""
    rng = np.random.default_rng(0)
    rows = range(ROWS)
    return pl.DataFrame(
        {
            "number": [12 + 2 * (row % 20) for row in rows],
            "name": [NAMES[row // 20] for row in rows],
            "parcel": [f"0{row // 60 + 1}-{row // 10:02}-{row % 10 * 7:03}" for row in rows],
            "area": rng.uniform(60, 200, ROWS).round(1),
            "price": rng.integers(2000, 6000, ROWS) * 100,
            "sale_date": [f"202{row % 4}-{row % 12 + 1:02}-{row % 27 + 1:02}" for row in rows],
        }
    )


def table(homes, **columns):
    return homes.select("area", "price", "sale_date", **columns)


def roles(reading):
    return {one.name: one.role for one in reading.columns}


def subject(reading, **cells):
    schema = restored(Schema, stored(reading.schema))
    return schema.apply(read_table(pl.DataFrame([cells])))


ONE_CELL = pl.format("{} {} Road", "number", "name")
LAYOUTS = {
    "one cell": {"Address": ONE_CELL},
    "odd header": {"Property": ONE_CELL},
    "two columns": {"StreetName": pl.format("{} RD", pl.col("name").str.to_uppercase()), "HouseNo": "number"},
    "three columns": {
        "Street Number": "number",
        "Street Name": "name",
        "Street Suffix": pl.when(pl.col("name") == "Yewton").then(pl.lit("LN")).otherwise(pl.lit("RD")),
    },
    "number last": {"Adresse": pl.format("{} Road {}", "name", "number")},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_subject_with_just_an_address_is_the_home_that_was_sold(homes, layout):
    reading = read_sales([table(homes, **LAYOUTS[layout])])
    assert {roles(reading)[name] for name in LAYOUTS[layout]} == {"address"}
    assert list(reading.schema.facts) == ["area"]
    levels = ("street", "house_number", "building", "address")
    first = ("ashby rd", 12.0, "12 ashby rd", "12 ashby rd")
    assert reading.rows.about.select(levels).row(0) == first
    assert subject(reading, address="12 ASHBY RD.").about.select(levels).row(0) == first
    assert subject(reading, street="Ashby Road", house_number=12).about.select(levels).row(0) == first


def test_a_mailing_address_is_not_the_propertys(homes):
    elsewhere = pl.format("{} {} Lane", pl.col("number") + 100, pl.col("name").reverse())
    mailing = {
        "Owner Address": elsewhere,
        "City": pl.col("name").reverse(),
        "Mail Zip": pl.col("number") + 10000,
    }
    reading = read_sales(
        [table(homes, **mailing, Situs=ONE_CELL, **{"Situs City": pl.col("name").str.head(3)})]
    )
    assert {roles(reading)[name] for name in mailing} == {"personal"}
    assert (roles(reading)["Situs"], roles(reading)["Situs City"]) == ("address", "feature")
    assert reading.rows.about["street"][0] == "ashby rd"
    assert read_sales([table(homes, **mailing)]).rows.about["street"].count() == 0


def test_a_column_called_address_that_holds_districts_is_a_fact(homes):
    assert "address" in read_sales([table(homes, address=pl.col("name").str.head(3))]).schema.facts


IN_NORTHAM = pl.col("name") < "Oak"
TOWN = pl.when(IN_NORTHAM).then(pl.lit("Northam")).otherwise(pl.lit("Southam"))
ZIP = pl.when(IN_NORTHAM).then(pl.lit("01234")).otherwise(pl.lit("01299"))


def test_a_town_and_postcode_inside_the_cell_become_facts(homes):
    reading = read_sales([table(homes, Address=pl.format("{}, {}, MA {}", ONE_CELL, TOWN, ZIP))])
    inside = ["Address (town)", "Address (postcode)"]
    assert reading.rows.facts.select(inside).row(-1) == ("Southam", "01299")
    in_one = subject(reading, Address="7 New Street, SOUTHAM MA 01299")
    apart = subject(reading, Address="7 New Street", city="southam", zip=1299)
    assert in_one.facts.select(inside).row(0) == apart.facts.select(inside).row(0) == ("Southam", "01299")
    assert subject(reading, Address="7 New Street").unknown.select(inside).row(0) == (True, True)


def test_an_address_cell_fills_the_town_and_postcode_columns(homes):
    reading = read_sales([table(homes, Address=ONE_CELL, City=TOWN, Zip=ZIP)])
    rows = subject(reading, Address="12 Yewby Rd, Southam, Massachusetts 01299")
    assert rows.facts.select("City", "Zip").row(0) == ("Southam", "01299")
    assert rows.about["address"][0] in reading.rows.about["address"]


def test_streets_of_one_name_in_two_towns_are_kept_apart(homes):
    name = pl.col("name").replace({"Yewby": "Ashby"})
    reading = read_sales([table(homes, Address=pl.format("{} {} Road", "number", name), City=TOWN, Zip=ZIP)])
    known = reading.rows.about
    assert known["address"].n_unique() == known["home"].n_unique() == ROWS
    for cells, row in (
        ({"Address": "12 Ashby Road", "City": "Northam"}, 0),
        ({"Address": "12 Ashby Road, Southam"}, 240),
        ({"Address": "12 Ashby Road", "Zip": "01299"}, 240),
        ({"Address": "50 Yewton Road"}, ROWS - 1),
    ):
        assert subject(reading, **cells).about["address"][0] == known["address"][row]
    unsure = subject(reading, Address="12 Ashby Road").about
    assert unsure["street"][0] is None
    assert notices_by_row(unsure)[0] == [Notice("cells.needs_town", column="Address", cell="12 Ashby Road")]
    assert subject(reading, Address="12 Elmby Road, Faraway").about["address"][0] not in known["address"]


def test_resales_are_one_home_and_flats_that_share_an_address_are_not(homes):
    resold = homes[:1].with_columns(sale_date=pl.lit("2024-06-01"), price=pl.col("price") + 9000)
    flats = homes[100:106].with_columns(number=500, price=pl.col("price") + 100, area=pl.col("area") / 2)
    sales = table(pl.concat([homes, resold, flats], how="vertical_relaxed"), Address=ONE_CELL)
    about = read_sales([sales]).rows.about
    assert about["home"][0] == about["home"][ROWS]
    assert about.tail(6).select(pl.col("building", "home").n_unique(), pl.col("address").count()).row(0) == (
        1,
        6,
        0,
    )


@pytest.mark.parametrize("typed", ["01-00-007", "1-0-7", "0100007", "100007"])
def test_a_parcel_numbers_prefixes_are_its_sheet_and_block(homes, typed):
    reading = read_sales([table(homes, Taxkey="parcel")])
    about = reading.rows.about
    assert roles(reading)["Taxkey"] == "id"
    assert (about["sheet"].n_unique(), about["block"].n_unique()) == (8, 32)
    assert subject(reading, Taxkey=typed).about.select("sheet", "block").row(0) == about.select(
        "sheet", "block"
    ).row(0)


def test_an_id_is_read_as_a_parcel_only_where_its_prefixes_lie_together(homes):
    assert read_sales([table(homes, id="parcel", Address=ONE_CELL)]).rows.about["block"].n_unique() == 32
    scattered = table(homes, id=pl.col("parcel").shuffle(0), Address=ONE_CELL)
    assert read_sales([scattered]).rows.about["block"].count() == 0


def test_borough_block_and_lot(homes):
    row = pl.int_range(ROWS)
    reading = read_sales([table(homes, BOROUGH=row // 200 + 1, BLOCK=row % 200 // 10 + 1, LOT=row % 10 + 1)])
    assert [roles(reading)[name] for name in ("BOROUGH", "BLOCK", "LOT")] == ["feature", "address", "address"]
    about = reading.rows.about
    assert (about["block"].n_unique(), about["address"].n_unique()) == (32, ROWS)
    assert subject(reading, BOROUGH=2, BLOCK="001", LOT=1).about["address"][0] == about["address"][200]


def test_an_ignored_address_is_not_read(homes):
    reading = read_sales([table(homes, Address=ONE_CELL)], ReadOptions(ignore=["Address"]))
    assert reading.rows.about["street"].count() == 0


@pytest.mark.parametrize(
    "places", [{"parts": {"line": "gone"}}, {"numbering": {"widths": [10**9]}}, {"towns": 1}]
)
def test_a_damaged_record_of_the_places_is_refused(homes, places):
    data = stored(read_sales([table(homes)]).schema)
    with pytest.raises(DAMAGE):
        restored(Schema, data | {"places": places})


def test_a_block_on_a_numbered_street_is_a_building(homes):
    street = pl.format("ANG MO KIO AVE {}", pl.int_range(ROWS) // 20 + 1)
    reading = read_sales([table(homes, block="number", street_name=street)])
    assert reading.rows.about["building"][0] == "12 ang mo kio ave 1"
    assert (
        subject(reading, address="Blk 12 Ang Mo Kio Avenue 1").about["building"][0] == "12 ang mo kio ave 1"
    )


def test_a_phrase_with_a_road_in_it_is_no_address(homes):
    reading = read_sales([table(homes, Location=pl.format("Alongside a quiet road near {}", "name"))])
    assert roles(reading)["Location"] == "feature"


def test_a_house_number_without_a_street_is_no_fact(homes):
    assert roles(read_sales([table(homes, HOUSENUM1="number")]))["HOUSENUM1"] == "address"


def test_a_lots_size_is_not_taken_for_its_number(homes):
    sales = table(homes, Block=pl.int_range(ROWS) // 10, Address=ONE_CELL, Lot=pl.col("area").round() * 3)
    assert "Lot" in read_sales([sales]).schema.facts


@pytest.mark.parametrize("written", ["2,0{}", "2.0{}", "2 0{}", "20{}.0", "0020{}"])
def test_a_house_number_that_a_spreadsheet_took_for_a_quantity(homes, written):
    sales = table(homes, HouseNumber=pl.format(written, "number"), Street=pl.format("{} Road", "name"))
    assert read_sales([sales]).rows.about["address"][0] == "2012 ashby rd"


def test_an_address_cell_gives_the_parts_of_a_postcode_that_is_too_fine_to_keep(homes):
    codes = pl.Series([f"NE{row // 40} {row % 10}A{'BDEF'[row // 10 % 4]}" for row in range(ROWS)])
    schema = read_sales([table(homes, Address=ONE_CELL, Postcode=codes)]).schema
    schema = replace(schema, specs=tuple(fact for fact in schema.specs if fact.name != "Postcode"))
    rows = schema.apply(read_table({"address": "3 New Road, Fenham, NE2 9WT"}))
    assert rows.facts["Postcode (district)"][0] == "NE2"
