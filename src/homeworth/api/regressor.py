"""homeworth as a scikit-learn estimator."""

from typing import Any

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from homeworth.api.fitting import fit
from homeworth.arrays import Floats
from homeworth.errors import HomeworthError
from homeworth.files import PathLike
from homeworth.tables import read_table

TARGET = "price (y)"


class PriceRegressor(RegressorMixin, BaseEstimator):
    """`X` is a frame of any kinds of column, or an array; `y` has the prices. The fit is kept as `model_`."""

    def __init__(self, *, photos: PathLike | None = None, fast: bool = False, seed: int = 0) -> None:
        self.photos = photos
        self.fast = fast
        self.seed = seed

    def fit(self, X: Any, y: Any) -> "PriceRegressor":
        """Learn the prices `y`."""
        validate_data(self, X, skip_check_array=True)
        cells, prices = _cells(X), column_or_1d(y, dtype=np.float64)
        if len(prices) != cells.height:
            raise HomeworthError(f"X has {cells.height} rows and y has {len(prices)} prices.")
        self._columns = cells.columns
        table = cells.with_columns(pl.Series(TARGET, prices, nan_to_null=True))
        self.model_ = fit(table, price=TARGET, photos=self.photos, fast=self.fast, seed=self.seed)
        return self

    def predict(self, X: Any) -> Floats:
        """An estimate for each row. Scoring needs a number, so a declined row gets the median price."""
        check_is_fitted(self)
        validate_data(self, X, skip_check_array=True, reset=False)
        cells = _cells(X)
        if cells.width == len(self._columns) and not set(cells.columns) & set(self._columns):
            cells.columns = self._columns  # an array after a frame, or the reverse
        estimates = self.model_.predict(cells, photos=self.photos)["estimate"]
        return estimates.fill_null(self.model_.state.sales.about["price"].median()).to_numpy()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.input_tags.sparse = tags.target_tags.positive_only = True
        return tags


def _cells(X: Any) -> pl.DataFrame:
    if hasattr(X, "columns"):
        return read_table(X).cells
    array = X.toarray() if hasattr(X, "toarray") else np.asarray(X)
    if array.ndim != 2:
        raise HomeworthError(f"X must have rows and columns, and its shape is {array.shape}.")
    columns = {
        f"x{at}": column.tolist() if array.dtype == object else column for at, column in enumerate(array.T)
    }
    return pl.DataFrame(columns, strict=False, nan_to_null=True)
