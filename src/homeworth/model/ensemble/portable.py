"""What a model knows that holds in any market: no districts, no surfaces, no price level."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from homeworth.arrays import Floats, Ints, Mask
from homeworth.model.ensemble.cross_fitting import PhotoFeatures, cross_fit, fold_count
from homeworth.model.ensemble.predictor import Prediction, Predictor
from homeworth.model.ensemble.stack import Effort
from homeworth.model.features.encoding import BLANK, UNSEEN, Features
from homeworth.model.features.markets import Market
from homeworth.model.features.training_set import TrainingSet
from homeworth.model.members.photos import PhotoScores
from homeworth.photos.listings import ListingPhotos
from homeworth.study.folds import group_folds
from homeworth.tables.rows import Rows

NOWHERE = Market("", 0.0, 1.0, 0.0, 0.0, 0.0, 0.0)
FEW_LEVELS = 20  # in a single market, a category with more levels is taken to name local things


@dataclass(frozen=True)
class Portable:
    """A predictor of z-scores for one market, of which it needs only the centre and the radius."""

    predictor: Predictor
    quartiles: Floats  # of the z-scores that it learned from

    def moved_to(self, market: Market) -> "Portable":
        """For another market."""
        coder = replace(self.predictor.coder, markets=[market])
        return replace(self, predictor=replace(self.predictor, coder=coder))

    def run(self, rows: Rows, photos: ListingPhotos | None) -> Prediction:
        """The z-scores of rows, within their own market."""
        coder, member = self.predictor.coder, self.predictor.photos
        inputs = coder.code(rows, np.zeros(len(rows), np.int64))
        if not coder.markets[0].today:
            inputs.numbers[:, [coder.numbers.index(name) for name in coder.dates]] = np.nan
        opinion = member.opinion(photos.features) if member and photos else PhotoScores.none(len(rows))
        return self.predictor.run(_unplaced(inputs), coder.not_given(rows), np.full(len(rows), -1), opinion)


def _unplaced(inputs: Features) -> Features:
    return replace(inputs, place=inputs.place * np.nan, market=inputs.market * 0, years=inputs.years * np.nan)


def _shared(rows: Ints, items: Ints, market: Ints, count: int) -> Mask:
    """Which of `count` levels or terms occur in more than one market."""
    pairs = np.unique(items.astype(np.int64) * (market.max() + 1) + market[rows])
    return np.bincount(pairs // (market.max() + 1), minlength=count) > 1


def fit_portable(source: Predictor, pictures: PhotoFeatures | None, effort: Effort, seed: int) -> Portable:
    """Learn from the source's donors: a sample of each of its markets. `pictures` has all its training rows.

    With three markets or more, each fold is whole markets, so the ranges are those of a new one.
    """
    coder, sample = source.coder, source.gaps
    inputs, markets = sample.pool, len(np.unique(sample.pool.market))
    blanks, codes, words = coder.blanks(inputs), inputs.codes.copy(), []
    for column, levels, owner in zip(codes.T, coder.levels.values(), coder.code_owners, strict=True):
        named = np.flatnonzero(column > BLANK)
        travels = np.full(len(levels) + 1, len(levels) <= FEW_LEVELS)
        if len(np.unique(inputs.market[named])) > 1:
            travels = _shared(named, column[named], inputs.market, len(levels) + 1)
        if not len(named) or travels[column[named]].mean() < 0.5:
            column[:], blanks[:, owner] = BLANK, True
        else:
            column[named[~travels[column[named]]]] = UNSEEN
    for used in inputs.words:
        rows, terms = used.nonzero()
        several = len(np.unique(inputs.market[rows])) > 1
        words.append(
            csr_array(used.multiply(_shared(rows, terms, inputs.market, used.shape[1]))) if several else used
        )
        words[-1].eliminate_zeros()
    folds = group_folds(
        inputs.market if markets > 2 else sample.groups, fold_count(len(inputs), effort), seed
    )
    training = TrainingSet(
        _unplaced(replace(inputs, codes=codes, words=words)), sample.target, sample.groups, folds, seed
    )
    predictor = cross_fit(
        replace(coder, markets=[NOWHERE]), training, pictures and pictures.take(sample.rows), effort
    )[0]

    # A fact that a whole market goes without has been learned as a blank, and need not be borrowed.
    optional = np.any(
        [blanks[inputs.market == number].all(axis=0) for number in np.unique(inputs.market)], axis=0
    )
    gaps = predictor.gaps
    gaps = replace(
        gaps,
        blank_share=np.maximum(gaps.blank_share, optional[None]),
        expected=[levels | True for levels in gaps.expected],
    )
    return Portable(replace(predictor, gaps=gaps), np.quantile(training.target, [0.25, 0.5, 0.75]))
