"""`photos tune`: fine-tune the encoder on the user's prices, and fit a model with it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from homeworth.api.calls import fields_of, public
from homeworth.api.learning.fit import fit
from homeworth.api.glossary import Column, ColumnList
from homeworth.api.model import Model
from homeworth.arrays import Ints, Mask
from homeworth.errors import HomeworthError
from homeworth.files import PathLike
from homeworth.photos import Encoding, PhotoSettings
from homeworth.photos.tuning.blocks import Examples, Plan, tune_blocks
from homeworth.photos.weights import TRANSFORMERS
from homeworth.study.folds import sample_groups
from homeworth.tables import Columns, Joins, ReadOptions, Source, Where
from homeworth.tables.rows import Rows

TUNING_SHARE = 0.6  # the other rows blend and calibrate, which rows that the encoder has seen cannot do
MOST_PHOTOS = 20_000  # 3 to 4 GB of tokens on disk


@public
def tune_photos(
    tables: Source | Sequence[Source],
    photos: PathLike | Sequence[PathLike],
    *,
    encoder: str | PhotoSettings | None = None,
    blocks: int = Plan.blocks,
    epochs: int = Plan.epochs,
    rate: float = Plan.rate,
    price: Column | None = None,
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
    fast: bool = False,
    seed: int = 0,
) -> Model:
    """Tune the encoder's last blocks on these prices, and then `fit` a model with it.

    Parameters
    ----------
    photos : path or list of paths
        The folder of photos, or one for each table.
    blocks
        How many of the encoder's last blocks to tune.
    epochs
        Passes over the photos. The best one is kept.
    rate
        The highest learning rate.
    market : str or int
        The column that names each row's market, or `"file"` for one market a table.

    Returns
    -------
    Model
        Its `state.reading["tuning"]` has the outcome.
    """
    reading = fields_of(ReadOptions, locals())
    settings = encoder if isinstance(encoder, PhotoSettings) else PhotoSettings.choose(encoder, fast=fast)
    if not set(settings.names) <= set(TRANSFORMERS):
        raise HomeworthError(
            f"Only siglip2, dinov2 and clip can be tuned. For {settings.encoder}, use `homeworth fit`."
        )
    if blocks < 1 or epochs < 1 or not 0 < rate < 1:
        raise HomeworthError("Tuning needs --blocks and --epochs of 1 or more, and a --rate between 0 and 1.")
    plan = Plan(blocks, epochs, rate, seed)
    summary: dict[str, Any] = {}

    def tuner(rows: Rows, paths: list[list[Path]], allowed: Mask, groups: Ints) -> tuple[Encoding, Mask]:
        seen = _tuning_rows(np.array([len(row) for row in paths]), allowed, groups, seed)
        log_price = pl.col("price").log()
        targets = rows.about.select(log_price - log_price.median().over("market")).to_series().to_numpy()
        owners = np.array([row for row in np.flatnonzero(seen) for _ in paths[row]], int)
        files = [path for row in np.flatnonzero(seen) for path in paths[row]]
        examples = Examples(files, targets[owners], groups[owners])
        results = {name: tune_blocks(settings, name, examples, plan) for name in settings.names}
        weights = {key: value for result in results.values() for key, value in result.weights.items()}
        encoders = {name: {"errors": one.errors, "epoch": one.epoch} for name, one in results.items()}
        summary.update(rows=len(np.unique(owners)), photos=len(files), encoders=encoders, kept=bool(weights))
        return Encoding(settings, weights), seen & bool(weights)

    model = fit(tables, photos=photos, encoder=settings, tuner=tuner, fast=fast, seed=seed, **reading)
    model.state.reading["tuning"] = summary
    return model


def _tuning_rows(counts: Ints, allowed: Mask, groups: Ints, seed: int) -> Mask:
    """Whole groups. Rows of theirs without a photo count as seen too, since they share their prices."""
    free = np.flatnonzero(allowed & (counts > 0))
    share = min(TUNING_SHARE, MOST_PHOTOS / max(1, counts[free].sum()))
    chosen = free[sample_groups(groups[free], round(share * len(free)), seed)]
    return np.isin(groups, groups[chosen])
