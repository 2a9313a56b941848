import json
import pickle
import zipfile
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest

import homeworth
from homeworth.arrays import Floats
from homeworth.model.ensemble.stack import MEMBERS

pytestmark = pytest.mark.slow


@dataclass(frozen=True)
class Parity:
    """A member that knows what the others cannot learn: whether the lot's size is odd."""

    premiums: Floats

    @staticmethod
    def odd(readout):
        return readout.inputs.numbers[:, readout.encoder.numbers.index("lot")].astype(int) % 2

    @classmethod
    def learn(cls, training, readout, rows):
        left = training.target - readout.formula.index - readout.formula.value
        odd = cls.odd(readout)[rows]
        return cls(np.bincount(odd, left[rows]) / np.bincount(odd))

    @classmethod
    def cross_fit(cls, training, readout):
        estimates = np.empty(len(training))
        for others, own in training.splits():
            estimates[own] = cls.learn(training, readout, others).predict(readout).estimates["parity"][own]
        return cls.learn(training, readout, slice(None)), readout.add({"parity": estimates}, {})

    def refit(self, training, readout):
        return self.learn(training, readout, slice(None)), readout

    def predict(self, readout):
        return readout.add({"parity": readout.formula.value + self.premiums[self.odd(readout)]}, {})


def test_a_new_member_takes_a_class_and_a_line_and_is_blended_stored_and_read_again(
    town, new_town, logs, monkeypatch, tmp_path
):
    monkeypatch.setitem(MEMBERS, "parity", Parity)
    dearer = pl.col("price") * (0.2 * (pl.col("lot") % 2)).exp()
    model = homeworth.fit(town.sales.head(1100).with_columns(dearer.round()), fast=True)
    assert model.state.engine.predictor.stack.blend["parity"] > 0.6
    homes = new_town.sales.head(300)
    found, odd = logs(model, homes), homes["lot"].to_numpy() % 2 == 1
    over = found - np.log(new_town.worth[:300])
    assert over[odd].mean() - over[~odd].mean() > 0.13

    model.save(path := tmp_path / "model.homeworth")
    assert (logs(homeworth.load(path), homes) == found).all()
    with zipfile.ZipFile(path) as archive:
        stored = "".join(json.dumps(json.loads(archive.read(n))) for n in archive.namelist() if ".json" in n)
    assert '"kind": "parity"' in stored
    assert "Parity" not in stored


def test_the_members_run_in_their_listed_order_and_their_weights_add_up_to_one(town_model):
    stack = town_model.state.engine.predictor.stack
    kinds = [type(member) for member in stack.members]
    assert kinds == [kind for kind in MEMBERS.values() if kind in kinds]
    assert len(kinds) > 2
    assert sum(stack.blend.values()) == pytest.approx(1)
    assert min(stack.blend.values()) >= 0


@pytest.mark.parametrize("name", ["town", "register"])
def test_a_model_that_has_been_used_can_be_pickled_for_a_worker(name, request):
    model, sales = request.getfixturevalue(f"{name}_model"), request.getfixturevalue(name).sales
    tables = [sales.head(30), sales.select("area", "district").head(30)]
    expected = [model.predict(table) for table in tables]
    sent = homeworth.Model(pickle.loads(pickle.dumps(model.state)))
    assert all(sent.predict(table).equals(own) for table, own in zip(tables, expected, strict=True))
