"""From the user's tables to typed rows, with the reason for every row and column that is set aside."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from homeworth import progress
from homeworth.errors import HomeworthError
from homeworth.tables import about, training
from homeworth.tables.conditions import wanted_rows
from homeworth.tables.formats.sources import Source, open_table
from homeworth.tables.opening import join_tables
from homeworth.tables.options import NO_MARKET, NO_PRICE, NOT_WANTED, ReadOptions
from homeworth.tables.overrides.following import follow
from homeworth.tables.overrides.hooks import forced_facts
from homeworth.tables.roles import leaks
from homeworth.tables.roles.assignment import is_counter
from homeworth.tables.roles.kinds import training_levels
from homeworth.tables.roles.personal import CONTACT
from homeworth.tables.roles.survey import survey_tables
from homeworth.tables.rows import Rows
from homeworth.tables.schema import Schema
from homeworth.tables.screening import homes, markets
from homeworth.tables.screening import prices as screening
from homeworth.tables.stored import PriceKind
from homeworth.tables.table import Table
from homeworth.tables.training import Column
from homeworth.tables.values import units
from homeworth.tables.values.calendars import iso
from homeworth.tables.values.cells import nulls
from homeworth.tables.values.facts import Fact, Read
from homeworth.tables.values.headers import says
from homeworth.tables.values.spelling import plain_code

_JUDGED = 50_000  # rows of a market on which leaks are sought


@dataclass(frozen=True)
class Reading:
    """Every data row of the tables, in order."""

    schema: Schema
    rows: Rows
    reasons: pl.Series  # null for a row to learn from, else why it is set aside
    tables: list[Table]
    columns: list[Column]
    notes: list[str]

    def summary(self) -> dict[str, Any]:
        """How the tables were read, as plain data."""
        rows, schema = self.rows.about, self.schema
        prices, dates = rows["price"].drop_nulls().to_numpy(), rows["date"].drop_nulls().to_numpy()
        kept = rows.filter(self.reasons.is_null())
        by_market = (
            kept.drop_nulls("market").group_by("market").agg(used=pl.len(), median_price=pl.median("price"))
        )

        joins = [account for table in self.tables for account in table.joins]

        def column(role: str) -> str | int | None:
            name = schema.column(role)
            return name if schema.has_header or name is None else schema.headers.index(name) + 1

        return {
            "files": [table.name for table in self.tables],
            "encodings": {table.name: table.encoding for table in self.tables if table.encoding},
            "joins": joins,
            "rows": rows.height,
            "price": column("price"),
            "price_kind": schema.price_kind,
            "currency": schema.currency,
            "priced": len(prices),
            "median_price": round(float(np.median(prices)), 6) if len(prices) else None,
            "date": column("date"),
            "first_date": iso(dates.min()) if len(dates) else None,
            "last_date": iso(dates.max()) if len(dates) else None,
            "used": kept.height,
            "set_aside": dict(sorted(Counter(self.reasons.drop_nulls().to_list()).items())),
            "leaks": [one.name for one in self.columns if one.role == leaks.LEAK],
            "opinions": [one.name for one in self.columns if one.role == leaks.OPINION],
            "markets": by_market.sort("market").to_dicts(),
            "columns": [asdict(one) for one in self.columns],
            "notes": [*(account["note"] for account in joins), *self.notes],
        }


def read_tables(sources: Sequence[Source], options: ReadOptions) -> list[Table]:
    """The tables as they were given, each with those of `options.join` matched to it."""
    opened = (open_table(source, sheet=options.sheet, encoding=options.encoding) for source in sources)
    return join_tables(map(options.said.name_columns, opened), options.join, options.encoding)


def read_sales(sources: Sequence[Source], options: ReadOptions | None = None) -> Reading:
    """Read tables of known prices."""
    options = options or ReadOptions()
    if not len(sources):
        raise HomeworthError("Give at least one table.")
    progress.report("Reading the table")
    tables = read_tables(sources, options)
    files = markets.file_markets(sources) if options.market == "file" else ()
    return follow(lambda forced: _Reader(tables, forced, files).read(), tables, options)


class _Reader:
    """The steps of one reading, and what they hand to each other."""

    def __init__(self, tables: list[Table], options: ReadOptions, files: tuple[str, ...]) -> None:
        self.tables, self.options = tables, options
        self.surveys, names, roles = survey_tables(tables, options)
        self.columns, facts = training.plan_columns(self.surveys, names, roles)
        self.notes = [about.Notes(survey.table) for survey in self.surveys]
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
            Fact("price", roles.get("price", ""), "number", money=True),
            has_header=tables[0].has_header,
            grid=training.find_grid(self.surveys, names),
            private=tuple(private),
            markets=files or self._market_names(),
        )
        places, self.about = training.read_places(self.surveys, self._read_about())
        private += [places.parts["line"]] if places.has_addresses else []
        self.schema = replace(self.schema, places=places, private=tuple(private))
        self.specs: dict[str, Fact] = {}
        self.cells: dict[str, list[Read | None]] = {}
        for fact in forced_facts(facts, options):
            self._read_fact(fact, self.notes)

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
                f"The column {self.schema.column('price')!r} of {self.tables[0].name} has no positive price. "
                "Name the right one with --price COL."
            )
        price = training.with_span(replace(self.schema.price, mark=marks[0]), frame["price"])
        self.schema = replace(self.schema, price=price, dayfirst=orders[0] if orders else None)
        return frame

    def _read_fact(self, fact: Fact, notes: list[about.Notes]) -> None:
        self.specs[fact.name], self.cells[fact.name] = training.read_fact(
            fact, self.surveys, notes, self.schema.private
        )
        if not fact.part:
            self.columns[fact.column].unreadable = training.unreadable(self.cells[fact.name])

    def _facts(self, *kinds: str) -> pl.DataFrame:
        chosen = [fact for fact in self.specs.values() if fact.kind in kinds]
        return pl.DataFrame([training.joined(fact, self.cells[fact.name], self.surveys) for fact in chosen])

    def read(self) -> Reading:
        progress.report("Checking rows and columns")
        evidence = self._evidence()
        reasons = self._screen(evidence)
        kept = evidence.filter(reasons.is_null())
        currency = markets.one_currency(
            evidence.filter(~reasons.is_in([NO_PRICE, NOT_WANTED, NO_MARKET]).fill_null(False)),
            self.options.market is not None,
        )
        self._drop_leaks(kept)
        schema = replace(
            self.schema,
            specs=tuple(self.specs.values()),
            price=replace(self.schema.price, currency=currency),
            currency=units.shown_currency(currency),
            price_kind=self._price_kind(),
        )
        parts = [
            schema.frames([self.cells[name][position] for name in self.specs], table)
            for position, table in enumerate(self.tables)
        ]
        facts, unknown = (pl.concat(frames, rechunk=True) for frames in zip(*parts, strict=True))
        about_rows = self.about.with_columns(
            home=evidence["home"],
            address=evidence["single"],
            note=pl.concat([one.column() for one in self.notes]),
        )
        if self.options.market is not None:  # hosts of different markets may share an id
            about_rows = about_rows.with_columns(host=pl.concat_str("market", "host", separator="|"))
        notes = [note for table in self.tables for note in table.notes]
        notes += [
            f"{survey.table.name}: nothing tells the decimal mark of {header!r}, so {reading}."
            for survey in self.surveys
            for header, reading in survey.habits.guessed.items()
        ]
        return Reading(
            schema, Rows(facts, unknown, about_rows), reasons, self.tables, list(self.columns.values()), notes
        )

    def _evidence(self) -> pl.DataFrame:
        """One frame with all that rows are judged by."""
        facts = self._facts("number", "flag", "date", "category", "text")
        words = [
            about.price_words(one.table.cells[one.roles["price"]], "words")
            if "price" in one.roles
            else nulls(len(one.table), pl.String)
            for one in self.surveys
        ]
        rows = self.about.select("file", "price", "date", "lat", "lon", "market", key="home").with_columns(
            table=pl.Series(np.repeat(np.arange(len(self.tables)), list(map(len, self.tables)))),
            parcel=homes.parcel_keys(self.surveys, self.about["home"]),
            address=self.about["address"],
            street=homes.neighbour_keys(self.surveys, self.about),
            words=pl.concat(words),
            currency=pl.concat(map(markets.row_currencies, self.surveys)),
            facts=facts.hash_rows() if facts.width else pl.lit(0, pl.UInt64),
            gaps=facts.select(pl.sum_horizontal(pl.all().is_null())).to_series()
            if facts.width
            else pl.lit(0),
            size=self._main_area(facts),
        )
        rows = rows.with_columns(facts=pl.struct("facts", "lat", "lon").hash())
        rows = rows.with_columns(lot=pl.struct("facts", "price", "date").hash()).with_row_index("index")
        rows = rows.with_columns(single=homes.single_homes(rows))
        return rows.with_columns(home=homes.home_keys(rows, any(survey.stays for survey in self.surveys)))

    def _main_area(self, facts: pl.DataFrame) -> pl.Series:
        """The area that says most about the price."""
        price = self.about["price"].to_numpy()
        step = np.flatnonzero(self.about["price"].hash().to_numpy() % (1 + len(price) // _JUDGED) == 0)

        def worth(name: str) -> float:
            values = facts[name].to_numpy()[step]
            return (
                float(np.mean(values > 0))
                * leaks.rank_correlation(np.where(values > 0, values, np.nan), price[step])
                if len(step)
                else 0
            )

        areas = [
            fact.name
            for fact in self.specs.values()
            if fact.kind == "number" and not fact.money and not says(fact.name, "rate")
            if says(fact.name, "area") or fact.unit in ("m²", "sq ft")
        ]
        return facts[max(areas, key=worth)] if areas else nulls(len(price), pl.Float64)

    def _screen(self, evidence: pl.DataFrame) -> pl.Series:
        reasons = nulls(evidence.height, pl.String).alias("reason")
        if self.options.market is not None:
            reasons.scatter(evidence["market"].is_null().arg_true(), NO_MARKET)
        reasons.scatter(evidence["price"].is_null().arg_true(), NO_PRICE)
        wanted = wanted_rows(self.tables, self.options.where, self.options.dayfirst)
        reasons.scatter(np.flatnonzero(~wanted), NOT_WANTED)
        categories = self._facts("category")
        for rows in evidence.filter(reasons.is_null()).partition_by("market"):
            index = rows["index"].to_numpy()
            own = screening.Evidence(rows, categories[index] if categories.width else categories)
            for reason, mask in screening.screen(own, self.options.keep).items():
                reasons.scatter(index[mask], reason)
        return reasons

    def _drop_leaks(self, kept: pl.DataFrame) -> None:
        numbers, levels, texts = (
            self._facts("number"),
            self._facts("number", "flag", "category"),
            self._facts("text"),
        )
        money = {fact.name for fact in self.specs.values() if fact.money}
        found: dict[str, leaks.Verdict] = {}
        parts = sorted(kept.partition_by("market"), key=lambda part: (-part.height, part["market"][0]))
        for rows in (part for part in parts[:20] if part.height >= min(30, parts[0].height)):
            rows = rows.select("index", "price", "lot").bottom_k(_JUDGED, by="lot").sort("lot")
            index, price = rows["index"].to_numpy(), rows["price"].to_numpy()
            if numbers.width:
                found = leaks.numeric_leaks(numbers[index], price, money) | found
            for column in levels:
                physical = says(column.name, "physical") and not says(column.name, "price")
                if (
                    not physical
                    and column.name not in found
                    and leaks.is_price_band(column.gather(index[:2000]), price[:2000])
                ):
                    found[column.name] = leaks.Verdict(leaks.LEAK, "is a band of the price")
                elif column.dtype == pl.String and leaks.names_own_price(column.gather(index), price):
                    found.setdefault(column.name, leaks.Verdict(leaks.LEAK, "has the price written in it"))
            for column in texts:
                if not self.specs[column.name].digits and leaks.names_own_price(column.gather(index), price):
                    low, high = (len(f"{value:.0f}") for value in np.quantile(price, [0.005, 1]))
                    digits = (min(max(low, 2), 18), min(max(high, 2), 18) + 1)
                    self._read_fact(replace(self.specs[column.name], digits=digits), self.notes)
                    self.columns[
                        column.name
                    ].why = "often names its own price, so numbers like a price are taken out"
        for name, verdict in found.items():
            self._set_aside(name, verdict)

    def _set_aside(self, name: str, verdict: leaks.Verdict) -> None:
        if name not in self.specs:
            return
        column = self.columns[self.specs[name].column]
        if any(survey.headers.get(column.name) in survey.used for survey in self.surveys):
            return
        if verdict.times_area and self.options.price is None:
            raise HomeworthError(
                f"{name!r} is {self.schema.column('price')!r} times an area, so either could be the price. "
                "Name it with --price COL."
            )
        column.role, column.why = verdict.role, verdict.why
        self.specs = {key: fact for key, fact in self.specs.items() if fact.column != column.name}

    def _price_kind(self) -> PriceKind:
        if any(survey.stays for survey in self.surveys):
            return "nightly"
        price, date = self.schema.column("price") or "", self.schema.column("date")
        if says(price, "asking"):
            return "asking"
        return "sale" if says(price, "sale") or (date and not says(date, "asking")) else "asking"
