"""Pricing rows that the model has not seen, from whichever facts and photos they come with."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from homeworth.arrays import Floats, Ints, Mask
from homeworth.model.engine import add_notes
from homeworth.model.ensemble.stack import Stack
from homeworth.model.features.encoding import UNSEEN, FeatureEncoder, Features
from homeworth.model.members.comparables import Comparables
from homeworth.model.members.member import Readout
from homeworth.model.members.photos import PhotoMember, PhotoScores
from homeworth.model.uncertainty.conformal import ConformalScores
from homeworth.model.uncertainty.error_scale import ErrorScale
from homeworth.model.uncertainty.missing_facts import Imputer
from homeworth.model.uncertainty.novelty import NumberNovelty, PlaceNovelty

FACTS, PHOTO, NOTHING = range(3)  # what an estimate rests on; each has its own calibration
AT_ONCE = 1000  # rows that borrow facts in one go
STRANGE_PHOTO = 1.2  # spread added, in z-scores, to an estimate that rests on a strange photo alone


@dataclass
class Prediction:
    """One entry a row, in z-scores and without the price index. It is filled in step by step."""

    table: Floats  # the estimate from the facts, or the market's median where there are none
    photo: Floats  # what the photos add
    spread: Floats
    basis: Ints  # FACTS, PHOTO or NOTHING
    effects: Floats  # by the formula; for a missing fact, the mean of its donors'
    nearby: Floats  # how far the formula misses the neighbours
    scatter: Floats  # the standard deviation over the donors
    missing: Mask
    ask_for: list[list[int]]
    notes: list[str]

    @staticmethod
    def blank(size: int, facts: int) -> "Prediction":
        """With zeros for every number."""
        table, photo, spread, nearby, scatter = np.zeros((5, size))
        effects, missing = np.zeros((size, facts)), np.zeros((size, facts), bool)
        basis, ask_for = np.full(size, FACTS), [list[int]()] * size
        return Prediction(
            table, photo, spread, basis, effects, nearby, scatter, missing, ask_for, [""] * size
        )

    @property
    def value(self) -> Floats:
        """The estimate."""
        return self.table + self.photo


@dataclass(frozen=True)
class Predictor:
    """The stack, and what stands around it."""

    encoder: FeatureEncoder
    stack: Stack
    error_scale: ErrorScale
    imputer: Imputer
    number_novelty: NumberNovelty
    place_novelty: PlaceNovelty
    photos: PhotoMember | None
    medians: Floats  # of each market
    shapes: list[ConformalScores]  # for each basis
    spreads: Floats  # for each basis; that of FACTS is only a typical one
    spread_without_photo: float  # the spread to add for a row that has facts and no photo

    def run(self, inputs: Features, not_given: Mask, groups: Ints, photo_scores: PhotoScores) -> Prediction:
        """`not_given` marks the facts that the user left out, and `groups` each row's own group, or -1."""
        encoder = self.encoder
        out = Prediction.blank(len(inputs), len(encoder.facts))
        strangers = self.imputer.strangers(encoder, inputs)
        away, place_doubt, elsewhere = self.place_novelty.check(inputs, self.stack.member(Comparables))
        out.missing = self.imputer.missing(encoder, inputs, not_given) | strangers
        doubt, culprit, absurd = self.number_novelty.check(
            self.stack.hedonic.basis.scaler.unbounded(inputs.numbers)
        )
        left_out = (out.missing & ~strangers).any(axis=1)
        out.missing[:, encoder.place] |= place_doubt > 0
        out.missing[:, : len(encoder.numbers)] |= absurd
        bare: Mask = np.asarray((encoder.blanks(inputs) | out.missing).all(axis=1))

        whole = np.flatnonzero(~out.missing.any(axis=1) & ~bare)
        if len(whole):
            readout = self.stack.read(encoder, inputs.take(whole), groups[whole])
            out.table[whole], out.spread[whole] = self.value_and_spread(readout)
            out.effects[whole], out.nearby[whole] = readout.formula.by_fact, self.stack.nearby(readout)
        partial = np.flatnonzero(out.missing.any(axis=1))
        if len(partial):
            self._borrow(
                inputs, groups, np.where(photo_scores.strange, np.nan, photo_scores.score), partial, bare, out
            )
        self.add_photos(inputs, bare, photo_scores, out)

        odd = np.zeros_like(absurd)
        telling = np.flatnonzero(doubt > 0.4 * out.spread)
        odd[telling, culprit[telling]] = True
        out.spread = np.sqrt(out.spread**2 + doubt**2 + place_doubt**2)
        for row, fact in np.argwhere(odd | absurd):
            outcomes = ["it is treated as not given"] * int(absurd[row, fact]) + ["the range is wider"] * int(
                odd[row, fact]
            )
            cell = f"{encoder.numbers[fact]} of {inputs.numbers[row, fact]:,.7g}"
            out.notes[row] += (
                f" {cell} is far from what similar rows had (another unit?), so {' and '.join(outcomes)}."
            )
        for row, fact in np.argwhere(strangers):
            out.notes[row] += f" Its {encoder.facts[fact]} was never seen, and is treated as not given."
        for row, position in np.argwhere(inputs.codes == UNSEEN):
            fact = encoder.code_owners[position]
            if not strangers[row, fact] and self._weights[fact] > 0.15 * out.spread[row]:
                out.notes[row] += f" Its {encoder.facts[fact]} was never seen, and counts as an average one."
        for row in np.flatnonzero(place_doubt):
            far = f"It is {away[row]:,.0f} km from the nearest known price"
            wider = f"{out.notes[row]} {far}, so the range is wider."
            out.notes[row] = f"{far}, so it is not priced; see `adapt`." if elsewhere[row] else wider
        out.table[elsewhere] = np.nan
        self._note_gaps(out, np.flatnonzero(left_out & ~bare & (place_doubt == 0)))
        out.notes = [note.strip() for note in out.notes]
        return out

    @cached_property
    def importance(self) -> dict[str, float]:
        """The standard deviation of each fact's effect on the log price."""
        spread = np.mean([market.spread for market in self.encoder.markets])
        return dict(zip(self.encoder.facts, (spread * self._weights).tolist(), strict=True))

    def value_and_spread(self, readout: Readout) -> tuple[Floats, Floats]:
        """The blend, and the error to expect of it."""
        value = self.stack.value(readout)
        return value, self.error_scale.predict(readout, self.stack.blended(readout), value)

    @cached_property
    def _weights(self) -> Floats:
        return self.imputer.effects.std(axis=0)

    def never_given(self, market: int) -> Mask:
        """The facts that a market goes without. Their blanks are the same for all its rows."""
        return self.imputer.blank_share[market] >= 1

    def add_photos(self, inputs: Features, bare: Mask, photo_scores: PhotoScores, out: Prediction) -> None:
        """Add the photos' effect, and price the `bare` rows, which have no facts, by their photos alone."""
        shown = ~np.isnan(photo_scores.score)
        if self.photos:
            out.photo = self.photos.effect(photo_scores, out.table)
            out.spread = np.hypot(out.spread, self.spread_without_photo * (~shown | photo_scores.strange))
        out.basis[bare] = np.where(shown, PHOTO, NOTHING)[bare]
        out.table[bare] = self.medians[inputs.market[bare]]
        out.photo[bare] = np.nan_to_num(photo_scores.score - out.table)[bare]
        out.spread[bare] = np.hypot(self.spreads[out.basis], STRANGE_PHOTO * photo_scores.strange)[bare]
        out.effects[bare] = out.nearby[bare] = 0
        unlike = "The photo is unlike any that the model learned from"
        add_notes(
            out.notes, np.flatnonzero(photo_scores.strange & bare), f"{unlike}, so the range is much wider."
        )
        add_notes(out.notes, np.flatnonzero(photo_scores.strange & ~bare), f"{unlike}, and was not used.")
        add_notes(
            out.notes, np.flatnonzero(out.basis == NOTHING), "No facts or photos: this is the median price."
        )

    def _borrow(
        self, inputs: Features, groups: Ints, photo: Floats, rows: Ints, bare: Mask, out: Prediction
    ) -> None:
        encoder, imputer = self.encoder, self.imputer
        partial = inputs.take(rows)
        wanted = imputer.likeness.coordinates(
            encoder, partial, self.stack.hedonic.effects(encoder, partial), photo[rows]
        )
        lacking = np.column_stack([out.missing[rows], np.isnan(photo[rows])])
        keys = np.column_stack([np.packbits(lacking, axis=1), partial.market])
        pattern = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
        order = np.argsort(pattern, kind="stable")
        queue: list[tuple[Ints, Ints, Floats]] = []
        for alike in np.split(order, np.flatnonzero(np.diff(pattern[order])) + 1):
            for part in np.array_split(alike, len(alike) // AT_ONCE + 1):
                own, first = rows[part], part[0]
                loan = imputer.lend(
                    encoder,
                    wanted[part],
                    lacking[first],
                    partial.market[first],
                    groups[own],
                    self.spreads[FACTS],
                )
                for row in own:
                    out.ask_for[row] = loan.ask_for
                if not bare[own].all():
                    queue.append(
                        (np.repeat(own, loan.donors.shape[1]), loan.donors.ravel(), loan.shift.ravel())
                    )
                if sum(len(entry[0]) for entry in queue) > 20 * AT_ONCE:
                    self._average(inputs, groups, queue, out)
                    queue = []
        if queue:
            self._average(inputs, groups, queue, out)

    def _average(
        self, inputs: Features, groups: Ints, queue: list[tuple[Ints, Ints, Floats]], out: Prediction
    ) -> None:
        """Price each row once with each of its donors' facts, and keep the means."""
        copies, donors, shift = (np.concatenate(part) for part in zip(*queue, strict=True))
        filled = self.encoder.borrow(inputs.take(copies), self.imputer.pool.take(donors), out.missing[copies])
        readout = self.stack.read(self.encoder, filled, groups[copies])
        starts = np.flatnonzero(np.diff(copies, prepend=-1))
        rows, counts = copies[starts], np.diff(starts, append=len(copies))

        def mean(values: Floats) -> Floats:
            return (np.add.reduceat(values.astype(np.float64), starts).T / counts).T

        value, spread = self.value_and_spread(readout)
        value = value + shift
        out.table[rows], out.effects[rows], out.nearby[rows] = (
            mean(value),
            mean(readout.formula.by_fact),
            mean(self.stack.nearby(readout)),
        )
        out.effects[rows, out.missing[rows].argmax(axis=1)] += mean(shift)
        out.scatter[rows] = np.sqrt(
            mean((value - out.table[copies]) ** 2) * (counts + 1) / np.maximum(counts - 1, 1)
        )
        own = np.sqrt(mean(spread**2))
        out.spread[rows] = np.hypot(own, self.imputer.caution * out.scatter[rows])

    def _note_gaps(self, out: Prediction, rows: Ints) -> None:
        rows = rows[out.scatter[rows] > 0.3 * out.spread[rows]]
        names, counts = (
            [*self.encoder.facts[:-1], "the latitude and longitude"],
            out.missing[rows].sum(axis=1),
        )
        notes = [
            f"{count} fact{'s' * (count != 1)} not given; "
            f"{names[out.ask_for[row][0]]} would narrow the range most."
            for row, count in zip(rows, counts.tolist(), strict=True)
        ]
        add_notes(out.notes, rows, notes)

    def with_caution(self, caution: float) -> "Predictor":
        """With another factor on the scatter of borrowed facts."""
        return replace(self, imputer=replace(self.imputer, caution=caution))
