"""What a model knows that holds in any market: no districts, no surfaces, no price level."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from homeworth.arrays import Floats, Ints, Mask
from homeworth.model.ensemble.cross_fitting import PhotoFeatures, cross_fit, fold_count
from homeworth.model.ensemble.predictor import Prediction, Predictor
from homeworth.model.features.encoding import BLANK, UNSEEN, Features
from homeworth.model.features.markets import Market
from homeworth.model.features.training_set import Effort, TrainingSet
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
        encoder = replace(self.predictor.encoder, markets=[market])
        return replace(self, predictor=replace(self.predictor, encoder=encoder))

    def run(self, rows: Rows, photos: ListingPhotos | None) -> Prediction:
        """The z-scores of rows, within their own market."""
        encoder, member = self.predictor.encoder, self.predictor.photos
        inputs = encoder.code(rows, np.zeros(len(rows), np.int64))
        if not encoder.markets[0].today:
            inputs.numbers[:, [encoder.numbers.index(name) for name in encoder.dates]] = np.nan
        photo_scores = member.predict(photos.features) if member and photos else PhotoScores.none(len(rows))
        return self.predictor.run(
            _unplaced(inputs), encoder.not_given(rows), np.full(len(rows), -1), photo_scores
        )


def _unplaced(inputs: Features) -> Features:
    return replace(inputs, place=inputs.place * np.nan, market=inputs.market * 0, years=inputs.years * np.nan)


def _shared(rows: Ints, items: Ints, market: Ints, count: int) -> Mask:
    """Which of `count` levels or terms occur in more than one market."""
    pairs = np.unique(items.astype(np.int64) * (market.max() + 1) + market[rows])
    return np.bincount(pairs // (market.max() + 1), minlength=count) > 1


def fit_portable(
    source: Predictor, photo_features: PhotoFeatures | None, effort: Effort, seed: int
) -> Portable:
    """Learn from the source's donors: a sample of each of its markets.

    `photo_features` has all its training rows. With three markets or more, each fold is whole markets, so
    the ranges are those of a new one.
    """
    encoder, sample = source.encoder, source.imputer
    inputs, markets = sample.pool, len(np.unique(sample.pool.market))
    blanks, codes, words = encoder.blanks(inputs), inputs.codes.copy(), []
    for column, levels, owner in zip(codes.T, encoder.levels.values(), encoder.code_owners, strict=True):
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
        _unplaced(replace(inputs, codes=codes, words=words)),
        sample.target,
        sample.groups,
        folds,
        seed,
        effort,
    )
    predictor = cross_fit(
        replace(encoder, markets=[NOWHERE]), training, photo_features and photo_features.take(sample.rows)
    )[0]

    # A fact that a whole market goes without has been learned as a blank, and need not be borrowed.
    optional = np.any(
        [blanks[inputs.market == number].all(axis=0) for number in np.unique(inputs.market)], axis=0
    )
    imputer = predictor.imputer
    imputer = replace(
        imputer,
        blank_share=np.maximum(imputer.blank_share, optional[None]),
        expected=[levels | True for levels in imputer.expected],
    )
    return Portable(replace(predictor, imputer=imputer), np.quantile(training.target, [0.25, 0.5, 0.75]))
