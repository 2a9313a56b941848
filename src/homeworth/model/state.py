"""Everything that a model file holds."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from homeworth.arrays import Floats, Ints
from homeworth.errors import HomeworthError
from homeworth.model.appraisal.traits import Traits
from homeworth.model.engine import Engine, Estimates, Fitted
from homeworth.model.engines.adapted import AdaptedModel
from homeworth.model.engines.ensemble import EnsembleModel
from homeworth.model.members.photos import PhotoMember
from homeworth.model.sales import Sales
from homeworth.photos import Encoding
from homeworth.tables import Schema


@dataclass(frozen=True)
class Holdout:
    """The held-out rows, as they were priced before the model had seen them."""

    rows: Ints  # positions in the sales
    estimates: Estimates
    method: str
    baseline: Floats  # the median price of the rows that were seen
    variants: dict[
        str, Floats
    ]  # log estimates by "formula", "without_photos" and "photos_alone", where they apply

    @staticmethod
    def of(fitted: Fitted) -> "Holdout":
        """The part of a fit that is kept."""
        return Holdout(fitted.held_out, fitted.checked, fitted.method, fitted.baseline, fitted.variants)


@dataclass(frozen=True)
class ModelState:
    """How to read a table, how to price its rows, and what is known of the model's own quality."""

    schema: Schema
    engine: Engine
    sales: Sales
    holdout: Holdout | None  # None for a model that was adapted without priced rows
    reading: dict[str, Any]  # what `inspect` said of the training table, and of its photos
    currency: str
    encoding: Encoding | None = None
    placeholders: list[str] = field(default_factory=list)
    borrowed: Schema | None = None  # of the model that this one was adapted from

    @property
    def market_names(self) -> list[str]:
        """The markets of a model that has several."""
        return (
            [each.name for each in self.engine.coder.markets]
            if isinstance(self.engine, EnsembleModel) and self.engine.portable
            else []
        )

    @property
    def gives_z(self) -> bool:
        """Whether answers have a z-score and a percentile."""
        return isinstance(self.engine, AdaptedModel) or bool(self.market_names)

    @cached_property
    def traits(self) -> Traits:
        """Which facts give the kind of property, its size and its place."""
        return Traits.of(self.schema, self.sales.facts, self.sales.about, self.engine.importance)

    def last_day(self, market: str | None = None) -> float | None:
        """The latest sale date that the model knows, in days since 1970."""
        about = self.sales.about if market is None else self.sales.about.filter(pl.col("market") == market)
        return about.select(pl.col("date").max()).item()

    def photo_score(self, features: Floats) -> Floats:
        """The log price that pooled photo features alone suggest, but for a constant."""
        member, spread = self._photo_member()
        return spread * member.price.predict(features)

    def look_alikes(self, features: Floats, count: int) -> pl.DataFrame:
        """The training rows whose photos are most like these features, with `position` and `likeness`."""
        if self.sales.features is None:
            raise HomeworthError("This model holds no photos of its own market. Fit it with --photos.")
        likeness = self.sales.likeness(features.reshape(-1))
        nearest = np.argsort(-likeness, kind="stable")[: min(count, int((~np.isnan(likeness)).sum()))]
        return self.sales.about[nearest].with_columns(
            position=pl.Series(nearest), likeness=pl.Series(likeness[nearest])
        )

    def _photo_member(self) -> tuple[PhotoMember, float]:
        """The member that judges photos, and the log price of one of its z-scores."""
        engine = self.engine
        if isinstance(engine, AdaptedModel) and engine.portable.predictor.photos:
            return engine.portable.predictor.photos, engine.market.spread
        own = engine.local if isinstance(engine, AdaptedModel) else engine
        if isinstance(own, EnsembleModel) and own.predictor.photos:
            return own.predictor.photos, own.coder.markets[0].spread
        raise HomeworthError("This model did not learn from photos. Fit it with --photos.")
