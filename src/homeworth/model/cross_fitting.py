"""Fitting a predictor so that every training row gets an estimate that did not see it."""

from dataclasses import dataclass, replace

import numpy as np

from homeworth.arrays import Floats, Ints, Mask
from homeworth.model.difficulty import Difficulty, fit_difficulty
from homeworth.model.gaps import Gaps
from homeworth.model.hedonic import market_medians
from homeworth.model.inputs import Coder
from homeworth.model.lesson import Lesson
from homeworth.model.oddness import OddNumbers, OddPlaces
from homeworth.model.photo_member import Opinion, PhotoMember, fit_photo_member
from homeworth.model.predictor import FACTS, Forecast, Predictor
from homeworth.model.ranges import Shape, unit
from homeworth.model.stack import Effort, Recipe, Stack, fit_stack

LARGE = {"fast": 1000, "full": 150_000}  # rows, from which three folds are enough


def fold_count(rows: int, effort: Effort) -> int:
    """More folds for small tables, where leaving a third out would make the model look worse than it is."""
    return 7 if effort == "simple" else 3 if rows > LARGE[effort] else 5


@dataclass(frozen=True)
class Pictures:
    """The pooled photo features of a lesson's rows."""

    features: Floats
    tuned_on: Mask

    def take(self, index: Ints | Mask) -> "Pictures":
        """The rows at these positions."""
        return Pictures(self.features[index], self.tuned_on[index])


@dataclass(frozen=True)
class OutOfFold:
    """Each row's estimate by members that did not see it, in z-scores."""

    table: Floats  # from the facts, or the median where there are none; without the index
    index: Floats
    spread: Floats  # that goes with `table`, photos included
    score: Floats  # the photos' opinion
    residual: Floats

    @property
    def opinion(self) -> Opinion:
        """No training photo is strange."""
        return Opinion(self.score, self.residual, np.zeros(len(self.score), bool))

    def forecast(self, predictor: Predictor, lesson: Lesson) -> Forecast:
        """The whole estimates, photos included."""
        out = Forecast.blank(len(lesson), 0)
        out.table, out.spread = self.table.copy(), self.spread.copy()
        bare = np.asarray(predictor.coder.blanks(lesson.inputs).all(axis=1))
        predictor.add_photos(lesson.inputs, bare, self.opinion, out)
        return out


def cross_fit(
    coder: Coder, lesson: Lesson, pictures: Pictures | None, effort: Effort
) -> tuple[Predictor, OutOfFold, Recipe]:
    """Tune, blend and calibrate on the lesson's folds."""
    stack, readout, recipe = fit_stack(coder, lesson, effort)
    table, timeless = readout.value - readout.index, replace(lesson, target=lesson.target - readout.index)
    photos, opinion = _photos(coder, timeless, pictures, table, effort, None)
    misses = timeless.target - table - (photos.effect(opinion, table) if photos else 0)
    difficulty, spread = fit_difficulty(readout, misses, lesson)
    out_of_fold = OutOfFold(table, readout.index, spread, opinion.score, opinion.residual)
    return _assemble(coder, lesson, stack, difficulty, photos, out_of_fold), out_of_fold, recipe


def refit(
    earlier: Predictor,
    recipe: Recipe,
    lesson: Lesson,
    pictures: Pictures | None,
    known: OutOfFold,
    effort: Effort,
) -> tuple[Predictor, OutOfFold]:
    """Fit again on more rows, with the earlier settings. `known` has the earlier estimates of all of them.

    Those estimates are kept, but on the new index, which has seen the latest sales.
    """
    coder, inputs = earlier.coder, lesson.inputs
    stack, readout, _ = fit_stack(coder, lesson, effort, recipe)
    lasts = np.array([index.last for index in earlier.stack.hedonic.indexes])
    before = ~(inputs.years > lasts[inputs.market])
    moved = market_medians((known.index - readout.index)[before], inputs.market[before], len(coder.markets))
    known = replace(known, table=known.table + moved[inputs.market], index=readout.index)
    timeless = replace(lesson, target=lesson.target - known.index)
    photos = (
        _photos(coder, timeless, pictures, known.table, effort, earlier.photos)[0] if earlier.photos else None
    )
    known = replace(known, score=known.score + moved[inputs.market])
    return _assemble(coder, lesson, stack, earlier.difficulty, photos, known), known


def _photos(
    coder: Coder,
    lesson: Lesson,
    pictures: Pictures | None,
    table: Floats,
    effort: Effort,
    earlier: PhotoMember | None,
) -> tuple[PhotoMember | None, Opinion]:
    if pictures is None:
        return None, Opinion.none(len(lesson))
    facts = None if coder.blanks(lesson.inputs).all() else table
    return fit_photo_member(pictures.features, pictures.tuned_on, lesson, facts, effort, earlier)


def _assemble(
    coder: Coder,
    lesson: Lesson,
    stack: Stack,
    difficulty: Difficulty,
    photos: PhotoMember | None,
    known: OutOfFold,
) -> Predictor:
    """Add the donors, the checks for odd rows, and a calibration for each kind of estimate."""
    timeless = replace(lesson, target=lesson.target - known.index)
    medians = market_medians(timeless.target, lesson.inputs.market, len(coder.markets))
    effect = photos.effect(known.opinion, known.table) if photos else 0
    plain = timeless.target - medians[lesson.inputs.market]
    by_photo = timeless.target - known.score if photos else plain
    shapes: list[Shape] = []
    spreads = []
    for misses in ((timeless.target - known.table - effect) / known.spread, by_photo, plain):
        judged = ~np.isnan(misses)
        spreads.append(unit(misses[judged]))
        shapes.append(Shape.of(misses[judged] / (spreads[-1] if shapes else 1), lesson.groups[judged]))
    spreads[FACTS] = float(np.median(known.spread))
    some = timeless.take(lesson.sample(50_000))
    return Predictor(
        coder,
        stack,
        difficulty,
        Gaps.learn(coder, timeless, stack.hedonic, known.score),
        OddNumbers.learn(coder, some, stack.hedonic.basis.scales),
        OddPlaces.learn(coder, some, stack.neighbours),
        photos,
        medians,
        shapes,
        np.array(spreads),
        _unpictured(timeless.target - known.table, known) if photos else 0.0,
    )


def _unpictured(misses: Floats, known: OutOfFold) -> float:
    """The added spread with which the estimates from facts alone cover, among the rows that have photos."""
    shown = np.flatnonzero(~np.isnan(known.score))[:20_000]
    added = np.linspace(0, 1.5, 76) * unit(misses[shown])
    units = np.array([unit(misses[shown] / np.hypot(known.spread[shown], each)) for each in added])
    return float(added[np.abs(units - 1).argmin()])
