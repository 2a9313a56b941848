"""Time and memory of tuning and fitting the SVR on simulated features, beside scikit-learn's on fewer rows.

python benchmarks/svr_scale.py [--rows 117000] [--width 896] [--peer-rows 8000]
"""

import argparse
import resource
import sys
import time

import numpy as np
from sklearn.svm import SVR

from homeworth.model.svr import fit_svr, tune_svr

TEST_ROWS = 2000


def simulate(rows: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Features that mix 40 hidden qualities, and log prices that bend with three of them."""
    random = np.random.default_rng(0)
    hidden = random.standard_normal((rows, 40), np.float32) / np.sqrt(np.arange(1, 41, dtype=np.float32))
    features = hidden @ (random.standard_normal((40, width), np.float32) / 2)
    for block in np.array_split(features, 50):
        block[:] = np.tanh(block) + 0.3 * random.standard_normal(block.shape, np.float32)
    worth = 0.3 * hidden[:, 0] + 0.4 * np.sin(3 * hidden[:, 1]) + 0.3 * np.abs(hidden[:, 2])
    return features, 5 + worth + 0.3 * random.standard_normal(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=117_000)
    parser.add_argument("--width", type=int, default=896)
    parser.add_argument("--peer-rows", type=int, default=8000)
    given = parser.parse_args()
    features, target = simulate(given.rows + TEST_ROWS, given.width)
    new, truth = features[:TEST_ROWS], target[:TEST_ROWS]
    features, target = features[TEST_ROWS:], target[TEST_ROWS:]

    def show(name: str, rows: int, seconds: float, estimates: np.ndarray) -> None:
        error = np.abs(estimates - truth).mean()
        print(f"{name:<32}{rows:>9,} rows{seconds:>8.1f} s   error on new rows {error:.4f}", flush=True)

    show("median", given.rows, 0, np.median(target))
    start = time.perf_counter()
    tuned = tune_svr(features, target, np.arange(given.rows) % 5)
    show("tune, five folds and final fit", given.rows, time.perf_counter() - start, tuned.model.predict(new))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"peak memory {peak / 1e9:.2f} GB, of which the features are {features.nbytes / 1e9:.2f} GB")

    features, target, settings = features[: given.peer_rows], target[: given.peer_rows], tuned.settings
    start = time.perf_counter()
    model = fit_svr(features, target, settings)
    show("one fit", len(target), time.perf_counter() - start, model.predict(new))
    peer = SVR(C=settings.C, epsilon=settings.epsilon, gamma=settings.gamma, cache_size=1000)
    start = time.perf_counter()
    peer.fit((features - model.centre) * model.gain, target)
    seconds = time.perf_counter() - start
    show(
        "one fit of scikit-learn's SVR", len(target), seconds, peer.predict((new - model.centre) * model.gain)
    )


if __name__ == "__main__":
    main()
