"""From the form of one home to all that its page shows."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from starlette.datastructures import FormData

from homeworth.api.appraisal.explain import statement
from homeworth.api.appraisal.improve import improve
from homeworth.api.appraisal.valuation import page_data, valuation
from homeworth.errors import HomeworthError
from homeworth.model.appraisal.picking import Asked, ask_subject
from homeworth.model.engine import Query
from homeworth.model.state import ModelState
from homeworth.options import calls
from homeworth.options.groups import ComparableOptions, PageOptions
from homeworth.tables import parse_date
from homeworth.web.intake.held_photos import Photo, as_files
from homeworth.web.intake.refusals import Refusal
from homeworth.web.intake.uploads import texts_of
from homeworth.web.models.served import Served
from homeworth.web.pricing.picks import Picks

LEVELS = {"0.5": "50%", "0.8": "80%", "0.9": "90%", "0.95": "95%"}
LOOK_ALIKES = 6
_LASTING = ("fact", "market", "as_of", "level", "asking", "title", "preparer", "remarks")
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

    def checked(self) -> "Options":
        """Itself, or a refusal of the first mistake."""
        for name, message in self.mistakes.items():
            raise Refusal(message, name)
        return self


class Impossible(HomeworthError):
    """`mistakes` says, by field, which of a home's values cannot be right."""

    def __init__(self, mistakes: dict[str, str]) -> None:
        super().__init__("A value cannot be right.")
        self.mistakes = mistakes


@dataclass
class Home:
    """One home as it was typed in, checked."""

    served: Served
    typed: dict[str, str]
    row: dict[str, str]
    photos: list[Photo]
    options: Options
    picks: Picks
    mistakes: dict[str, str]

    @staticmethod
    def of(served: Served, form: FormData, photos: list[Photo]) -> "Home":
        """A mistake in the choice of comparables is not among `mistakes`, as it costs no estimate."""
        typed = texts_of(form)
        row, options = served.form.row(typed), Options.of(served.model.state, typed)
        mistakes = served.form.mistakes(row) | options.mistakes
        if typed.get("asking") and served.form.price(typed["asking"]) is None:
            mistakes["asking"] = "Enter a price above zero."
        return Home(served, typed, row, photos, options, Picks.of(form), mistakes)

    @property
    def fields(self) -> list[tuple[str, str]]:
        """What the form holds, without what only one sending of it means."""
        own = [
            (name, text) for name, text in self.typed.items() if text and name.partition(".")[0] in _LASTING
        ]
        return own + self.picks.fields

    @property
    def title(self) -> str:
        """What the user calls it, or else its address, or else its first few facts."""
        given = [one for one in self.served.form.leading if one.column in self.row and one.kind != "place"]
        address = [self.row[one.column] for one in given if one.kind == "address"]
        facts = [
            self.row[one.column] if one.locates else f"{one.label} {self.row[one.column]}" for one in given
        ]
        return (self.typed.get("title") or ", ".join(address or facts[:3]) or "Your listing")[:200]

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to go by yet. A model without facts or photos needs nothing."""
        return not (self.row or self.photos) and bool(self.served.form.leading or self.served.sees_photos)

    def appraise(self) -> dict[str, Any]:
        """The statement, with `look_alikes`. Choices that cannot be met are left out, and said in `picks`."""
        with self._asked() as asked:
            self._check(asked.query)
            try:
                found = self._statement(asked)
            except HomeworthError as error:
                self.picks.fail(error)
                found = self._statement_after_all(asked)
        self.picks.name_by_id(found["comparables"])
        return found | {"look_alikes": self._look_alikes(asked.query)}

    def improvements(self) -> dict[str, Any]:
        """What could be changed, by its likely worth."""
        with self._asked(priced=False) as asked:
            return improve(self.served.model.state, asked, calls.Improve.level)

    def valuation(self, logo: Photo | None) -> tuple[str, dict[str, Any]]:
        """A whole page for a client, and the statement on it."""
        preparer, remarks = (self.typed.get(name, "") for name in ("preparer", "remarks"))
        with self._asked() as asked, as_files([logo] if logo else []) as logos:
            head = PageOptions(
                title=self.title,
                preparer=preparer,
                logo=logos[0] if logos else None,
                remarks=remarks,
                known_photos=self.served.folder if self.served.sale_photos else None,
            )
            found = self._statement(asked)
            return valuation(page_data(self.served.model.state, found, asked, head)), found

    def _statement(self, asked: Asked, *, chosen: bool = True) -> dict[str, Any]:
        choices = self.picks.checked() if chosen else ComparableOptions()
        return statement(self.served.model.state, asked, self.options.level or calls.Explain.level, choices)

    def _check(self, query: Query) -> None:
        """The model would price the home without a value that cannot be right. Here the user can mend it."""
        if self.served.form.all_usual(query.rows):
            return
        faults = self.served.model.state.engine.estimate(query).faults
        fields = self.served.form.fields_of([fault.fact for fault in faults if fault.unusable])
        if wrong := {one.name: one.refusal for one in fields if one.column in self.row}:
            raise Impossible(wrong)

    def _statement_after_all(self, asked: Asked) -> dict[str, Any]:
        """With the earlier choices if only the last addition failed, and else with none."""
        with suppress(HomeworthError):
            if self.picks.added:
                return self._statement(asked)
        return self._statement(asked, chosen=False)

    @contextmanager
    def _asked(self, *, priced: bool = True) -> Iterator[Asked]:
        price = {ASKING: self.typed["asking"]} if priced and self.typed.get("asking") else {}
        with as_files(self.photos) as files:
            home = calls.OneHome(
                [self.row | price],
                photos=[files] if files else None,
                as_of=self.options.as_of,
                market=self.options.market,
                price=ASKING if price else None,
            )
            yield ask_subject(self.served.model.state, home)

    def _look_alikes(self, query: Query) -> list[dict[str, Any]]:
        state = self.served.model.state
        if not (query.photos and query.photos.present[0] and self.served.sale_photos):
            return []
        alike = state.look_alikes(np.asarray(query.photos.features[0]), LOOK_ALIKES).to_dicts()
        return [sale for sale in alike if sale["position"] in self.served.sale_photos]
