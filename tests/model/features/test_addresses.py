import numpy as np
import polars as pl
import pytest

from homeworth.model.features.addresses import flats, place_keys


def test_flats_above_one_another_share_a_line_and_have_their_floors():
    units = ["6b", "7b", "7c", "404", "1204", "405", "12", "rear"]
    about = pl.DataFrame({"address": [f"1 elm st#{unit}" for unit in units], "building": "1 elm st"})
    found = flats(about.vstack(pl.DataFrame({"address": "3 elm st#6b", "building": "3 elm st"})))
    assert found["floor"].to_list() == [6, 7, 7, 4, 12, 4, None, None, 6]
    lines = found["line"].to_list()
    assert (lines[0], lines[3]) == (lines[1], lines[4])
    assert len({lines[at] for at in (0, 2, 3, 5, 8)}) == 5
    assert lines[6] is lines[7] is None


def test_a_places_key_is_its_own_in_each_market_and_under_each_salt():
    about, markets = (
        pl.DataFrame({"street": ["elm st", "elm st", "oak st", "elm st", None]}),
        np.arange(5) // 3,
    )
    keys, others = (place_keys(about, ("street",), salt, markets)[:, 0] for salt in ("one", "other"))
    assert keys[0] == keys[1]
    assert len(set(keys)) == 4
    assert (keys == others).tolist() == [False] * 4 + [True]


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "levels"), [("House", ["of_street"]), ("Flat", ["of_building", "of_line"])])
def test_a_home_that_never_sold_gets_the_level_of_its_street_building_and_line(
    register, register_model, logs, kind, levels
):
    homes, truth = register.subjects(~pl.col("sold"), pl.col("kind") == kind)
    found = logs(register_model, homes)
    causes = truth.select(*dict.fromkeys([*levels, "of_street"]), pl.col("area").log(), one=1.0).to_numpy()
    assert np.linalg.lstsq(causes, found)[0][: len(levels)] == pytest.approx(1, abs=0.25)
    assert np.abs(found - (truth["worth"] - truth["quirk"]).to_numpy()).mean() < 0.04


@pytest.mark.slow
def test_a_street_that_never_had_a_sale_gets_a_range_that_holds(register, register_model, widths):
    homes, truth = register.subjects(~pl.col("sold"), pl.col("kind") == "House")
    elsewhere = homes.with_columns(pl.col("address").str.replace(r" \w+ ", " Quarry "))
    assert widths(register_model, elsewhere, anyway=True).mean() > 1.2 * widths(register_model, homes).mean()
    found = register_model.predict(elsewhere, anyway=True)
    assert truth["worth"].exp().is_between(found["low"], found["high"]).mean() > 0.72
