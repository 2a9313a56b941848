"""`fit`: from tables and photos to a model."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from homeworth import progress
from homeworth.api.calls import fields_of, public
from homeworth.api.glossary import Column, ColumnList
from homeworth.api.model import Model
from homeworth.model.pricing.photo_input import encode, photo_counts
from homeworth.api.sources import paths_of, read_options
from homeworth.model.learning.training_rows import training_rows
from homeworth.arrays import Ints, Mask
from homeworth.errors import HomeworthError
from homeworth.files import PathLike
from homeworth.model.engine import Query
from homeworth.model.ensemble.split import Guidance, make_split
from homeworth.model.ensemble.training import train
from homeworth.model.members.photos import FEWEST_ROWS
from homeworth.model.qualities import learn_qualities
from homeworth.model.sales import Sales
from homeworth.model.state import Holdout, ModelState
from homeworth.photos import Encoding, PhotoSettings
from homeworth.tables import Columns, Joins, ReadOptions, Source, Where, read_sales, source_list
from homeworth.tables.privacy.protection import protected
from homeworth.tables.rows import Rows

# Given the rows, their photos, those that it may learn from and their groups, a tuner returns
# an encoding and the rows that it did learn from.
Tuner = Callable[[Rows, list[list[Path]], Mask, Ints], tuple[Encoding, Mask]]

log = logging.getLogger(__name__)


@public
def fit(
    tables: Source | Sequence[Source],
    *,
    price: Column | None = None,
    photos: PathLike | Sequence[PathLike] | None = None,
    date: Column | None = None,
    id: Column | None = None,
    label: Column | None = None,
    ignore: ColumnList | None = None,
    use: ColumnList | None = None,
    keep: str | Sequence[str] | None = None,
    where: Where | None = None,
    market: Column | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    join: Joins | None = None,
    columns: Columns | None = None,
    dayfirst: bool | None = None,
    formula: str | None = None,
    encoder: str | PhotoSettings | None = None,
    tuner: Tuner | None = None,
    rising: str | Sequence[str] | None = None,
    falling: str | Sequence[str] | None = None,
    fast: bool = False,
    seed: int = 0,
) -> Model:
    """Learn prices from one table or several, and from their photos.

    Parameters
    ----------
    photos : path or list of paths
        The folder of photos, or one for each table.
    market : str or int
        The column that names each row's market, or `"file"` for one market a table.
    formula
        A written formula to fit in place of the automatic model.
    tuner : function
        What `tune_photos` gives, to tune the encoder on the way. Leave it out.

    Returns
    -------
    Model
        The model, with its error on rows that it had not seen.
    """
    options, sources = read_options(**fields_of(ReadOptions, locals())), source_list(tables)
    if formula is not None:
        from homeworth.model.formulas.model import fit_formula_model

        if photos is not None:
            raise HomeworthError("A written formula takes no photos. Leave out --photos or --formula.")
        if rising or falling:
            raise HomeworthError(
                "A written formula has its own signs: use --bound, not --rising or --falling."
            )
        return Model(fit_formula_model(sources, formula, options, seed=seed), paths_of(sources, options.join))
    if encoder is not None and photos is None:
        raise HomeworthError("An encoder is for photos: name their folder with --photos.")
    progress.report("Reading the table")
    sales = protected(read_sales(sources, options))
    summary, kinds, schema = sales.summary(), dict(sales.schema.facts), sales.schema
    guidance, network = Guidance.of(schema, rising or (), falling or ()), None
    if photos is not None:
        network = Encoding(
            encoder if isinstance(encoder, PhotoSettings) else PhotoSettings.choose(encoder, fast=fast)
        )
    query, paths = training_rows(sales, photos, network)
    del sales
    rows, found = query.rows, query.photos
    if not (kinds or found or rows.about["lat"].count() or rows.about["date"].count()):
        log.warning(
            "The table has no facts to learn from, so every estimate is the median. Add columns or --photos."
        )

    _warn_of_two_markets(rows)
    progress.report("Preparing the rows")
    split = make_split(rows, kinds, found.digests if found else None, seed, guidance)
    if tuner and found:
        network, tuned_on = tuner(rows, paths, split.allowed, split.groups)
        found = replace(
            encode(rows, paths, [], network, found.placeholders), files=found.files, tuned_on=tuned_on
        )
        query = Query(rows, found)
    engine, fitted = train(split, rows.numbers("price"), found, fast, seed)
    if query.photos:
        summary["photos"] = photo_counts(query.photos)
    if found and not engine.predictor.photos:
        log.warning(
            "Fewer than %s of the rows learned from have a photo, so photos are not used.", FEWEST_ROWS
        )
        network, query = None, Query(rows)
    placeholders = query.photos.placeholders if query.photos else []
    known = Sales.of(query, schema, fitted)
    state = ModelState(
        schema,
        engine,
        known,
        Holdout.of(fitted),
        summary,
        schema.currency,
        network,
        placeholders,
        qualities=learn_qualities(query, fitted, network),
    )
    return Model(state, paths_of(sources, options.join))


def _warn_of_two_markets(rows: Rows) -> None:
    """One file may be a whole country in one currency, so this is no reason to refuse it."""
    placed = rows.about.filter(pl.col("lat").is_not_null(), pl.col("market").is_null())
    regions = placed.group_by((pl.col("lat", "lon") / 5).round()).agg(pl.col("price").median(), pl.len())
    medians = regions.filter(pl.col("len") > len(rows) / 10)["price"].to_numpy()
    if len(medians) > 1 and medians.max() > 5 * medians.min():
        log.warning(
            "The rows lie in far-apart places whose prices differ %.0f times. If those are markets of "
            "their own, or other currencies, name the column that tells them apart with --market.",
            medians.max() / medians.min(),
        )
