"""The assessors' hybrid model, in which a price is its land plus its building.

    price = time * place * (rate * lot ** taper * place ** steepness + area * quality + extras)

The building's worth grows in step with its floor area. So the land is what prices would come to with no
floor area at all, and `taper` is how much of a larger lot's size shows in its price.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.optimize import least_squares

from homeworth.arrays import ByRow, Floats
from homeworth.numerics.regression import regress
from homeworth.numerics.terms import learn_term

MOST_FACTS, MOST_KNOTS, MOST_LEVELS = 12, 1, 6
EXTRA = 0.05  # the share of zeros from which a number, such as parking spaces, adds an amount of its own
NOISE = 0.1  # a log price's typical miss, beyond which it counts less

# For the log of the rate, the taper and the steepness: a guess, its uncertainty, and the bounds.
_GUESS, _DOUBT = np.array([np.log(0.3), 0.7, 0.0]), np.array([0.7, 0.5, 0.3])
_LEAST, _MOST = np.array([np.log(0.03), 0.1, 0.0]), np.array([np.log(2.0), 1.0, 1.5])


@dataclass(frozen=True)
class BuiltSales(ByRow):
    """Built sales as numbers. Lots, areas and extras are over their typical size, in logs for the lot."""

    lot: Floats
    area: Floats
    quality: Floats  # its first column is constant
    extras: Floats

    @staticmethod
    def of(lot: Floats, area: Floats, facts: pl.DataFrame) -> "BuiltSales":
        """`facts` are the building's other facts, the most important first."""
        quality, extras = [np.empty((len(area), 0))], [np.empty((len(area), 0))]
        for column in facts.get_columns()[:MOST_FACTS]:
            if (amounts := _extra(column)) is None:
                quality.append(learn_term(column, MOST_KNOTS, MOST_LEVELS).columns(column))
            else:
                extras.append(amounts[:, None])
        # More rooms and a finer finish come with a larger house. Only what is left of them is quality.
        trend = np.column_stack([np.ones(len(area)), np.log(area)])
        own = [regress(trend, column).residuals for column in np.hstack(quality).T]
        return BuiltSales(lot, area, np.column_stack([trend[:, 0], *own]), np.hstack(extras))


def _extra(column: pl.Series) -> Floats | None:
    """A number that is often zero, over its usual size where it is not. None for any other column."""
    if column.dtype == pl.String or not column.count():
        return None
    values = column.fill_null(column.median()).to_numpy()
    values = values.clip(*np.quantile(values, [0.005, 0.995]))
    return (
        values / values[values > 0].mean()
        if values.min() == 0 and EXTRA <= np.mean(values == 0) < 1
        else None
    )


@dataclass(frozen=True)
class Hybrid:
    """The coefficients. Amounts are over the typical price, and before time and place multiply them."""

    coefficients: Floats  # of the land, of the quality, and of the extras

    @property
    def taper(self) -> float:
        """A lot twice as large is worth 2 ** taper times as much."""
        return float(self.coefficients[1])

    def land(self, lot: Floats, place: Floats) -> Floats:
        """The land's part."""
        rate, taper, steepness = self.coefficients[:3]
        return np.exp(rate + taper * lot + steepness * place)

    def total(self, sales: BuiltSales, place: Floats) -> Floats:
        """Land and building."""
        return self.land(sales.lot, place) + sum(self._building(sales))

    def _building(self, sales: BuiltSales) -> tuple[Floats, Floats]:
        quality, extras = np.split(self.coefficients[3:], [sales.quality.shape[1]])
        return sales.area * np.exp((sales.quality @ quality).clip(-9, 9)), sales.extras @ extras

    @staticmethod
    def fit(sales: BuiltSales, place: Floats, logs: Floats, start: "Hybrid | None") -> "Hybrid":
        """Fit log prices from which time and place have been taken, by robust least squares."""
        qualities, extras = sales.quality.shape[1], sales.extras.shape[1]
        guess = np.concatenate([_GUESS, np.zeros(qualities), np.full(extras, 0.01)])
        pull = NOISE / np.concatenate([_DOUBT, [2.0], np.full(qualities - 1 + extras, 0.3)])
        least = np.concatenate([_LEAST, np.full(qualities, -np.inf), np.zeros(extras)])
        most = np.concatenate([_MOST, np.full(qualities + extras, np.inf)])

        along = (place - place.mean()) / max(float(np.linalg.norm(place - place.mean())), 1e-9)

        def apart(values: Floats) -> Floats:
            """Smoothing understates place. The steepness must not make up for that."""
            return values - np.multiply.outer(along, along @ values)

        def residuals(coefficients: Floats) -> Floats:
            misses = apart(np.log(Hybrid(coefficients).total(sales, place)) - logs)
            return np.concatenate([misses, pull * (coefficients - guess)])

        def slopes(coefficients: Floats) -> Floats:
            model = Hybrid(coefficients)
            land, (floors, added) = model.land(sales.lot, place), model._building(sales)
            parts = [land, land * sales.lot, land * place, floors[:, None] * sales.quality, sales.extras]
            return np.vstack(
                [apart(np.column_stack(parts) / (land + floors + added)[:, None]), np.diag(pull)]
            )

        first = start.coefficients if start else (guess + 0.01).clip(least, most)
        found = least_squares(
            residuals, first, slopes, (least, most), loss="soft_l1", f_scale=NOISE, ftol=1e-6, max_nfev=40
        )
        return Hybrid(found.x)
