"""Judging a price against an estimate that did not see it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from homeworth.arrays import Floats, Mask
from homeworth.model.engine import INTERPLAY, LEADING, Statements
from homeworth.money import money

LEVEL = 0.9
SLIP_ODDS = 100  # honest prices for each one with a digit too many or too few


@dataclass(frozen=True)
class Verdict:
    """What one price is, beside its estimate."""

    word: str  # under, fair, over or check
    gap: float  # price / estimate - 1
    sentence: str


def looks_mistaken(price: Floats, estimate: Floats, low: Floats, high: Floats, level: float) -> Mask:
    """Whether a slip of one digit explains a price better than the estimate's own error does.

    With normal errors in log price, that is so beyond a factor of 3.2 for a sure estimate, and further out
    for an unsure one. Token transfers lie far beyond it.
    """
    from scipy.special import ndtri

    deviation = np.log(high / low) / (2 * ndtri((1 + level) / 2))
    limit = np.exp(np.log(10) / 2 + deviation**2 * np.log10(SLIP_ODDS))
    return (price < np.minimum(estimate / limit, low)) | (price > np.maximum(estimate * limit, high))


def judge(price: Floats, estimate: Floats, low: Floats, high: Floats, level: float) -> pl.DataFrame:
    """`gap`, `verdict` and `gap_score` for each row; null without a price or an estimate.

    The score is the gap in units of the row's own range: -1 at its low end and 1 at its high end, in logs.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        reach = np.where(price < estimate, np.log(estimate / low), np.log(high / estimate))
        score = np.log(price / estimate) / np.maximum(reach, 1e-9)
    mistaken = looks_mistaken(price, estimate, low, high, level)
    words = np.select(
        [np.isnan(price + estimate), mistaken, price < low, price > high],
        ["", "check", "under", "over"],
        "fair",
    )
    columns = {
        "gap": (price / estimate - 1).round(6),
        "verdict": pl.Series(words, dtype=pl.String).replace("", None),
        "gap_score": np.where(np.isfinite(score), score, np.nan).round(4),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def verdict(price: float, estimate: float, low: float, high: float, level: float = LEVEL) -> Verdict:
    """The verdict on one price. `low` and `high` are the estimate's range at `level`."""
    amounts = np.array([[price], [estimate], [low], [high]], float)
    gap, word, _ = judge(amounts[0], amounts[1], amounts[2], amounts[3], level).row(0)
    if word == "check":
        return Verdict(word, gap, doubt(price, estimate, low, high))
    side = {"under": "below", "fair": "inside", "over": "above"}[word]
    away = f"{abs(gap):.0%} {'under' if gap < 0 else 'over'}" if abs(gap) >= 0.005 else "at"
    return Verdict(word, gap, f"The price is {away} the estimate, {side} the {100 * level:g}% range.")


def doubt(price: float, estimate: float, low: float, high: float) -> str:
    """Why a price looks like a mistake."""
    if price <= 0:
        return "The price is not above zero: a token transfer or a placeholder?"
    times = max(price / estimate, estimate / price)
    power = max(round(np.log10(times)), 1)
    fits = low <= price * 10.0 ** (power if price < estimate else -power) <= high
    if price > estimate:
        guess = (
            "a digit too many"
            if fits and power == 1
            else "another unit, a placeholder or several sold together"
        )
        return f"The price is {times:,.0f} times the estimate: {guess}?"
    slips = {1: "a missing digit", 3: "typed in thousands"} if fits else {}
    guess = slips.get(power, "a token transfer, a part share or a slip")
    return f"The estimate is {times:,.0f} times the price: {guess}?"


def reasons(statements: Statements, sides: Floats, estimates: Floats, currency: str) -> list[str]:
    """For each row, the lines that do most to raise (1) or to lower (-1) its estimate; else the largest."""
    amounts = statements.amounts
    shown = np.abs(amounts) > 0.005 * estimates[:, None]
    shown &= np.array([item.name != INTERPLAY for item in statements.items], bool)
    telling = shown & (sides[:, None] * amounts > 0)
    shown = np.where(telling.any(axis=1, keepdims=True), telling, shown)
    order = np.argsort(-np.abs(amounts) * shown, axis=1, kind="stable")[:, :LEADING]
    leading = np.take_along_axis(amounts * shown, order, axis=1)
    return [
        "; ".join(
            f"{statements.label(row, at)} ({money(amount, currency, estimate, signed=True)})"
            for at, amount in zip(lines, own, strict=True)
            if amount
        )
        for row, (lines, own, estimate) in enumerate(
            zip(order.tolist(), leading.tolist(), estimates.tolist(), strict=True)
        )
    ]
