"""How good is it? The index and the backtest."""

import pytest
from web_pages import correct, learn, text_of, upload, wait_for_fit, words_of

from homeworth.report import price_levels
from homeworth.report.history import headline
from homeworth.town import simulate

SALES = simulate(60, 11).sales


def test_the_index_is_shown_overall_and_by_a_fact(client, village):
    address = f"/models/{client.app.state.site.models.current.key}/index"
    for by in ("", "district"):
        page = client.get(address, params={"by": by})
        assert price_levels.headline(village.model.index(by=by or None)) in words_of(page)
        assert '<option value="district"' in page.text
    assert "There is no price index" in words_of(client.get(address, params={"by": "colour"}))


@pytest.mark.slow
def test_a_backtest_follows_a_fit_or_takes_the_table_again_and_is_kept(connect, scratch):
    client = connect()
    ready = learn(client, upload(client, SALES.write_csv()), {"backtest": "on", "role.lot": "ignore"})
    library = client.app.state.site.models
    first = library.current.record.backtest
    assert headline(first) in words_of(ready)
    assert not list(scratch.iterdir())

    library.amend(key := library.current.key, backtest=None)
    assert "Run a backtest" in words_of(client.get(f"/models/{key}/backtest"))
    page = upload(client, SALES.write_csv(), earlier=key, only_test="yes")
    assert 'value="ignore" selected' in page.text
    page = wait_for_fit(client, correct(client, page, {"start": "yes", "fast": "on", "role.lot": "ignore"}))
    assert library.current.record.backtest == first
    assert len(library.shelf.all()) == 1
    assert headline(first) in words_of(connect().get(page.url))


@pytest.mark.slow
def test_a_backtest_that_fails_costs_no_model(connect, scratch):
    client = connect()
    ready = learn(client, upload(client, SALES.drop("sale_date").write_csv()), {"backtest": "on"})
    assert text_of(ready, "verdict")
    assert "There is no backtest. A backtest needs the dates" in words_of(ready)
    assert "learned from prices without any" in words_of(client.get(f"{ready.url}/backtest"))
    assert not list(scratch.iterdir())
