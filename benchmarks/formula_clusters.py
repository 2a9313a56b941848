"""How often 90% intervals hold the truth where rows come in clusters, or a large category is absorbed.

python benchmarks/formula_clusters.py [DRAWS]
"""

import sys

import numpy as np

from homeworth.formula.columns import Columns
from homeworth.formula.fitting import Clusters, Fitting, Settings
from homeworth.formula.terms import read_terms

TRUTH = {"size": 0.2, "licensed": 0.1}  # a fact of the listing, and a fact of its host

# name: the number of rows of each host, the spread of the hosts' shocks, and the rows to a street
CASES = {
    "40 hosts with 15 listings each": (lambda random: np.full(40, 15), 0.25, 0),
    "12 hosts with 15 listings each": (lambda random: np.full(12, 15), 0.25, 0),
    "100 hosts, a few with most listings": (lambda random: np.ceil(random.lognormal(0.7, 1.5, 100)), 0.25, 0),
    "300 homes, a tenth sold twice": (lambda random: 1 + (random.random(300) < 0.1), 0.15, 0),
    "600 homes, 3 to an absorbed street": (lambda random: np.ones(600), 0, 3),
}


def draw(random, sizes, shock, to_a_street):
    counts = sizes(random).astype(int)
    host = np.repeat(np.arange(len(counts)), counts)
    size = random.normal(size=len(counts))[host] + random.normal(size=len(host))
    licensed = random.permutation(np.arange(len(counts)) % 2)[host]
    lane = random.integers(0, len(host) // to_a_street if to_a_street else 1, len(host))
    noise = random.normal(0, shock, len(counts))[host] + 0.12 * random.standard_t(6, len(host))
    logs = 4 + 0.2 * size + 0.1 * licensed + random.normal(0, 0.3, len(host))[lane] + noise
    return {"size": size, "licensed": licensed, "lane": lane}, np.exp(logs), host


def main(draws):
    for name, case in CASES.items():
        written = read_terms("size + licensed" + " | lane" * bool(case[2]), [*TRUTH, "lane"], lambda _: False)
        for loss in ("absolute", "huber", "squared"):
            held = []
            for seed in range(draws):
                table, prices, host = draw(np.random.default_rng(seed), *case)
                columns = Columns.of(table, TRUTH, written.label_columns)
                fitting = Fitting.of_text(written, columns, prices, Settings(loss), {})
                fits = [fitting.summary(0.9, by).coefficients for by in (Clusters("host", host), None)]
                held.append([[fit[key].low <= TRUTH[key] <= fit[key].high for key in TRUTH] for fit in fits])
            clustered, alone = (" and ".join(f"{one:.0%}" for one in pair) for pair in np.mean(held, axis=0))
            print(f"{name}, {loss}: {clustered}; as independent rows {alone}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300)
