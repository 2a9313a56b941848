"""A fitted model, and what can be asked of it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from homeworth.api.asking import PredictOptions
from homeworth.api.predicting import like_input, predict_frames
from homeworth.api.sources import paths_of
from homeworth.files import PathLike, check_output
from homeworth.model.state import ModelState
from homeworth.model.storage.archive import read_state, write_state


class Model:
    """Made by `homeworth.fit` or `homeworth.load`.

    A `table` is a path, a pandas or polars frame, a dict or a list of them, or a photo or a list of them.
    The methods that take `**options` share these: `photos` (a folder, or a list of files for each row),
    `as_of`, `market`, `price`, `sheet` and `dayfirst`.
    """

    def __init__(self, state: ModelState, inputs: Sequence[Path] = ()) -> None:
        self.state = state
        self._inputs = list(inputs)

    def __repr__(self) -> str:
        price, rows = self.state.schema.column("price"), self.state.sales.about.height
        return f"<homeworth.Model of {price!r}, from {rows:,} rows>"

    def predict(self, table: Any, *, level: float = 0.8, **options: Any) -> Any:
        """Every row, then `estimate`, `low`, `high` and `note`: in polars, or in pandas for pandas."""
        frames = list(predict_frames(self.state, table, PredictOptions(**options), level))
        return like_input(table, pl.concat(frames, how="vertical_relaxed"))

    def explain(
        self, table: Any, row: int = 1, *, level: float = 0.8, comparables: int = 5, **options: Any
    ) -> dict[str, Any]:
        """The statement and the comparables of one row, counted from 1."""
        from homeworth.api.explaining import explain

        return explain(self.state, table, PredictOptions(**options), row, level, comparables)

    def evaluate(
        self, table: Any = None, *, level: float = 0.8, by: str | int | None = None, **options: Any
    ) -> dict[str, Any]:
        """Errors and ratios on a table with known prices or, without one, on the fit's held-out rows."""
        from homeworth.api.evaluating import figures, score

        return figures(self.state, score(self.state, table, PredictOptions(**options), level, by))

    def deals(self, table: Any, *, level: float = 0.9, **options: Any) -> Any:
        """As `predict`, then `gap`, `verdict`, `gap_score`, `reasons` and `table_row`; best deal first."""
        from homeworth.api.dealing import deals

        return deals(self.state, table, PredictOptions(**options), level)

    def report(
        self, table: Any = None, *, level: float = 0.8, by: str | int | None = None, **options: Any
    ) -> str:
        """What `evaluate` finds, as one self-contained HTML page."""
        from homeworth.api.evaluating import score
        from homeworth.api.reporting import report

        return report(self.state, score(self.state, table, PredictOptions(**options), level, by))

    def valuation(
        self,
        table: Any,
        row: int = 1,
        *,
        level: float = 0.8,
        known_photos: PathLike | None = None,
        **options: Any,
    ) -> str:
        """What `explain` finds, as one HTML page. Comparables' photos are in `known_photos` or `photos`."""
        from homeworth.api.valuing import valuation, valuation_data

        return valuation(
            valuation_data(self.state, table, PredictOptions(**options), row, level, known_photos)
        )

    def adapt(
        self,
        table: Any = None,
        *,
        quartiles: Sequence[float] | None = None,
        photos: PathLike | None = None,
        fast: bool = False,
        seed: int = 0,
        **reading: Any,
    ) -> "Model":
        """A model of a new market, from its rows, a bare list of its prices, or their quartiles."""
        from homeworth.api.adapting import adapt

        if isinstance(table, list | tuple) and all(isinstance(price, int | float) for price in table):
            table = pl.DataFrame({"price": [float(price) for price in table]})
        return Model(adapt(self.state, table, quartiles, photos, fast, seed, reading), paths_of([table]))

    def save(self, path: PathLike) -> None:
        """Write the model file. It never replaces a table that the model was learned from."""
        write_state(self.state, check_output(path, self._inputs))


def load(path: PathLike) -> Model:
    """Open a model file."""
    return Model(read_state(path))
