import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from homeworth import PriceRegressor
from homeworth.town import simulate

SALES = simulate(140).sales.to_pandas()
X, PRICES = SALES.drop(columns="price"), SALES["price"]


def test_cross_val_score_on_a_frame_of_mixed_columns():
    assert cross_val_score(PriceRegressor(fast=True), X, PRICES, cv=2).min() > 0.8


def test_in_a_pipeline_on_plain_arrays():
    numbers = X[["area", "age", "lot", "parking"]].to_numpy()
    pipeline = make_pipeline(StandardScaler(), PriceRegressor(fast=True)).fit(numbers[:100], PRICES[:100])
    assert pipeline.score(numbers[100:], PRICES[100:]) > 0.6
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(pipeline)).predict(numbers), pipeline.predict(numbers)
    )


@pytest.mark.slow
@parametrize_with_checks([PriceRegressor(fast=True)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_declined_row_gets_no_number_and_earns_no_score():
    fitted = PriceRegressor(fast=True).fit(X[:100], PRICES[:100])
    abroad = X[100:].copy()
    abroad.loc[:119, ["latitude", "longitude", "district"]] = [41.9, 12.5, "Trastevere"]
    declined = fitted.model_.predict(abroad)["estimate"].isna().to_numpy()
    assert declined.sum() == 20 and (np.isnan(fitted.predict(abroad)) == declined).all()
    assert -1 < fitted.score(abroad, PRICES[100:]) < fitted.score(X[100:], PRICES[100:]) - 0.1


def test_clone_keeps_the_settings_and_is_not_fitted():
    copy = clone(PriceRegressor(fast=True, seed=3))
    assert copy.get_params() == {"photos": None, "fast": True, "seed": 3}
    with pytest.raises(NotFittedError):
        copy.predict(X)
