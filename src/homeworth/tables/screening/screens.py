"""Which rows are not to be learned from, and why."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from homeworth.arrays import Mask
from homeworth.tables import options as why
from homeworth.tables.screening import dates, deals, prices, repeats
from homeworth.tables.screening.evidence import Evidence, MarketRows, where

_SCREENS = {
    why.TOTAL: prices.totals,
    why.RENT: prices.rents,
    why.UNDATED: dates.undated,
    why.STRAY_DATE: dates.strays,
    why.NOT_MARKET: deals.not_market,
    why.TOKEN: prices.tokens,
    why.REPEAT: repeats.repeats,
    why.PACKAGE: repeats.packages,
    why.PLACEHOLDER: prices.placeholders,
    why.UNBUILT: dates.unbuilt,
}


def screen(market: MarketRows, keep: Sequence[str]) -> dict[str, Mask]:
    """For each reason, the priced rows that it sets aside. A row falls to the first that fits it."""
    live = np.ones(market.rows.height, bool)
    found = {}
    for reason, test in _SCREENS.items():
        if reason not in keep and live.sum() > 1:
            mask = np.zeros(len(live), bool)
            mask[live] = test(Evidence(market, live))
            live &= ~mask
            found[reason] = mask
    if why.REPEAT in found and why.PACKAGE in found and found[why.PACKAGE].any():
        # The second cellar of a package looks like a repeat of the first.
        rows = market.rows.select("date", "price", package=pl.Series(found[why.PACKAGE]))
        lots = found[why.REPEAT] & where(rows, pl.col("package").any().over("date", "price"))
        found[why.REPEAT] &= ~lots
        found[why.PACKAGE] |= lots
    return found
