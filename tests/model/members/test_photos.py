import numpy as np
import pytest

from homeworth.model.features.training_set import TrainingSet
from homeworth.model.members.photos import fit_photo_member


class Rows:
    """Stands in for the facts, which this member does not read."""

    def take(self, index):
        return self


def fitted(one_off_noise):
    """Half of the goods belong to brands, whose photos are alike. The others are each one of a kind."""
    random = np.random.default_rng(0)
    brands, alone = random.normal(size=(20, 24)), np.arange(600) % 2 == 0
    features = np.where(alone[:, None], random.normal(size=(600, 24)), brands[random.integers(20, size=600)])
    features += 0.1 * random.normal(size=features.shape)
    target = random.normal(size=600) * np.where(alone, one_off_noise, 0.3)
    training = TrainingSet(Rows(), target, np.arange(600), random.integers(5, size=600), 0, "fast")
    member, scores = fit_photo_member(features, np.zeros(600, bool), training, np.zeros(600))
    return member, scores, np.vstack([brands[0], random.normal(size=24), np.full(24, np.nan)])


def test_an_unfamiliar_photo_widens_the_range_where_such_rows_were_priced_worse():
    member, scores, new = fitted(0.6)
    known, one_off, unpictured = member.predict(new).widening
    assert one_off > 1.3 * known and unpictured == 1
    assert scores.widening.mean() == pytest.approx(1, abs=0.02)


def test_otherwise_it_does_not_and_useless_photos_get_no_say():
    member, scores, new = fitted(0.3)
    assert member.predict(new).widening == pytest.approx(1, abs=0.05)
    assert np.abs(member.effect(scores, np.zeros(600))).mean() < 0.02
