"""Fine-tuning of a transformer's last blocks on prices.

A ridge regression on the frozen features gives the price layer its start, so that the first steps do not
wreck the blocks. Some groups are set aside to pick the best epoch, and it is kept only if it beats the
untuned network by more than chance: the best of several epochs nearly always looks a little better.
"""

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.typing import NDArray

from homeworth import devices, progress
from homeworth.arrays import Floats, Ints, Mask
from homeworth.errors import HomeworthError
from homeworth.photos.features.cache import RECIPE
from homeworth.photos.features.framing import content_digest
from homeworth.photos.networks import vit
from homeworth.photos.networks.jax_encoder import JaxEncoder, load_transformer
from homeworth.photos.settings import Encoding, PhotoSettings
from homeworth.photos.tuning.store import FrozenTokens, load_state, run_folder, save_state
from homeworth.photos.views import parse_views
from homeworth.study.folds import group_weights, sample_groups

BATCH = 16
CHECK_SHARE = 0.2
SEEN_PATCHES = 0.5  # each step sees a random share of a photo's patches: an augmentation, at half the cost
FEWEST_GROUPS = 20
CLEAR_GAIN = 2  # standard errors


@dataclass(frozen=True)
class Plan:
    """How much to tune."""

    blocks: int = 2
    epochs: int = 4
    rate: float = 3e-4
    seed: int = 0


@dataclass(frozen=True)
class Examples:
    """Photos with the log prices of their listings."""

    photos: Sequence[Path]
    targets: Floats
    groups: Ints


@dataclass(frozen=True)
class TunedBlocks:
    """`errors` has the mean absolute error on the groups set aside, before tuning and after each epoch."""

    weights: dict[str, NDArray[np.float32]]
    errors: list[float]
    epoch: int  # the one that is kept; 0, with no weights, if none clearly beat the untuned network


class _State(NamedTuple):
    learned: Any  # the blocks, and the price layer
    optimiser: Any
    best: list[vit.Weights]
    errors: NDArray[np.float64]
    epoch: int


def tune_blocks(settings: PhotoSettings, name: str, examples: Examples, plan: Plan) -> TunedBlocks:
    """Tune one transformer. Given the same inputs again, it goes on from the last epoch that ended."""
    if (count := len(np.unique(examples.groups))) < FEWEST_GROUPS:
        raise HomeworthError("photos.few_to_tune", count=count, needed=FEWEST_GROUPS)
    encoding = Encoding(settings)
    device = devices.gpu_for(len(examples.photos) * (1 + plan.epochs)) or devices.processor()
    encoder, view = JaxEncoder(encoding, name, device=device), parse_views(settings.views)[0]
    frozen = len(encoder.blocks) - plan.blocks
    if frozen < 0:
        raise HomeworthError("photos.few_blocks", encoder=name, blocks=len(encoder.blocks))
    start = load_transformer(settings, name).blocks[frozen : len(encoder.blocks)]
    digests = [content_digest(path) for path in examples.photos]
    inputs = (RECIPE, encoding.fingerprints[name], view, plan, digests, examples.targets.tolist())
    fingerprint = hashlib.sha256(repr((inputs, examples.groups.tolist())).encode()).hexdigest()
    with run_folder(fingerprint) as folder, jax.default_device(device):
        result = load_state(folder / "result.safetensors", (start, 0, 0))
        if result is None:
            tokens = FrozenTokens(folder, examples.photos, encoder, view, frozen)
            result = _Trainer(encoder, tokens, examples, plan).run(start, folder / "checkpoint.safetensors")
            save_state(folder / "result.safetensors", result)
            (folder / "checkpoint.safetensors").unlink(missing_ok=True)
            tokens.discard()
    best, errors, epoch = result
    weights = {
        f"{name}.{frozen + at}.{key}": np.ascontiguousarray(value)
        for at, block in enumerate(best)
        for key, value in block.items()
    }
    return TunedBlocks(weights if epoch else {}, errors.tolist(), int(epoch))


class _Trainer:
    def __init__(self, encoder: JaxEncoder, tokens: FrozenTokens, examples: Examples, plan: Plan) -> None:
        self.tokens, self.plan = tokens, plan
        self.targets = (examples.targets - np.median(examples.targets)).astype(np.float32)
        votes = group_weights(examples.groups)
        self.votes = (votes / votes.mean()).astype(np.float32)
        self.check: Mask = sample_groups(examples.groups, round(CHECK_SHARE * len(votes)), plan.seed)
        self.check_groups = np.unique(examples.groups[self.check], return_inverse=True)[1]
        self.steps = -(-int((~self.check).sum()) // BATCH)
        total = max(2, self.steps * plan.epochs)
        rate = optax.warmup_cosine_decay_schedule(0, plan.rate, max(1, total // 10), total)
        self.optimiser = optax.chain(optax.clip_by_global_norm(1), optax.adam(rate))
        self.features = jax.jit(functools.partial(_features, encoder))

    def run(self, start: list[vit.Weights], checkpoint: Path) -> tuple[list[vit.Weights], Floats, int]:
        """The best blocks, each epoch's error, and the epoch of those blocks."""
        features = self._all_features(start)
        centre, spread = features.mean(0, keepdims=True), features.std(0, keepdims=True) + 1e-6
        learned = (start, self._ridge((features - centre) / spread))
        untuned = self._misses(features)
        state = _State(learned, self.optimiser.init(learned), start, np.array([untuned.sum()]), 0)
        state = load_state(checkpoint, state) or state

        def loss(learned: Any, tokens: jax.Array, targets: jax.Array, votes: jax.Array) -> jax.Array:
            blocks, (slopes, level) = learned
            estimates = (self.features(blocks, tokens) - centre) / spread @ slopes + level
            return (votes * optax.huber_loss(estimates, targets, delta=0.3)).mean()

        @jax.jit
        def step(learned: Any, optimiser: Any, *batch: jax.Array) -> tuple[Any, Any]:
            changes, optimiser = self.optimiser.update(jax.grad(loss)(learned, *batch), optimiser)
            return optax.apply_updates(learned, changes), optimiser

        for epoch in range(len(state.errors) - 1, self.plan.epochs):
            random = np.random.default_rng([self.plan.seed, epoch])
            order = np.resize(random.permutation(np.flatnonzero(~self.check)), (self.steps, BATCH))
            learned, optimiser = state.learned, state.optimiser
            for number, photos in enumerate(order):
                progress.report(
                    "Tuning the encoder", epoch * self.steps + number, self.plan.epochs * self.steps
                )
                batch = _some_patches(self.tokens[photos], random), self.targets[photos], self.votes[photos]
                learned, optimiser = jax.block_until_ready(step(learned, optimiser, *batch))
            misses = self._misses(self._all_features(learned[0]))
            gains = untuned - misses
            clear = gains.sum() > CLEAR_GAIN * gains.std(ddof=1) * len(gains) ** 0.5
            if clear and misses.sum() < state.errors[state.epoch]:
                state = state._replace(best=learned[0], epoch=epoch + 1)
            errors = np.append(state.errors, misses.sum())
            state = state._replace(learned=learned, optimiser=optimiser, errors=errors)
            save_state(checkpoint, state)
        return state.best, state.errors, state.epoch

    def _all_features(self, blocks: list[vit.Weights]) -> NDArray[np.float32]:
        count = len(self.targets)
        batches = np.resize(np.arange(count), (-(-count // BATCH), BATCH))
        blocks = jax.device_put(blocks)
        features = [np.asarray(self.features(blocks, self.tokens[some])) for some in batches]
        return np.concatenate(features)[:count]

    def _ridge(self, features: Floats) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        from sklearn.linear_model import RidgeCV

        train = ~self.check
        ridge = RidgeCV(features.shape[1] * np.logspace(-2, 2, 9))
        ridge.fit(features[train], self.targets[train], self.votes[train])
        return ridge.coef_.astype(np.float32), np.array(ridge.intercept_, np.float32)

    def _misses(self, features: Floats) -> Floats:
        """What each group that is set aside adds to the mean absolute error.

        The regression is fitted afresh, since the model keeps the tuned features and not the price layer.
        """
        if not np.isfinite(features).all():
            raise HomeworthError("photos.diverged")
        scaled = (features - features.mean(0, keepdims=True)) / (features.std(0, keepdims=True) + 1e-6)
        slopes, level = self._ridge(scaled)
        misses = np.abs(scaled[self.check] @ slopes + level - self.targets[self.check])
        votes = self.votes[self.check]
        return np.bincount(self.check_groups, misses * votes / votes.sum())


def _features(encoder: JaxEncoder, blocks: list[vit.Weights], tokens: jax.Array) -> jax.Array:
    def cast(value: jax.Array) -> jax.Array:
        return jnp.astype(value, encoder.precision) if len(value) > 1 else value

    return encoder.features(tokens, jax.tree.map(cast, blocks), encoder.head)


def _some_patches(tokens: NDArray[np.float32], random: np.random.Generator) -> NDArray[np.float32]:
    """The first token, which may be the class token, and a random share of the others."""
    draws = random.random(tokens.shape[:2])
    draws[:, 0] = -1
    kept = draws.argsort(axis=1)[:, : 1 + max(1, round(SEEN_PATCHES * (tokens.shape[1] - 1)))]
    return np.take_along_axis(tokens, kept[:, :, None], axis=1)
