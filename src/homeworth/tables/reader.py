"""Reads tables of known prices: gives each column its role, types the cells and screens the rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from homeworth import progress
from homeworth.errors import HomeworthError
from homeworth.tables import about, training
from homeworth.tables.conditions import wanted_rows
from homeworth.tables.fact_set import FactSet
from homeworth.tables.formats.sources import Source, open_table
from homeworth.tables.judging.deal_columns import take_terms
from homeworth.tables.judging.giveaways import drop_giveaways
from homeworth.tables.judging.rows import gather, screen_rows, stray_currencies
from homeworth.tables.opening import join_tables
from homeworth.tables.options import NO_MARKET, NO_PRICE, NOT_WANTED, OTHER_CURRENCY, ReadOptions
from homeworth.tables.overrides.following import follow
from homeworth.tables.overrides.hooks import forced_facts
from homeworth.tables.privacy.ids import shows_ids
from homeworth.tables.reading import Reading
from homeworth.tables.roles.assignment import is_counter
from homeworth.tables.roles.personal import CONTACT
from homeworth.tables.row_notes import RowNotes
from homeworth.tables.rows import PriceKind, Rows
from homeworth.tables.schema import Schema
from homeworth.tables.scope import find_scope
from homeworth.tables.screening import markets
from homeworth.tables.survey import survey_tables
from homeworth.tables.table import Table
from homeworth.tables.values import units
from homeworth.tables.values.cells import nulls
from homeworth.tables.values.headers import says
from homeworth.tables.values.kinds import training_levels
from homeworth.tables.values.spelling import plain_code


def read_tables(sources: Sequence[Source], options: ReadOptions) -> list[Table]:
    """The tables as they were given, each with those of `options.join` matched to it."""
    opened = (open_table(source, sheet=options.sheet, encoding=options.encoding) for source in sources)
    return join_tables(map(options.said.name_columns, opened), options.join, options.encoding)


def read_sales(sources: Sequence[Source], options: ReadOptions | None = None) -> Reading:
    """Read tables of known prices."""
    options = options or ReadOptions()
    if not len(sources):
        raise HomeworthError("formats.no_table")
    progress.report("Reading the table")
    tables = read_tables(sources, options)
    files = markets.file_markets(sources) if options.market == "file" else ()
    return follow(lambda forced: _SalesReader(tables, forced, files).read(), tables, options)


class _SalesReader:
    """The steps of one reading, and what they hand to each other."""

    def __init__(self, tables: list[Table], options: ReadOptions, files: tuple[str, ...]) -> None:
        self.tables, self.options = tables, options
        self.surveys, names, roles = survey_tables(tables, options)
        self.columns, facts = training.plan_columns(self.surveys, names, roles)
        self.notes = [RowNotes(survey.table) for survey in self.surveys]
        private = [
            name
            for name in names
            if self.columns[name].role != "feature"
            and any(
                survey.personal.get(survey.headers.get(name, ""), CONTACT) != CONTACT
                for survey in self.surveys
            )
        ]
        self.schema = Schema(
            tuple(names),
            roles,
            (),
            training.price_fact(self.surveys, roles),
            unit_columns=training.unit_columns(self.surveys),
            has_header=tables[0].has_header,
            grid=training.find_grid(self.surveys, names),
            private=tuple(private),
            markets=files or self._market_names(),
        )
        places, self.about = training.read_places(self.surveys, self._read_about())
        private += [places.parts["line"]] if places.has_addresses else []
        shown = options.id is not None or shows_ids(self.surveys, places, self.about)
        unused = [name for name in names if self.columns[name].role == "unused"]
        scope = find_scope(tables, [*unused, *(fact.name for fact in facts if fact.kind == "category")])
        self.schema = replace(
            self.schema, places=places, private=tuple(private), shows_ids=shown, scope=scope
        )
        self.facts = FactSet(self.surveys, self.columns, self.notes, self.schema.private)
        for fact in forced_facts(facts, options):
            self.facts.read(fact)

    def _market_names(self) -> tuple[str, ...]:
        texts = [
            one.habits.profile(one.roles["market"]).text for one in self.surveys if "market" in one.roles
        ]
        return training_levels(
            Counter(plain_code(cell) for text in texts for cell in text.drop_nulls().to_list())
        )

    def _read_about(self) -> pl.DataFrame:
        frames, marks, orders = [], [], []
        for position, (survey, notes) in enumerate(zip(self.surveys, self.notes, strict=True)):
            given, mark, order = training.read_about(self.schema, survey, notes)
            if (key := given.get("home")) is not None and is_counter(
                survey.habits.profile(survey.roles["id"])
            ):
                given["home"] = f"{position}|" + key  # row numbers start again in every file
            if self.options.market == "file":
                given["market"] = pl.Series([self.schema.markets[position]]).new_from_index(
                    0, len(survey.table)
                )
            frames.append(about.about_frame(survey.table, given))
            marks.append(mark)
            orders += [] if order is None else [order]
        frame = pl.concat(frames, rechunk=True)
        if self.options.price_required and frame["price"].null_count() == frame.height:
            raise HomeworthError(
                "columns.no_positive_price", column=self.schema.column("price"), file=self.tables[0].name
            )
        price = training.with_span(replace(self.schema.price, mark=marks[0]), frame["price"])
        self.schema = replace(self.schema, price=price, dayfirst=orders[0] if orders else None)
        return frame

    def read(self) -> Reading:
        progress.report("Checking rows and columns")
        facts, kind, options = self.facts, self._price_kind(), self.options
        evidence = gather(self.about, facts)
        named = [header for header, entry in options.said.entries.items() if entry.role == "terms"]
        deals = take_terms(facts, evidence, self.schema.column("id"), kind == "nightly", named)
        reasons = self._unusable(evidence)
        screen_rows(evidence, reasons, facts, deals, kind, options.keep)
        priced = evidence.select(
            "index", "table", "file", "market", "currency", "price", "date", "lat", "lon", "lot"
        )
        usable = ~reasons.is_in([NO_PRICE, NOT_WANTED, NO_MARKET, OTHER_CURRENCY]).fill_null(False)
        currency = markets.one_currency(priced.filter(usable), self.options.market is not None)
        drop_giveaways(facts, priced.filter(reasons.is_null()))
        schema = replace(
            self.schema,
            specs=tuple(facts.specs.values()),
            price=replace(self.schema.price, currency=currency),
            currency=units.shown_currency(currency),
            price_kind=kind,
        )
        parts = [
            schema.frames([facts.cells[name][position] for name in facts.specs], table)
            for position, table in enumerate(self.tables)
        ]
        values, unknown = (pl.concat(frames, rechunk=True) for frames in zip(*parts, strict=True))
        about_rows = self.about.with_columns(
            home=evidence["home"],
            address=evidence["single"],
            note=pl.concat([one.column() for one in self.notes]),
        )
        if self.options.market is not None:  # hosts of different markets may share an id
            about_rows = about_rows.with_columns(host=pl.concat_str("market", "host", separator="|"))
        notes = [note for table in self.tables for note in table.notes]
        notes += [note for survey in self.surveys for note in survey.habits.guessed.values()]
        rows, columns = Rows(values, unknown, about_rows), list(self.columns.values())
        return Reading(schema, rows, reasons, self.tables, columns, notes, facts.forced)

    def _unusable(self, evidence: pl.DataFrame) -> pl.Series:
        """The reasons that need no screen."""
        reasons = nulls(evidence.height, pl.String).alias("reason")
        if self.options.market is not None:
            reasons.scatter(evidence["market"].is_null().arg_true(), NO_MARKET)
        reasons.scatter(evidence["price"].is_null().arg_true(), NO_PRICE)
        wanted = wanted_rows(self.tables, self.options.where, self.options.dayfirst)
        reasons.scatter(np.flatnonzero(~wanted), NOT_WANTED)
        return reasons.scatter(stray_currencies(evidence.filter(reasons.is_null())), OTHER_CURRENCY)

    def _price_kind(self) -> PriceKind:
        if any(survey.stays for survey in self.surveys):
            return "nightly"
        own = self.surveys[0]
        price, date = (
            own.habits.profile(header).title
            if (header := own.roles.get(role))
            else self.schema.column(role) or ""
            for role in ("price", "date")
        )
        # Only an advertisement says `price on request`.
        withheld = "price" in own.roles and own.habits.profile(own.roles["price"]).share(r"^\D{6,}$") >= 0.02
        if says(price, "asking") or (withheld and not says(f"{price} {date}", "sale")):
            return "asking"
        return "sale" if says(price, "sale") or (date and not says(date, "asking")) else "asking"
