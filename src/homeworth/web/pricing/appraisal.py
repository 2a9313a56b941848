"""From the form of one home to all that its page shows."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from homeworth.api.asking import PredictOptions, ask, estimate
from homeworth.api.explaining import statement
from homeworth.api.predicting import answers
from homeworth.api.valuing import valuation, valuation_data
from homeworth.errors import HomeworthError
from homeworth.model import deals
from homeworth.model.engine import Query
from homeworth.model.state import ModelState
from homeworth.tables import parse_date
from homeworth.web.intake.held_photos import Photo, as_files
from homeworth.web.intake.refusals import blaming
from homeworth.web.models.served import Served

LEVELS = {"0.5": "50%", "0.8": "80%", "0.9": "90%", "0.95": "95%"}
LEVEL = 0.8
COMPARABLES = 5
LOOK_ALIKES = 6
ASKING = "typed into the form"  # a header that no training column is taken for


@dataclass
class Options:
    """The fields that the forms for one home and for a table share."""

    level: float | None
    as_of: str | None
    market: str | None
    mistakes: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def of(state: ModelState, typed: Mapping[str, str]) -> "Options":
        """What is wrong goes into `mistakes`, by field."""
        level = typed.get("level", "")
        options = Options(
            float(level) if level in LEVELS else None, typed.get("as_of") or None, typed.get("market") or None
        )
        if level and options.level is None:
            options.mistakes["level"] = "Choose one of the ranges."
        if options.market and options.market not in state.market_names:
            options.mistakes["market"] = "Choose one of the markets."
        try:
            if options.as_of:
                parse_date(options.as_of)
        except HomeworthError:
            options.mistakes["as_of"] = "Enter a date, such as 2024-01-31."
        return options


@dataclass
class Home:
    """One home as it was typed in, checked."""

    served: Served
    row: dict[str, str]
    photos: list[Photo]
    options: Options
    asking_price: float | None
    mistakes: dict[str, str]

    @staticmethod
    def of(served: Served, typed: Mapping[str, str], photos: list[Photo]) -> "Home":
        """The asking price is kept apart from the row, so the estimate cannot see it."""
        state, row, price = served.model.state, served.form.row(typed), None
        options = Options.of(state, typed)
        mistakes = served.form.mistakes(row) | options.mistakes
        if typed.get("asking") and (price := served.form.price(typed["asking"])) is None:
            mistakes["asking"] = "Enter a price above zero."
        return Home(served, row, photos, options, price, mistakes)

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to go by yet. A model without facts or photos needs nothing."""
        return not (self.row or self.photos) and bool(self.served.form.leading or self.served.sees_photos)

    def appraise(self) -> dict[str, Any]:
        """The statement, and `look_alikes` and `verdict` where they apply."""
        state, options = self.served.model.state, self.options
        with self._asking() as asking:
            _, query = ask(state, [self.row], asking)
        found = statement(state, query, options.level or LEVEL, COMPARABLES)
        return found | {"look_alikes": self._look_alikes(query), "verdict": self._verdict(query)}

    def valuation(self, typed: Mapping[str, str]) -> str:
        """A whole page, to print, with the verdict on the asking price if there is one."""
        row, price = self.row, None
        if self.asking_price is not None:
            row, price = row | {ASKING: typed["asking"]}, ASKING
        with self._asking(price) as asking:
            level = self.options.level or LEVEL
            data = valuation_data(self.served.model.state, [row], asking, 1, level, self.served.folder)
        data["statement"]["label"] = typed.get("title", "")[:200] or "Your listing"
        return valuation(data)

    @contextmanager
    def _asking(self, price: str | None = None) -> Iterator[PredictOptions]:
        with as_files(self.photos) as files:
            yield PredictOptions([files] if files else None, self.options.as_of, self.options.market, price)

    def _look_alikes(self, query: Query) -> list[dict[str, Any]]:
        state = self.served.model.state
        if not (query.photos and query.photos.present[0] and self.served.sale_photos):
            return []
        alike = state.look_alikes(np.asarray(query.photos.features[0]), LOOK_ALIKES).to_dicts()
        return [sale for sale in alike if sale["position"] in self.served.sale_photos]

    def _verdict(self, query: Query) -> dict[str, Any] | None:
        """By the same range as `deals`, whichever range the page shows."""
        if self.asking_price is None:
            return None
        with blaming("asking"):  # a model of a handful of prices has no such range
            worth, low, high = answers(estimate(self.served.model.state, query), deals.LEVEL).row(0)[:3]
        said = deals.verdict(self.asking_price, worth, low, high)
        return {
            "word": said.word,
            "sentence": said.sentence,
            "price": self.asking_price,
            "low": low,
            "high": high,
        }
