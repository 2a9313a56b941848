import polars as pl
from polars.testing import assert_frame_equal

from homeworth.model.engines import ensemble


def test_rows_priced_in_chunks_get_the_answers_that_they_get_at_once(town_model, new_town, monkeypatch):
    row = pl.int_range(pl.len())
    homes = new_town.sales.head(90).with_columns(
        pl.when(row % 7 > 0).then("lot"),
        pl.when(row % 5 > 0).then(pl.col("latitude", "longitude")),
        area=pl.when(row % 11 > 0).then("area").otherwise(-1),
    )
    at_once = town_model.predict(homes)
    monkeypatch.setattr(ensemble, "CHUNK", 20)
    assert at_once["note"].n_unique() > 1
    assert_frame_equal(town_model.predict(homes), at_once, rel_tol=1e-6)
