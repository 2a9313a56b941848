"""Choosing the few terms that explain most of a log price, by forward selection."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, diags_array, hstack

from homeworth.arrays import Floats
from homeworth.formula.columns import Columns, Labels
from homeworth.formula.language import Key, quoted
from homeworth.numerics.robust import winsorised

MOST_TERMS = 8
MOST_LEVELS = 1000  # of one category; twice as many in all
MOST_LISTED = 50  # a category with more levels is absorbed
MOST_DECLINED = 0.03  # the share of new rows that one term may leave without a price
LEAST_GAIN = 0.015  # of the error's standard deviation
COST = 2.0  # in degrees of freedom, of one coefficient; above 1, since it was picked from many
PLAINER = 0.1  # the share of a term's gain by which a form of it has to beat the one before


class Candidate(NamedTuple):
    text: str  # as --terms spells it
    column: str
    design: csc_array


def as_terms(chosen: Sequence[Candidate]) -> str:
    """The text for --terms."""
    listed = " + ".join(one.text for one in chosen if one.design.shape[1] <= MOST_LISTED) or "1"
    absorbed = " + ".join(one.text[2:-1] for one in chosen if one.design.shape[1] > MOST_LISTED)
    return f"{listed} | {absorbed}" if absorbed else listed


def candidates(columns: Columns, dates: Sequence[str]) -> list[Candidate]:
    """The forms that each column may take, the plainest first. `dates` are the numbers that are dates."""
    found = []
    for name, values in columns.numbers.items():
        known, word = values[np.isfinite(values)], quoted(name)
        if len(known) < (1 - MOST_DECLINED) * len(values) or not np.ptp(known):
            continue
        forms = {word: [values]}
        if len(np.unique(known)) > 2 and name not in dates:
            with np.errstate(all="ignore"):
                if known.min() > 0:  # a size enters as its log, unless the rows say otherwise
                    log = {f"log({word})": [np.log(values)]}
                    low, high = np.quantile(known, [0.05, 0.95])
                    forms = log | forms if high > 1.5 * low and len(np.unique(known)) > 30 else forms | log
                elif known.min() == 0:
                    forms |= {f"log({word} + 1)": [np.log1p(values)], f"I({word} > 0)": [np.sign(values)]}
            if np.ptp(known) < 10 * known.std():  # a long tail would bend a parabola to itself
                forms[f"{word} + {word}^2"] = [values, (values - known.mean()) ** 2]
        found += [Candidate(text, name, _standardised(parts)) for text, parts in forms.items()]
    keys = [
        *map(Key, columns.labels),
        *(Key(name, period) for name in dates for period in ("year", "quarter")),
    ]
    grouped = sorted(((key, columns.grouped([key])) for key in keys), key=lambda pair: len(pair[1].levels))
    room = 2 * MOST_LEVELS
    for key, labels in grouped:
        counts = np.bincount(labels.codes[labels.codes >= 0])
        unpriced = ((labels.codes < 0).sum() + (counts == 1).sum()) / columns.height  # by Good and Turing
        if 1 < (size := int((counts > 0).sum())) <= min(MOST_LEVELS, room) and unpriced <= MOST_DECLINED:
            found.append(Candidate(f"C({key})", key.column, _indicators(labels)))
            room -= size
    return found


def _standardised(parts: list[Floats]) -> csc_array:
    """A blank stands at the mean."""
    values = np.column_stack(parts)
    values = values - np.nanmean(values, axis=0)
    return csc_array(np.nan_to_num(values / np.maximum(np.nanstd(values, axis=0), 1e-150)))


def _indicators(labels: Labels) -> csc_array:
    rows = np.flatnonzero(labels.codes >= 0)
    codes = np.unique(labels.codes[rows], return_inverse=True)[1]
    return csc_array((np.ones(len(rows)), (rows, codes)), shape=(len(labels.codes), codes.max() + 1))


def select(offered: list[Candidate], target: Floats, weight: Floats) -> list[Candidate]:
    """The terms in the order of their worth. A second pass sees wild prices drawn in to the first fit."""
    design = hstack([np.ones((len(target), 1)), *(one.design for one in offered)], format="csc")
    ends = np.cumsum([1, *(one.design.shape[1] for one in offered)])
    spans = [np.arange(start, end) for start, end in pairwise(ends)]
    weight = weight / weight.mean()
    products = (design.T @ (diags_array(weight) @ design)).toarray()
    rows = weight.sum() ** 2 / (weight @ weight)
    for _ in range(2):
        pull = design.T @ (weight * target)
        gram = np.block([[products, pull[:, None]], [pull, weight @ target**2]])
        chosen = _forward(gram, spans, [one.column for one in offered], rows)
        used = np.concatenate([[0], *(spans[at] for at in chosen)])
        fitted = design[:, used] @ np.linalg.lstsq(products[np.ix_(used, used)], pull[used])[0]
        target = winsorised(target, 2.5, fitted)
    return [offered[at] for at in chosen]


def _forward(gram: Floats, spans: list[np.ndarray], columns: list[str], rows: float) -> list[int]:
    """`gram` has the constant first and the target last. Terms are judged by generalised cross-validation."""
    sizes, spent, chosen = np.sqrt(np.diag(gram)), 1, list[int]()
    gram = gram / sizes / sizes[:, None]
    gram -= np.outer(gram[0], gram[0])

    def whitened(at: int) -> Floats:
        strengths, turned = np.linalg.eigh(gram[np.ix_(spans[at], spans[at])])
        return turned[:, strengths > 1e-8] / np.sqrt(strengths[strengths > 1e-8])

    def error(left: float, count: int) -> float:
        return np.sqrt(max(left, 1e-14)) / (1 - COST * count / rows) if COST * count < rows else np.inf

    while len(chosen) < MOST_TERMS:
        now, best = error(gram[-1, -1], spent), dict[str, tuple[float, int]]()
        for at, column in enumerate(columns):
            if column not in (columns[one] for one in chosen):
                told = gram[-1, spans[at]] @ whitened(at)
                gain = 1 - error(gram[-1, -1] - told @ told, spent + len(told)) / now
                if gain > max(best.get(column, (0.0,))[0] * (1 + PLAINER), LEAST_GAIN):
                    best[column] = gain, at
        if not best:
            break
        chosen.append(max(best.values())[1])
        taken = gram[:, spans[chosen[-1]]] @ whitened(chosen[-1])
        gram, spent = gram - taken @ taken.T, spent + taken.shape[1]
    return chosen
