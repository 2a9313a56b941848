"""Standard errors where rows come in clusters."""

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf

from homeworth import HomeworthError, fit_formula
from homeworth.formula.columns import Columns
from homeworth.formula.fitting import Clusters, Fitting, Settings
from homeworth.formula.terms import read_terms

TRUTH = {"Intercept": 4.0, "beds": 0.2, "licensed": 0.1}


def stays(seed, hosts=60):
    """A few hosts have many listings. A host's listings share its licence and most of their error."""
    random = np.random.default_rng(seed)
    host = np.repeat(np.arange(hosts), np.ceil(random.lognormal(1.3, 1, hosts)).astype(int))
    beds, licensed = random.integers(1, 6, len(host)), random.integers(0, 2, hosts)[host]
    noise = random.normal(0, 0.25, hosts)[host] + random.normal(0, 0.15, len(host))
    price = np.exp(4 + 0.2 * beds + 0.1 * licensed + noise)
    return pl.DataFrame({"host_id": 1000 + 7 * host, "beds": beds, "licensed": licensed, "price": price})


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["absolute", "huber", "squared"])
def test_intervals_cover_with_hosts(loss):
    written, held = read_terms("beds + licensed", list(stays(0).columns), lambda _: False), []
    for seed in range(120):
        table = stays(seed)
        columns = Columns.of(table.to_dict(), written.number_columns)
        fitting = Fitting.of_text(written, columns, table["price"].to_numpy(), Settings(loss), {})
        found = fitting.summary(0.9, Clusters("host", table["host_id"].to_numpy())).coefficients
        held += [found[name].low <= truth <= found[name].high for name, truth in TRUTH.items()]
    assert 0.86 <= np.mean(held) <= 0.94


def test_hosts_are_found_unasked_and_the_errors_are_those_of_statsmodels():
    table = stays(0, hosts=300)
    fit = fit_formula(table, terms="beds + licensed")
    peer = smf.ols("np.log(price) ~ beds + licensed", table.to_pandas())
    peer = peer.fit(cov_type="cluster", cov_kwds={"groups": table["host_id"].to_numpy()}, use_t=True)
    assert (fit.cluster, fit.clusters) == ("host_id", 300) and "clustered by host_id" in str(fit)
    found = fit.to_frame()
    assert found["std_error"].to_numpy() == pytest.approx(peer.bse.to_numpy(), rel=1e-8)
    assert found["low", "high"].to_numpy() == pytest.approx(peer.conf_int(0.1).to_numpy(), rel=1e-8)
    assert found["p_value"][2] == pytest.approx(peer.pvalues["licensed"], rel=1e-6)
    alone = fit_formula(table, terms="beds + licensed", cluster="none")
    assert alone.cluster is None and "independent" in str(alone)
    assert alone.coefficients["licensed"].std_error < 0.5 * fit.coefficients["licensed"].std_error


def test_copies_of_a_sale_add_no_certainty(sales):
    once, thrice = (fit_formula(table, terms="log(area) + age") for table in (sales, pl.concat([sales] * 3)))
    assert (once.cluster, thrice.cluster, thrice.clusters) == (None, "home", len(sales))
    assert thrice.coefficients["age"].std_error == pytest.approx(once.coefficients["age"].std_error, rel=0.02)


def test_a_level_that_one_host_fills_is_as_uncertain_as_one_host():
    table = stays(1, hosts=200)
    table = table.with_columns(island=(pl.col("host_id") == table["host_id"].mode().min()).cast(int))
    found = fit_formula(table, terms="beds + licensed + island").coefficients
    assert found["island"].few_clusters and not found["beds"].few_clusters
    assert found["island"].std_error == pytest.approx(0.25, rel=0.25)  # the usual estimator gives 0.03


def test_another_column_can_be_named(sales):
    fit = fit_formula(sales, "price ~ rate * area", cluster="District")
    assert (fit.cluster, fit.clusters) == ("district", 6)
    with pytest.raises(HomeworthError, match="district"):
        fit_formula(sales, "price ~ rate * area", cluster="distrct")
    with pytest.raises(HomeworthError, match="at least two"):
        fit_formula(sales, "price ~ rate * area", cluster="district", where="district=Harbour")
