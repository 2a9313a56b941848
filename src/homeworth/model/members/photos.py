"""Photos: one support vector regressor for the price, and one for what the table leaves unexplained."""

from dataclasses import dataclass, replace

import numpy as np

from homeworth import progress
from homeworth.arrays import Floats, Mask
from homeworth.model.features.training_set import TrainingSet, robust_std
from homeworth.model.members.weights import nonnegative_weights
from homeworth.model.svr import Svr, SvrSettings, cross_fit_svr, tune_svr

FEWEST_ROWS = 15
SHRINK = 30.0  # rows of evidence that photos do nothing, against a gain that is only luck
AVERAGED = 3  # settings of each regressor
GALLERY = 3000  # training photos against which a new one is judged familiar or strange


@dataclass(frozen=True)
class PhotoScores:
    """What each row's photos say, in z-scores. NaN for a row without one."""

    score: Floats
    residual: Floats
    strange: Mask

    @staticmethod
    def none(size: int) -> "PhotoScores":
        """For rows without photos."""
        return PhotoScores(np.full(size, np.nan), np.full(size, np.nan), np.zeros(size, bool))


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

    def predict(self, features: Floats) -> PhotoScores:
        """Judge pooled photo features."""
        score = self.price.predict(features)
        residual = self.residual.predict(features) if self.residual else score * 0
        zero = np.zeros(features.shape[1])
        parts = np.array_split(directions(features, zero), len(features) // 2000 + 1)
        likeness = np.concatenate([(part @ self.gallery.T.astype(np.float32)).max(axis=1) for part in parts])
        return PhotoScores(score, residual, likeness < self.familiar)

    def effect(self, photo_scores: PhotoScores, table: Floats) -> Floats:
        """What the photos add to the table's estimate."""
        return np.nan_to_num(_columns(photo_scores, table, self.line) @ self.mix) * ~photo_scores.strange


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

    def regress(target: Floats, before: Svr | None) -> tuple[Svr, Floats]:
        folds, weights, size = training.folds, training.weights, robust_std(target)
        settings = (
            [before.settings, *before.runners_up] if before else [SvrSettings(C=size, epsilon=0.1 * size)]
        )
        if not before and effort != "simple":
            fair = features[judged], target[judged], folds[judged]  # a tuned encoder flatters its own rows
            tuned = tune_svr(
                *fair, weights=weights[judged], fast=effort == "fast", seed=training.seed, average=AVERAGED
            )
            if judged.all():
                return tuned.model, tuned.out_of_fold
            settings = [tuned.settings, *tuned.model.runners_up]
        return cross_fit_svr(features, target, folds, settings, weights=weights, seed=training.seed)

    price, score = regress(training.target, earlier.price if earlier else None)
    residual, left, line, mix = None, score * 0, np.zeros(2), np.zeros(2)
    if table is not None:
        table = table[shown]
        residual, left = regress(training.target - table, earlier.residual if earlier else None)
        left = left - np.mean(left[judged])
        residual = replace(
            residual, intercept=residual.intercept - float(np.mean(residual.predict(features[:2000])))
        )
        line = np.linalg.lstsq(np.vander(table[judged], 2), score[judged])[0]
        columns = _columns(PhotoScores(score, left, judged), table, line)[judged]
        if earlier:
            mix = earlier.mix
        elif effort == "simple":
            mix = np.array([0.4, 0.1])
        else:
            mix = nonnegative_weights(
                columns, (training.target - table)[judged], training.weights[judged], SHRINK
            )
    photo_scores.score[shown], photo_scores.residual[shown] = (
        np.where(judged, score, np.nan),
        np.where(judged, left, np.nan),
    )

    some = training.sample(GALLERY)
    gallery, groups = directions(features[some], np.zeros(features.shape[1])), training.groups[some]
    nearest = np.where(groups[:, None] == groups[None], -1, gallery @ gallery.T).max(axis=1)
    familiar = float(min(np.quantile(nearest, 0.005), 1 - 1.5 * (1 - np.median(nearest))))
    return PhotoMember(price, residual, line, mix, gallery.astype(np.float16), familiar), photo_scores
