"""Time a formula's fit under absolute loss beside statsmodels and scikit-learn, and measure its memory.

    python benchmarks/formula_speed.py [--rows 100000] [--limit 60] [--million]

Each fit runs in a fresh process, after its imports, so that homeworth's time includes starting JAX and
compiling. A peer that is still running after `--limit` seconds is stopped.
"""

import argparse
import multiprocessing
import resource
import time

import numpy as np

COEFFICIENTS = 20
NAMES = [f"x{number}" for number in range(1, COEFFICIENTS)]
FORMULA = "price ~ base + " + " + ".join(f"rate_{name} * {name}" for name in NAMES)


def draw(rows, kind):
    """`prices` has columns of many sizes and noise that grows with the price. `tidy` is the textbook case."""
    random = np.random.default_rng(0)
    if kind == "tidy":
        columns = random.normal(size=(len(NAMES), rows))
        return columns, 100 + random.normal(size=len(NAMES)) @ columns + random.laplace(size=rows)
    columns = random.lognormal(0, 0.5, (len(NAMES), rows))
    columns *= 10 ** random.uniform(0, 2, (len(NAMES), 1))
    worth = 20_000 + (20_000 / columns.mean(axis=1)) @ columns
    return columns, worth * np.exp(0.1 * random.standard_t(4, rows))


def with_homeworth(columns, prices):
    import polars as pl

    import homeworth.formula.fitting  # noqa: F401
    from homeworth.api.formulas.fit import fit_formula

    frame = pl.DataFrame({**dict(zip(NAMES, columns, strict=True)), "price": prices})

    def fit():
        fitted = fit_formula(frame, FORMULA, loss="absolute")
        assert fitted.converged
        return np.array(list(fitted.solution.values()))

    return fit


def with_statsmodels(columns, prices):
    from statsmodels.api import QuantReg, add_constant

    return lambda: QuantReg(prices, add_constant(columns.T)).fit(q=0.5).params


def with_scikit_learn(columns, prices):
    from sklearn.linear_model import QuantileRegressor

    def fit():
        model = QuantileRegressor(alpha=0, solver="highs-ipm").fit(columns.T, prices)
        return np.r_[model.intercept_, model.coef_]

    return fit


def measure(prepare, rows, kind, pipe):
    columns, prices = draw(rows, kind)
    fit = prepare(columns, prices)
    pipe.send("ready")
    began = time.perf_counter()
    values = fit()
    seconds = time.perf_counter() - began
    loss = np.abs(prices - values[0] - values[1:] @ columns).mean()
    pipe.send((seconds, loss, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20))


def run(prepare, rows, kind, limit):
    """Seconds, mean absolute error and peak GiB, or None past the limit."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=measure, args=(prepare, rows, kind, theirs))
    process.start()
    theirs.close()
    ours.recv()
    result = ours.recv() if ours.poll(limit) else None
    process.kill()
    process.join()
    name = prepare.__name__.removeprefix("with_")
    figures = "{:7.2f} s  loss {:.10g}  peak {:.2f} GiB".format(*result) if result else f"over {limit:g} s"
    print(f"{kind:7}{rows:>10,} rows  {name:13}{figures}", flush=True)
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--limit", type=float, default=60, help="seconds that one fit may take")
    parser.add_argument("--million", action="store_true", help="fit a million rows, with homeworth alone")
    options = parser.parse_args()
    if options.million:
        run(with_homeworth, 1_000_000, "prices", options.limit)
        return
    for kind in ("prices", "tidy"):
        ours = run(with_homeworth, options.rows, kind, options.limit)
        peers = [
            run(peer, options.rows, kind, options.limit) for peer in (with_statsmodels, with_scikit_learn)
        ]
        faster = min(peer[0] if peer else options.limit for peer in peers)
        if ours:
            print(f"{'' if any(peers) else 'over '}{faster / ours[0]:.1f} times faster than the faster peer")


if __name__ == "__main__":
    main()
