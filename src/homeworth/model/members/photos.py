"""Photos: one support vector regressor for the price, and one for what the table leaves unexplained."""

from dataclasses import dataclass, replace

import numpy as np

from homeworth import progress
from homeworth.arrays import ByRow, Floats, Ints, Mask
from homeworth.model.features.training_set import TrainingSet
from homeworth.model.svr import Svr, SvrGrid, SvrSettings, cross_fit_svr, tune_svr
from homeworth.model.svr.machine import blocks
from homeworth.numerics.regression import nonnegative_mix, regress
from homeworth.numerics.robust import robust_std

FEWEST_ROWS = 15
SHRINK = 30.0  # rows of evidence that photos do nothing, against a gain that is only luck
WIDENING_SHRINK = 200.0  # likewise, that the error does not depend on how familiar the photos are
TUBES = (0.05, 0.15)  # epsilons, in spreads of the target: both good, since the best settings are averaged
AVERAGED = 3  # settings of each regressor
NO_WIDENING = np.array([[0.0, 1.0], [1.0, 1.0]])
GALLERY = 3000  # training photos against which a new one is judged familiar or strange


@dataclass(frozen=True)
class PhotoScores(ByRow):
    """What each row's photos say, in z-scores. NaN for a row without one."""

    score: Floats
    residual: Floats
    strange: Mask
    widening: Floats  # the factor on the spread, for how unfamiliar the photos are

    @staticmethod
    def none(size: int) -> "PhotoScores":
        """For rows without photos."""
        return PhotoScores(np.full(size, np.nan), np.full(size, np.nan), np.zeros(size, bool), np.ones(size))


def directions(features: Floats, centre: Floats) -> Floats:
    """Unit vectors from the centre, whose products say how alike two photos are."""
    away = (features - centre[None]).astype(np.float32)
    return away / (np.linalg.norm(away, axis=1, keepdims=True) + 1e-9)


@dataclass(frozen=True)
class PhotoMember:
    """A photo's effect is a non-negative mix of the two regressors, so that useless photos get no say."""

    price: Svr
    residual: Svr | None
    line: Floats  # the photo score to expect of a home with a given table estimate: slope, intercept
    mix: Floats
    gallery: Floats
    familiar: float  # nearly every training photo is at least this like one of another group
    # Where nothing like a row's photos was learned from, as with a new brand, its error is larger.
    widening: Floats  # two likenesses, and the factors on the spread there

    def predict(self, features: Floats) -> PhotoScores:
        """Judge pooled photo features."""
        score = self.price.predict(features)
        residual = self.residual.predict(features) if self.residual else score * 0
        likeness = _nearest(features, self.gallery)
        widening = np.nan_to_num(np.interp(likeness, *self.widening), nan=1)
        return PhotoScores(score, residual, likeness < self.familiar, widening)

    def effect(self, photo_scores: PhotoScores, table: Floats) -> Floats:
        """What the photos add to the table's estimate."""
        return np.nan_to_num(_columns(photo_scores, table, self.line) @ self.mix) * ~photo_scores.strange


def _nearest(features: Floats, gallery: Floats, apart: tuple[Ints, Ints] | None = None) -> Floats:
    """Each row's likeness to the nearest in the gallery, of those with another number in `apart`."""
    likeness, known = np.empty(len(features), np.float32), gallery.T.astype(np.float32)
    for block in blocks(len(features)):
        products = directions(features[block], np.zeros(features.shape[1])) @ known
        if apart:
            products[apart[0][block, None] == apart[1][None]] = -1
        likeness[block] = products.max(axis=1)
    return likeness


def _learn_widening(likeness: Floats, residuals: Floats, weights: Floats) -> Floats:
    """A falling line of residual size on likeness to the training photos, its slope shrunk toward 0."""
    ends = np.quantile(likeness, [0.02, 0.98])
    middle = np.average(likeness.clip(*ends), weights=weights)
    away = likeness.clip(*ends) - middle
    sizes = np.minimum(np.abs(residuals), 3 * robust_std(residuals))
    sizes = sizes / (np.average(sizes, weights=weights) + 1e-12)
    slope = (weights * away) @ sizes / (weights @ away**2 + WIDENING_SHRINK * away.var() + 1e-12)
    return np.array([ends, np.clip(1 + min(slope, 0) * (ends - middle), 0.6, 1.6)])


def _columns(photo_scores: PhotoScores, table: Floats, line: Floats) -> Floats:
    return np.column_stack([photo_scores.residual, photo_scores.score - np.polyval(line, table)])


def fit_photo_member(
    features: Floats,
    tuned_on: Mask,
    training: TrainingSet,
    table: Floats | None,
    earlier: PhotoMember | None = None,
) -> tuple[PhotoMember | None, PhotoScores]:
    """Return the member, if enough rows have a photo, and its out-of-fold scores.

    The training target is without the price index. `table` has the out-of-fold estimates from the facts.
    Rows that a fine-tuned encoder saw teach the regressors, but have no out-of-fold scores.
    With an `earlier` member, its settings and mix are kept.
    """
    effort = training.effort
    photo_scores, shown = PhotoScores.none(len(training)), ~np.isnan(features[:, 0])
    judged = ~tuned_on[shown]
    if judged.sum() < FEWEST_ROWS or len(np.unique(training.folds[shown][judged])) < 2:
        return None, photo_scores
    progress.report("Learning from the photos")
    training, features = training.take(shown), features[shown]

    def learn(target: Floats, before: Svr | None) -> tuple[Svr, Floats]:
        folds, weights, size = training.folds, training.weights, robust_std(target)
        settings = (
            [before.settings, *before.runners_up] if before else [SvrSettings(C=size, epsilon=0.1 * size)]
        )
        if not before and effort != "simple":
            fair = features[judged], target[judged], folds[judged]  # a tuned encoder flatters its own rows
            grid = SvrGrid(epsilon=tuple(tube * size for tube in TUBES))
            tuned = tune_svr(
                *fair,
                grid=grid,
                weights=weights[judged],
                fast=effort == "fast",
                seed=training.seed,
                average=AVERAGED,
            )
            if judged.all():
                return tuned.model, tuned.out_of_fold
            settings = [tuned.settings, *tuned.model.runners_up]
        return cross_fit_svr(features, target, folds, settings, weights=weights, seed=training.seed)

    price, score = learn(training.target, earlier.price if earlier else None)
    residual, left, line, mix = None, score * 0, np.zeros(2), np.zeros(2)
    if table is not None:
        table = table[shown]
        residual, left = learn(training.target - table, earlier.residual if earlier else None)
        left = left - np.mean(left[judged])
        residual = replace(
            residual, intercept=residual.intercept - float(np.mean(residual.predict(features[:2000])))
        )
        line = regress(np.vander(table[judged], 2), score[judged]).coefficients
        columns = _columns(PhotoScores(score, left, judged, np.ones(len(score))), table, line)[judged]
        if earlier:
            mix = earlier.mix
        elif effort == "simple":
            mix = np.array([0.4, 0.1])
        else:
            mix = nonnegative_mix(
                columns, (training.target - table)[judged], training.weights[judged], SHRINK
            )
    photo_scores.score[shown] = np.where(judged, score, np.nan)
    photo_scores.residual[shown] = np.where(judged, left, np.nan)

    some = training.sample(GALLERY)
    gallery, groups = directions(features[some], np.zeros(features.shape[1])), training.groups[some]
    nearest = _nearest(features[some], gallery, (groups, groups))
    familiar = float(min(np.quantile(nearest, 0.005), 1 - 1.5 * (1 - np.median(nearest))))
    member = PhotoMember(price, residual, line, mix, gallery.astype(np.float16), familiar, NO_WIDENING)
    if earlier or table is None:
        return replace(member, widening=(earlier or member).widening), photo_scores
    likeness = _nearest(features, gallery, (training.folds, training.folds[some]))
    missed = (training.target - table)[judged] - columns @ mix
    member = replace(member, widening=_learn_widening(likeness[judged], missed, training.weights[judged]))
    widening = np.ones(len(shown))
    widening[shown] = np.interp(likeness, *member.widening)
    return member, replace(photo_scores, widening=widening)
