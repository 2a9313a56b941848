"""A fitted model, and what can be asked of it."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from homeworth.api.asking import PredictOptions
from homeworth.api.photo_input import PhotoInput
from homeworth.api.predicting import like_input, predict_frames
from homeworth.api.sources import paths_of
from homeworth.api.subjects import Changes, Names, ask_subject
from homeworth.files import PathLike, check_output
from homeworth.model.state import ModelState
from homeworth.model.storage.archive import read_state, write_state
from homeworth.tables import Joins
from homeworth.tables.options import Where

if TYPE_CHECKING:
    from homeworth.api.roll import Roll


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
        self,
        table: Any = None,
        row: int | None = None,
        *,
        find: str | int | None = None,
        set: Changes | None = None,
        level: float = 0.8,
        comparables: int = 5,
        include: Names = (),
        exclude: Names = (),
        within: float | None = None,
        since: str | date | None = None,
        same: Names = (),
        photos: PhotoInput | None = None,
        as_of: str | date | None = None,
        market: str | None = None,
        price: str | int | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        join: Joins | None = None,
        dayfirst: bool | None = None,
    ) -> dict[str, Any]:
        """Value one home, with a statement that adds up and a grid of adjusted comparables.

        Parameters
        ----------
        table
            The table that has the home, or one photo. Without it, give `set` or `find`.
        row
            The data row, counted from 1. The first, by default.
        find
            The home's id or address, in the table or else among the model's own sales.
        set
            Facts to change or to give, as `{"bathrooms": 3}`. The result's `what_if` has the difference.
        level
            The share of prices that the range should hold.
        comparables
            How many comparables to give.
        include, exclude
            The ids or labels of sales to take as comparables, and not to take.
        within, since, same
            Only comparables within so many km, from this date on, and with these facts as the home has them.
        photos, as_of, market, price, sheet, encoding, join, dayfirst
            As in `predict`.

        Returns
        -------
        dict
            What `homeworth explain --json` prints. `homeworth.write_grid` makes a workbook of it.
        """
        from homeworth.api.explaining import choices_of, statement

        asking = PredictOptions(
            photos=photos, as_of=as_of, market=market, price=price, sheet=sheet, encoding=encoding, join=join,
            dayfirst=dayfirst,
        )  # fmt: skip
        asked = ask_subject(self.state, table, asking, row, find, set)
        choices = choices_of(include, exclude, within, since, same, dayfirst)
        return statement(self.state, asked, level, comparables, choices)

    def improve(
        self,
        table: Any = None,
        row: int | None = None,
        *,
        find: str | int | None = None,
        set: Changes | None = None,
        change: str | Sequence[str] = (),
        level: float = 0.9,
        photos: PhotoInput | None = None,
        as_of: str | date | None = None,
        market: str | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        join: Joins | None = None,
        dayfirst: bool | None = None,
    ) -> dict[str, Any]:
        """Rank what the home's owner or host could change by its likely worth.

        Parameters
        ----------
        table, row, find, set
            The home, as in `explain`.
        change
            Further facts that could be changed, such as the floor area.
        level
            The level of each change's interval, and of the home's range.
        photos, as_of, market, sheet, encoding, join, dayfirst
            As in `predict`.

        Returns
        -------
        dict
            What `homeworth improve --json` prints. Its `changes` come with the most valuable first.
        """
        from homeworth.api.improving import improve

        asking = PredictOptions(
            photos=photos, as_of=as_of, market=market, sheet=sheet, encoding=encoding, join=join,
            dayfirst=dayfirst,
        )  # fmt: skip
        asked = ask_subject(self.state, table, asking, row, find, set)
        return improve(self.state, asked, level, [change] if isinstance(change, str) else change)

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
        table: Any = None,
        row: int | None = None,
        *,
        find: str | int | None = None,
        set: Changes | None = None,
        level: float = 0.8,
        comparables: int = 5,
        include: Names = (),
        exclude: Names = (),
        within: float | None = None,
        since: str | date | None = None,
        same: Names = (),
        title: str = "",
        preparer: str = "",
        logo: PathLike | None = None,
        remarks: str = "",
        known_photos: PathLike | None = None,
        photos: PhotoInput | None = None,
        as_of: str | date | None = None,
        market: str | None = None,
        price: str | int | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        join: Joins | None = None,
        dayfirst: bool | None = None,
    ) -> str:
        """What `explain` finds, as a page for a client that prints on two sheets.

        Parameters
        ----------
        title
            The page's title, in place of the home's address.
        preparer, logo, remarks
            The preparer's name, the path of a picture, and a few sentences.
        known_photos
            The folder of the photos that the model learned from, if it is not `photos`.

        The others are those of `explain`.

        Returns
        -------
        str
            One self-contained HTML page.
        """
        from homeworth.api.explaining import choices_of, statement
        from homeworth.api.valuing import Letterhead, page_data, valuation

        asking = PredictOptions(
            photos=photos, as_of=as_of, market=market, price=price, sheet=sheet, encoding=encoding, join=join,
            dayfirst=dayfirst,
        )  # fmt: skip
        asked = ask_subject(self.state, table, asking, row, find, set)
        choices = choices_of(include, exclude, within, since, same, dayfirst)
        found = statement(self.state, asked, level, comparables, choices)
        head = Letterhead(preparer, logo, remarks, title)
        return valuation(page_data(self.state, found, asked.photos, known_photos or asked.folder, head))

    def roll(
        self,
        parcels: Any,
        *,
        as_of: str | date,
        previous: str | int | None = None,
        find: str | int | None = None,
        where: Where | None = None,
        round_to: float | None = None,
        land_share: float | None = None,
        id: str | int | None = None,
        by: str | int | None = None,
        kind: str | int | None = None,
        lot: str | None = None,
        area: str | None = None,
        level: float = 0.8,
        photos: PathLike | None = None,
        market: str | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        join: Joins | None = None,
        dayfirst: bool | None = None,
    ) -> "Roll":
        """Value every parcel at one date, blind to its own sales.

        Parameters
        ----------
        parcels
            A table of parcels, or of their buildings.
        as_of
            The valuation date.
        previous
            The column of the previous roll's values. It never moves a value.
        find
            A parcel's number or address. Only that parcel is valued, and `page` gives its valuation.
        where
            Conditions that choose the parcels.
        round_to
            Values are multiples of this amount; by default a power of ten that suits the prices.
        land_share
            The share of each built parcel's value to take as land, in place of the learned split.
        id, by, kind, lot, area
            The columns of parcel numbers, districts, kinds of property, lot sizes and floor areas, where
            they are not found.
        level
            The share of prices that a range should hold.
        photos, market, sheet, encoding, join, dayfirst
            As in `predict`.

        Returns
        -------
        Roll
            With its `table`, `summary` and `page`.
        """
        from homeworth.api.roll import Roll
        from homeworth.api.roll_parcels import ParcelTable
        from homeworth.api.rolling import RollOptions

        options = RollOptions(previous, by, lot, area, land_share, round_to, level)
        asking = PredictOptions(
            photos=photos,
            as_of=as_of,
            market=market,
            sheet=sheet,
            encoding=encoding,
            join=join,
            dayfirst=dayfirst,
        )
        given = ParcelTable.read(self.state, parcels, asking, id, kind, where)
        return Roll(self.state, given, asking, options, find, [*self._inputs, *paths_of([parcels], join)])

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
