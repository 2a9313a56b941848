"""Fitting a predictor so that every training row gets an estimate that did not see it."""

from dataclasses import dataclass, replace

import numpy as np

from homeworth.arrays import Floats, Ints, Mask
from homeworth.model.ensemble.predictor import FACTS, Prediction, Predictor
from homeworth.model.ensemble.stack import Effort, Hyperparameters, Stack, fit_stack
from homeworth.model.features.encoding import FeatureEncoder
from homeworth.model.features.training_set import TrainingSet
from homeworth.model.members.hedonic import market_medians
from homeworth.model.members.photos import PhotoMember, PhotoScores, fit_photo_member
from homeworth.model.uncertainty.conformal import ConformalScores, unit
from homeworth.model.uncertainty.error_scale import ErrorScale, fit_error_scale
from homeworth.model.uncertainty.missing_facts import Imputer
from homeworth.model.uncertainty.novelty import NumberNovelty, PlaceNovelty

LARGE = {"fast": 1000, "full": 150_000}  # rows, from which three folds are enough


def fold_count(rows: int, effort: Effort) -> int:
    """More folds for small tables, where leaving a third out would make the model look worse than it is."""
    return 7 if effort == "simple" else 3 if rows > LARGE[effort] else 5


@dataclass(frozen=True)
class PhotoFeatures:
    """The pooled photo features of a lesson's rows."""

    features: Floats
    tuned_on: Mask

    def take(self, index: Ints | Mask) -> "PhotoFeatures":
        """The rows at these positions."""
        return PhotoFeatures(self.features[index], self.tuned_on[index])


@dataclass(frozen=True)
class OutOfFold:
    """Each row's estimate by members that did not see it, in z-scores."""

    table: Floats  # from the facts, or the median where there are none; without the index
    index: Floats
    spread: Floats  # that goes with `table`, photos included
    score: Floats  # the photos' opinion
    residual: Floats

    @property
    def opinion(self) -> PhotoScores:
        """No training photo is strange."""
        return PhotoScores(self.score, self.residual, np.zeros(len(self.score), bool))

    def forecast(self, predictor: Predictor, training: TrainingSet) -> Prediction:
        """The whole estimates, photos included."""
        out = Prediction.blank(len(training), 0)
        out.table, out.spread = self.table.copy(), self.spread.copy()
        bare = np.asarray(predictor.coder.blanks(training.inputs).all(axis=1))
        predictor.add_photos(training.inputs, bare, self.opinion, out)
        return out


def cross_fit(
    coder: FeatureEncoder, training: TrainingSet, pictures: PhotoFeatures | None, effort: Effort
) -> tuple[Predictor, OutOfFold, Hyperparameters]:
    """Tune, blend and calibrate on the lesson's folds."""
    stack, readout, recipe = fit_stack(coder, training, effort)
    table, timeless = readout.value - readout.index, replace(training, target=training.target - readout.index)
    photos, opinion = _photos(coder, timeless, pictures, table, effort, None)
    residuals = timeless.target - table - (photos.effect(opinion, table) if photos else 0)
    difficulty, spread = fit_error_scale(readout, residuals, training)
    out_of_fold = OutOfFold(table, readout.index, spread, opinion.score, opinion.residual)
    return _assemble(coder, training, stack, difficulty, photos, out_of_fold), out_of_fold, recipe


def refit(
    earlier: Predictor,
    recipe: Hyperparameters,
    training: TrainingSet,
    pictures: PhotoFeatures | None,
    known: OutOfFold,
    effort: Effort,
) -> tuple[Predictor, OutOfFold]:
    """Fit again on more rows, with the earlier settings. `known` has the earlier estimates of all of them.

    Those estimates are kept, but on the new index, which has seen the latest sales.
    """
    coder, inputs = earlier.coder, training.inputs
    stack, readout, _ = fit_stack(coder, training, effort, recipe)
    lasts = np.array([index.last for index in earlier.stack.hedonic.indexes])
    before = ~(inputs.years > lasts[inputs.market])
    moved = market_medians((known.index - readout.index)[before], inputs.market[before], len(coder.markets))
    known = replace(known, table=known.table + moved[inputs.market], index=readout.index)
    timeless = replace(training, target=training.target - known.index)
    photos = (
        _photos(coder, timeless, pictures, known.table, effort, earlier.photos)[0] if earlier.photos else None
    )
    known = replace(known, score=known.score + moved[inputs.market])
    return _assemble(coder, training, stack, earlier.difficulty, photos, known), known


def _photos(
    coder: FeatureEncoder,
    training: TrainingSet,
    pictures: PhotoFeatures | None,
    table: Floats,
    effort: Effort,
    earlier: PhotoMember | None,
) -> tuple[PhotoMember | None, PhotoScores]:
    if pictures is None:
        return None, PhotoScores.none(len(training))
    facts = None if coder.blanks(training.inputs).all() else table
    return fit_photo_member(pictures.features, pictures.tuned_on, training, facts, effort, earlier)


def _assemble(
    coder: FeatureEncoder,
    training: TrainingSet,
    stack: Stack,
    difficulty: ErrorScale,
    photos: PhotoMember | None,
    known: OutOfFold,
) -> Predictor:
    """Add the donors, the checks for odd rows, and a calibration for each kind of estimate."""
    timeless = replace(training, target=training.target - known.index)
    medians = market_medians(timeless.target, training.inputs.market, len(coder.markets))
    effect = photos.effect(known.opinion, known.table) if photos else 0
    plain = timeless.target - medians[training.inputs.market]
    by_photo = timeless.target - known.score if photos else plain
    shapes: list[ConformalScores] = []
    spreads = []
    for residuals in ((timeless.target - known.table - effect) / known.spread, by_photo, plain):
        judged = ~np.isnan(residuals)
        spreads.append(unit(residuals[judged]))
        shapes.append(
            ConformalScores.of(residuals[judged] / (spreads[-1] if shapes else 1), training.groups[judged])
        )
    spreads[FACTS] = float(np.median(known.spread))
    some = timeless.take(training.sample(50_000))
    return Predictor(
        coder,
        stack,
        difficulty,
        Imputer.learn(coder, timeless, stack.hedonic, known.score),
        NumberNovelty.learn(coder, some, stack.hedonic.basis.scales),
        PlaceNovelty.learn(coder, some, stack.neighbours),
        photos,
        medians,
        shapes,
        np.array(spreads),
        _unpictured(timeless.target - known.table, known) if photos else 0.0,
    )


def _unpictured(residuals: Floats, known: OutOfFold) -> float:
    """The added spread with which the estimates from facts alone cover, among the rows that have photos."""
    shown = np.flatnonzero(~np.isnan(known.score))[:20_000]
    added = np.linspace(0, 1.5, 76) * unit(residuals[shown])
    units = np.array([unit(residuals[shown] / np.hypot(known.spread[shown], each)) for each in added])
    return float(added[np.abs(units - 1).argmin()])
