"""Which parcels the sales can speak for. A model of homes has a number for a college too, and it is wrong."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from homeworth.model.explain.statement import shown
from homeworth.model.roll.parcels import Layout
from homeworth.model.state import ModelState
from homeworth.tables.values.cells import convert
from homeworth.tables.values.spelling import level_key

FEWEST_SOLD = 5  # different parcels of a kind
WORST_MISS = 2.0  # the factor by which the model's blind estimates of a kind may typically be off
TOO_LARGE = {"area": 3, "lot": 10}  # times the largest that sold
WIDEST = 100  # an 80% range's high end over its low end, past which a value says nothing
WIDEST_UNSIZED = 12  # the same for a building of unknown size
ODD = 1.5  # how far past nearly all sales a number is odd, as a factor on its distance from their median
CHECKED_FACTS, NEEDED_FACTS = 8, 4  # the most important numbers


@dataclass(frozen=True)
class Scope:
    """What the model's sales cover."""

    kinds: dict[str, tuple[int, float]]  # by `level_key`: the parcels sold, and the median miss as a factor
    vacant: tuple[int, float]  # the same for vacant land
    unmeasured: list[str]  # kinds, such as co-operative flats, that sell with no floor area on file
    largest: dict[str, float]  # of `lot` and `area`
    smallest_lot: float  # under which hardly a built lot lies
    usual: dict[str, tuple[float, float, float]]  # for the main numbers: a low one, the median and a high one
    needed: list[str]  # those of them that nearly every built sale has
    labels: dict[str, str]  # readable names of the main numbers, and of `lot` and `area`

    @staticmethod
    def learn(state: ModelState, layout: Layout, sold: pl.DataFrame) -> "Scope":
        """`sold` is the layout's view of the model's sales."""
        about, facts, importance = state.sales.about, state.sales.facts, state.engine.importance
        sold = sold.with_columns(about["group"], miss=(about["estimate"] / about["price"]).log().abs())
        record = pl.col("group").n_unique(), pl.col("miss").median().fill_null(0).exp()
        by_kind = (
            sold.group_by(key=convert(sold["kind"], level_key, pl.String)[0]).agg(*record).drop_nulls("key")
        )
        numbers = [
            name for name in facts.columns if state.schema.facts[name] == "number" and facts[name].count()
        ]
        numbers = sorted(numbers, key=lambda name: -importance.get(name, 0))[:CHECKED_FACTS]
        unmeasured = (
            sold.filter(~pl.col("vacant"))
            .group_by("kind")
            .agg(share=pl.col("area").is_null().mean())
            .filter(pl.col("share") > 0.5)
        )
        sizes = {role: name for role, name in (("lot", layout.lot), ("area", layout.area)) if name}
        return Scope(
            {key: (count, miss) for key, count, miss in by_kind.iter_rows()},
            sold.filter("vacant").select(*record).row(0),
            unmeasured["kind"].drop_nulls().to_list(),
            {role: sold.select(pl.col(role).quantile(0.999, "higher")).item() or np.inf for role in sizes},
            sold.select(pl.col("lot").filter(pl.col("area") > 0).quantile(0.01)).item() or 0,
            {
                name: tuple(np.nanquantile(facts[name].to_numpy(), [0.002, 0.5, 0.998], method="nearest"))
                for name in numbers
            },
            [name for name in numbers[:NEEDED_FACTS] if name in layout.usual],
            {name: state.schema.label(name) for name in numbers}
            | {role: state.schema.label(name) for role, name in sizes.items()},
        )

    def _measured(self) -> pl.Expr:
        """The parcels that ought to have a floor area."""
        return ~pl.col("vacant") & ~pl.col("kind").is_in(self.unmeasured).fill_null(False)

    def refusals(self, parcels: pl.DataFrame) -> pl.DataFrame:
        """For each parcel that gets no value, a short `reason` and a `sentence`. Null for the others.

        Besides the layout's view, `parcels` has `name`, which is the kind as the table spells it, and `span`,
        which is the high end of the 80% range over the low end.
        """
        names = parcels.select("kind", "name").drop_nulls().unique("kind").rows() if self.kinds else []
        said = {
            kind: _too_little(repr(name[:60]), *self.kinds.get(level_key(kind), (0, 1)))
            for kind, name in names
        }
        by_kind = pl.col("kind").replace_strict(said, default=None, return_dtype=pl.String)
        no_land = _too_little("vacant land", *self.vacant)
        unsized = pl.col("area").is_null() & ~pl.col("vacant")
        widest = pl.when(unsized).then(WIDEST_UNSIZED).otherwise(WIDEST)
        sentences = {
            "a kind that the sales do not cover": by_kind,
            "no facts of a building": pl.when("bare", self._measured()).then(
                pl.lit("It has no floor area, and is not known to be vacant land.")
            ),
            "land, which the sales do not cover": pl.when("vacant").then(pl.lit(no_land, pl.String)),
            "land of unknown or tiny size": pl.when("vacant", self.smallest_lot > 0).then(
                pl.when(pl.col("lot").is_null())
                .then(pl.lit("It is vacant land of unknown size."))
                .when(pl.col("lot") < self.smallest_lot / ODD)
                .then(pl.lit("It is vacant land, and far smaller than the lots that have been built on."))
            ),
            "far larger than any sale": pl.coalesce(
                pl.lit(None, pl.String),
                *(
                    pl.when(pl.col(role) > TOO_LARGE[role] * largest).then(
                        pl.lit(
                            f"{self.labels[role]} is over {TOO_LARGE[role]} times that of the largest sales."
                        )
                    )
                    for role, largest in self.largest.items()
                ),
            ),
            "too uncertain": pl.when(pl.col("span").fill_nan(0) > widest).then(
                pl.format("The model's range for it spans more than a factor of {}.", widest)
            ),
        }
        return parcels.with_columns(
            reason=pl.coalesce(
                pl.when(text.is_not_null()).then(pl.lit(why)) for why, text in sentences.items()
            ),
            sentence=pl.coalesce(sentences.values()),
        ).select("reason", "sentence")

    def oddities(self, facts: pl.DataFrame, parcels: pl.DataFrame) -> pl.Series:
        """For each parcel, a sentence on its most important fact that is missing or unlike the sales'."""
        said: list[str | None] = [None] * parcels.height
        built = parcels.select(self._measured()).to_series().to_numpy()
        for name, (low, median, high) in reversed(self.usual.items()):
            values = facts[name].to_numpy()
            margin = 0.25 * (high - low)
            least = min(median + ODD * (low - median), low - margin)
            least = max(least, low / ODD**2) if low > 0 else least
            most = max(median + ODD * (high - median), high + margin)
            for row in np.flatnonzero(built & ((values < least) | (values > most))).tolist():
                said[row] = (
                    f"{self.labels[name]} is {shown(values[row])}, where nearly all sales have "
                    f"{shown(low)} to {shown(high)}."
                )
            for row in np.flatnonzero(built & np.isnan(values) & (name in self.needed)).tolist():
                said[row] = f"{self.labels[name]} is missing."
        if "area" in self.largest:
            for row in np.flatnonzero(built & parcels["area"].is_null().to_numpy()).tolist():
                said[row] = f"{self.labels['area']} is missing."
        return pl.Series("odd", said, pl.String)


def _too_little(what: str, count: int, miss: float) -> str | None:
    if count < FEWEST_SOLD:
        sales = f"only {count} sold parcel{'s' * (count > 1)}" if count else "no sale"
        return f"The model learned from {sales} of {what}, and needs {FEWEST_SOLD}."
    if miss > WORST_MISS:
        return f"The model's estimates of {what} typically miss by a factor of {miss:.1f}."
    return None
