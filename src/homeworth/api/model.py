"""A fitted model, and what can be asked of it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from homeworth.model.pricing.query import PredictOptions
from homeworth.api.calls import fields_of, picked, public
from homeworth.api.glossary import Column, ColumnList, Day, Frame
from homeworth.model.pricing.photo_input import PhotoInput
from homeworth.model.pricing.estimate import like_input, predict_frames
from homeworth.api.results import Evaluation, Improvements, Page, Shown, Statement
from homeworth.api.sources import paths_of
from homeworth.model.appraisal.picking import Asked, Changes, Names, ask_subject
from homeworth.files import PathLike, check_output
from homeworth.model.state import ModelState
from homeworth.model.storage.archive import read_state, write_state
from homeworth.report.summaries.model import model_lines
from homeworth.report.views import View, paragraphs
from homeworth.tables import Columns, Joins, ReadOptions, Source, Where

if TYPE_CHECKING:
    from homeworth.api.pricing.deals import Deals
    from homeworth.api.pricing.index import PriceIndex
    from homeworth.api.assessment.roll import Roll


class Model(Shown):
    """A fitted model. It is made by `homeworth.fit` or `homeworth.load`."""

    def __init__(self, state: ModelState, inputs: Sequence[Path] = ()) -> None:
        self.state = state
        self._inputs = list(inputs)

    def __repr__(self) -> str:
        price, rows = self.state.schema.column("price"), self.state.sales.about.height
        return f"<homeworth.Model of {price!r}, from {rows:,} rows>"

    def view(self) -> View:
        return paragraphs(model_lines(self.state.reading, self.evaluate() if self.state.holdout else None))

    @public
    def predict(
        self,
        table: Source,
        *,
        level: float = 0.8,
        photos: PhotoInput | None = None,
        as_of: Day | None = None,
        market: str | None = None,
        price: Column | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        join: Joins | None = None,
        dayfirst: bool | None = None,
    ) -> Frame:
        """Price every row, each with a range.

        Parameters
        ----------
        table : table, photo or list of photos
            The rows to price. A dict is one row, and any few facts will do.

        Returns
        -------
        frame
            Every row, then `estimate`, `low`, `high` and `note`: in pandas for a pandas frame, with its
            index, and otherwise in polars. A declined row has no estimate, and its note says why.
        """
        frames = predict_frames(self.state, table, picked(PredictOptions, locals()), level)
        return like_input(table, pl.concat(list(frames), how="vertical_relaxed"))

    @public
    def predict_batches(
        self,
        table: Source,
        *,
        level: float = 0.8,
        photos: PhotoInput | None = None,
        as_of: Day | None = None,
        market: str | None = None,
        price: Column | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        join: Joins | None = None,
        dayfirst: bool | None = None,
    ) -> Iterator[pl.DataFrame]:
        """As `predict`, a batch at a time, so that a file of any length fits in memory.

        Returns
        -------
        iterator of polars frames
            The rows in their order, each batch priced when it is asked for.
        """
        return predict_frames(self.state, table, picked(PredictOptions, locals()), level)

    @public
    def explain(
        self,
        table: Source | None = None,
        row: int | None = None,
        *,
        find: str | int | None = None,
        set: Changes | None = None,
        level: float = 0.8,
        comparables: int = 5,
        include: Names = (),
        exclude: Names = (),
        within: float | None = None,
        since: Day | None = None,
        same: Names = (),
        photos: PhotoInput | None = None,
        as_of: Day | None = None,
        market: str | None = None,
        price: Column | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        join: Joins | None = None,
        dayfirst: bool | None = None,
    ) -> Statement:
        """Value one home, with a statement that adds up and a grid of adjusted comparables.

        Parameters
        ----------
        table : table or photo
            The table that has the home, or one photo. Without it, give `set` or `find`.
        set
            Facts to change or to give, as in `{"bathrooms": 3}`. The result's `what_if` has the difference.

        Returns
        -------
        Statement
            What `homeworth explain --json` prints. `homeworth.write_grid` makes a workbook of it.
        """
        return self._statement(locals())[0]

    def _statement(self, given: dict[str, Any]) -> tuple[Statement, Asked]:
        """`given` has the arguments of `explain`."""
        from homeworth.api.appraisal.explain import choices_of, statement

        asking = picked(PredictOptions, given)
        asked = ask_subject(self.state, given["table"], asking, given["row"], given["find"], given["set"])
        choices = choices_of(
            *(given[name] for name in ("include", "exclude", "within", "since", "same", "dayfirst"))
        )
        return Statement(statement(self.state, asked, given["level"], given["comparables"], choices)), asked

    @public
    def improve(
        self,
        table: Source | None = None,
        row: int | None = None,
        *,
        find: str | int | None = None,
        set: Changes | None = None,
        change: str | Sequence[str] = (),
        level: float = 0.9,
        photos: PhotoInput | None = None,
        as_of: Day | None = None,
        market: str | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        join: Joins | None = None,
        dayfirst: bool | None = None,
    ) -> Improvements:
        """Rank what the home's owner or host could change by its likely worth.

        Parameters
        ----------
        table : table or photo
            The table that has the home, or one photo. Without it, give `set` or `find`.
        change : str or list of str
            Further facts that could be changed, such as the floor area.
        level
            The level of each change's interval, and of the home's range.

        Returns
        -------
        Improvements
            What `homeworth improve --json` prints.
        """
        from homeworth.api.appraisal.improve import improve

        asked = ask_subject(self.state, table, picked(PredictOptions, locals()), row, find, set)
        return Improvements(
            improve(self.state, asked, level, [change] if isinstance(change, str) else change)
        )

    @public
    def evaluate(
        self,
        table: Source | None = None,
        *,
        level: float = 0.8,
        by: Column | None = None,
        photos: PhotoInput | None = None,
        as_of: Day | None = None,
        market: str | None = None,
        price: Column | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        join: Joins | None = None,
        dayfirst: bool | None = None,
    ) -> Evaluation:
        """Measure the errors on known prices, beside those of guessing the median.

        Parameters
        ----------
        table
            Rows with known prices. Without it, the rows that the fit held out.

        Returns
        -------
        Evaluation
            What `homeworth evaluate --json` prints.
        """
        from homeworth.model.pricing.evaluation import figures, score

        scored = score(self.state, table, picked(PredictOptions, locals()), level, by)
        return Evaluation(figures(self.state, scored))

    @public
    def report(
        self,
        table: Source | None = None,
        *,
        level: float = 0.8,
        by: Column | None = None,
        photos: PhotoInput | None = None,
        as_of: Day | None = None,
        market: str | None = None,
        price: Column | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        join: Joins | None = None,
        dayfirst: bool | None = None,
    ) -> Page[Evaluation]:
        """Show what `evaluate` finds as one page, with charts and maps.

        Parameters
        ----------
        table
            Rows with known prices. Without it, the rows that the fit held out.

        Returns
        -------
        Page
            The HTML. Its `result` is the `Evaluation`.
        """
        from homeworth.model.pricing.evaluation import figures, score
        from homeworth.api.pricing.report import report

        scored = score(self.state, table, picked(PredictOptions, locals()), level, by)
        inputs = [*self._inputs, *paths_of([table], join)]
        return Page.of(report(self.state, scored), Evaluation(figures(self.state, scored)), inputs)

    @public
    def index(self, *, by: Column | None = None) -> "PriceIndex":
        """Show how prices have moved, with a band.

        Parameters
        ----------
        by
            A fact, for each of whose values an index is given.

        Returns
        -------
        PriceIndex
            What `homeworth index --json` prints. It has a `table()`, a `chart()` and a `report()`.
        """
        from homeworth.api.pricing.index import index

        return index(self.state, by, self._inputs)

    @public
    def deals(
        self,
        table: Source,
        *,
        level: float = 0.9,
        photos: PhotoInput | None = None,
        as_of: Day | None = None,
        market: str | None = None,
        price: Column | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        join: Joins | None = None,
        dayfirst: bool | None = None,
    ) -> Frame:
        """Find under- and over-priced listings, best deal first. The counts of the verdicts are logged.

        Parameters
        ----------
        table
            Listings with their prices.
        level
            The share of prices that a range should hold. A price outside it is flagged.

        Returns
        -------
        frame
            As `predict` gives it, then `gap`, `verdict`, `gap_score`, `reasons` and `table_row`.
        """
        from homeworth.api.pricing.deals import deals

        return deals(self.state, table, picked(PredictOptions, locals()), level)

    @public
    def find_deals(
        self,
        table: Source,
        *,
        level: float = 0.9,
        photos: PhotoInput | None = None,
        as_of: Day | None = None,
        market: str | None = None,
        price: Column | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        join: Joins | None = None,
        dayfirst: bool | None = None,
    ) -> "Deals":
        """As `deals`, with the counts of the verdicts and the listings that stand out most.

        Parameters
        ----------
        table
            Listings with their prices.
        level
            The share of prices that a range should hold. A price outside it is flagged.

        Returns
        -------
        Deals
            With its `summary`, and the rows as `ranked()`.
        """
        from homeworth.api.pricing.deals import find_deals

        return find_deals(self.state, table, picked(PredictOptions, locals()), level)

    @public
    def valuation(
        self,
        table: Source | None = None,
        row: int | None = None,
        *,
        find: str | int | None = None,
        set: Changes | None = None,
        level: float = 0.8,
        comparables: int = 5,
        include: Names = (),
        exclude: Names = (),
        within: float | None = None,
        since: Day | None = None,
        same: Names = (),
        title: str = "",
        preparer: str = "",
        logo: PathLike | None = None,
        remarks: str = "",
        known_photos: PathLike | None = None,
        photos: PhotoInput | None = None,
        as_of: Day | None = None,
        market: str | None = None,
        price: Column | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        join: Joins | None = None,
        dayfirst: bool | None = None,
    ) -> Page[Statement]:
        """Show what `explain` finds as a page for a client, which prints on two sheets.

        Parameters
        ----------
        table : table or photo
            The table that has the home, or one photo. Without it, give `set` or `find`.
        title
            The page's title, in place of the home's address.
        preparer
            The name of who prepared the page.
        logo : path
            A picture for the head of the page.
        remarks
            A few sentences of the preparer's.
        known_photos : path
            The folder of the photos that the model learned from, if it is not `photos`.

        Returns
        -------
        Page
            The HTML. Its `result` is the `Statement`.
        """
        from homeworth.api.appraisal.valuation import Letterhead, page_data, valuation

        found, asked = self._statement(locals())
        head = Letterhead(preparer, logo, remarks, title)
        text = valuation(page_data(self.state, found, asked.photos, known_photos or asked.folder, head))
        return Page.of(text, found, [*self._inputs, *paths_of([table, logo], join)])

    @public
    def roll(
        self,
        parcels: Source,
        *,
        as_of: Day,
        previous: Column | None = None,
        find: str | int | None = None,
        where: Where | None = None,
        round_to: float | None = None,
        land_share: float | None = None,
        id: Column | None = None,
        by: Column | None = None,
        kind: Column | None = None,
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
        parcels : table
            A table of parcels, or of their buildings.
        as_of
            The valuation date.
        previous : str or int
            The column of the previous roll's values. It never moves a value.
        find
            A parcel's number or address. Only that parcel is valued, and `page` gives its valuation.
        round_to
            Values are multiples of this amount; by default a power of ten that suits the prices.
        land_share
            The share of each built parcel's value to take as land, in place of the learned split.
        id : str or int
            The column of parcel numbers, if it is not found.
        by : str or int
            The column of districts, if it is not found.
        kind : str or int
            The column of the class or use of property, if it is not found.
        lot : str
            The column of lot sizes, if it is not found.
        area : str
            The column of floor areas, if it is not found.

        Returns
        -------
        Roll
            With its `table`, `summary` and `page`.
        """
        from homeworth.api.assessment.roll import Roll
        from homeworth.model.roll.parcel_table import ParcelTable
        from homeworth.model.roll.making import RollOptions

        options = RollOptions(previous, by, lot, area, land_share, round_to, level)
        asking = picked(PredictOptions, locals())
        given = ParcelTable.read(self.state, parcels, asking, id, kind, where)
        return Roll(self.state, given, asking, options, find, [*self._inputs, *paths_of([parcels], join)])

    @public
    def adapt(
        self,
        table: Source | None = None,
        *,
        quartiles: Sequence[float] | None = None,
        price: Column | None = None,
        photos: PathLike | None = None,
        date: Column | None = None,
        id: Column | None = None,
        label: Column | None = None,
        ignore: ColumnList | None = None,
        use: ColumnList | None = None,
        keep: str | Sequence[str] | None = None,
        where: Where | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        join: Joins | None = None,
        columns: Columns | None = None,
        dayfirst: bool | None = None,
        fast: bool = False,
        seed: int = 0,
    ) -> "Model":
        """Move the model to a new market, from as little as a few prices.

        Parameters
        ----------
        table : table or list of numbers
            Rows of the new market, with or without prices, or a bare list of its prices.
        quartiles : three numbers
            The lower quartile, the median and the upper quartile of its prices.
        photos : path
            The folder of its photos.

        Returns
        -------
        Model
            A model of the new market. This one is not changed.
        """
        from homeworth.model.learning.adapt import adapt

        reading = fields_of(ReadOptions, locals())
        if isinstance(table, list | tuple) and all(isinstance(one, int | float) for one in table):
            table = pl.DataFrame({"price": [float(one) for one in table]})
        return Model(
            adapt(self.state, table, quartiles, photos, fast, seed, reading), paths_of([table], join)
        )

    @public
    def save(self, path: PathLike) -> None:
        """Write the model file. It never replaces a table that the model was learned from."""
        write_state(self.state, check_output(path, self._inputs))


@public
def load(path: PathLike) -> Model:
    """Open a model file.

    Parameters
    ----------
    path
        A file that `fit` or `Model.save` wrote, in this release or an earlier one.

    Returns
    -------
    Model
        The model, with all that it needs to price rows.
    """
    return Model(read_state(path))
