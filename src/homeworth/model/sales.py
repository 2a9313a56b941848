"""The training rows as the model file keeps them, and the comparables among them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path

import numpy as np
import polars as pl

from homeworth.arrays import Floats, Ints
from homeworth.model.engine import Fitted, Query
from homeworth.model.features.markets import KM_A_DEGREE
from homeworth.model.features.scaling import Scaler
from homeworth.model.members.photos import directions

KEPT = ("file", "row", "id", "label", "price", "date", "lat", "lon", "market")
FEWEST_GROUPS, MOST_ITEMS = 10, 200  # for an item of a list to be kept
MOST_FACTS = 20  # on which comparables are matched


def _name_hash(name: str) -> str:
    return sha256(Path(name).as_posix().encode()).hexdigest()[:16]


def _shared(lists: pl.Series, groups: pl.Series) -> pl.Series:
    """Each list in lower case, without the items that few hosts or homes have."""
    lists = lists.list.eval(pl.element().str.to_lowercase())
    used = pl.DataFrame({"item": lists, "group": groups}).explode("item").drop_nulls()
    counts = used.group_by("item").agg(pl.n_unique("group")).filter(pl.col("group") >= FEWEST_GROUPS)
    kept = counts.sort("group", "item", descending=[True, False])["item"].head(MOST_ITEMS)
    return lists.list.filter(pl.element().is_in(kept.to_list())).list.unique().list.sort()


@dataclass(frozen=True)
class Sales:
    """`about` has the columns of KEPT, then `group`, `estimate` (out of fold) and `photos`.

    Free text is not kept, and a photo's file name only as a hash, since either may name a person or a street.
    """

    about: pl.DataFrame
    facts: pl.DataFrame
    features: Floats | None  # pooled photo features
    items: pl.DataFrame | None = None  # the facts that are lists, with only the items that many groups share

    @staticmethod
    def of(query: Query, kinds: Mapping[str, str], fitted: Fitted | None) -> "Sales":
        """From the training rows. Without a fit there are none."""
        query = query if fitted else query.take(np.arange(0))
        rows, photos = query.rows, query.photos
        names = [[_name_hash(name) for name in files] for files in photos.files] if photos else None
        about = rows.about.select(KEPT).with_columns(
            group=pl.Series(fitted.groups if fitted else [], dtype=pl.Int64),
            estimate=pl.Series(np.exp(fitted.out_of_fold.log) if fitted else [], dtype=pl.Float64),
            photos=pl.Series(names, dtype=pl.List(pl.String)) if names else pl.lit(None, pl.List(pl.String)),
        )
        facts = rows.facts.select(name for name, kind in kinds.items() if kind not in ("text", "list"))
        lists = [_shared(rows.facts[name], about["group"]) for name, kind in kinds.items() if kind == "list"]
        features = photos.features.astype(np.float16) if photos and fitted else None
        return Sales(about, facts, features, pl.DataFrame(lists) if lists else None)

    @cached_property
    def usual_photos(self) -> float:
        """The median number of photos of a training row. The mean of fewer looks unlike the mean of many."""
        return self.about.select(pl.col("photos").list.len().median()).item() or 0.0

    def photo_files(self, positions: Ints, folder: Path) -> list[list[Path]]:
        """The photos of some training rows, found in the folder that the model was fitted with."""
        files = {_name_hash(str(path.relative_to(folder))): path for path in folder.rglob("*")}
        inside = folder.resolve()
        return [
            [
                files[name]
                for name in names or ()
                if name in files and files[name].resolve().is_relative_to(inside)
            ]
            for names in self.about["photos"].gather(positions).to_list()
        ]

    @cached_property
    def _directions(self) -> tuple[Floats, Floats]:
        assert self.features is not None
        centre = np.asarray(np.nanmean(self.features[:5000], axis=0, dtype=np.float32))
        return centre, directions(self.features, centre)

    @cached_property
    def _scaled(self) -> Callable[[str], tuple[Scaler, Floats]]:
        """A numeric fact on its common scale, worked out once for a server's many statements."""

        @cache
        def scaled(name: str) -> tuple[Scaler, Floats]:
            values = self.facts[name].to_numpy()[:, None]
            scales = Scaler.learn(values[:: len(values) // 1000 + 1])
            return scales, scales(values)

        return scaled

    def __getstate__(self) -> dict[str, object]:
        return {"about": self.about, "facts": self.facts, "features": self.features, "items": self.items}

    def likeness(self, features: Floats) -> Floats:
        """From -1 to 1, how like each training row's photos these features are; NaN for a row with none."""
        centre, others = self._directions
        return others @ directions(features[None], centre)[0]

    def comparables(
        self,
        query: Query,
        importance: dict[str, float],
        log: float,
        market: str | None,
        twin: int,
        count: int,
    ) -> Ints:
        """The training rows most like a query of one row: in its facts, place, date, photos and worth.

        Rows of its own group are never among them, and no group is there twice while others remain.
        """
        about, rows = self.about, query.rows
        ranked = sorted(
            (name for name in self.facts.columns if rows.facts[name][0] is not None),
            key=lambda name: -importance.get(name, 0),
        )
        described = ranked or query.photos or rows.about["lat"].count()
        apart = 0.5 * np.nan_to_num(np.log(about["estimate" if described else "price"].to_numpy()) - log) ** 2
        for name in ranked[:MOST_FACTS]:
            column, own, weight = self.facts[name], rows.facts[name][0], importance.get(name, 0) + 0.01
            if column.dtype == pl.String:
                apart += 2 * weight**2 * column.ne_missing(own).to_numpy()
            else:
                scales, scaled = self._scaled(name)
                apart += weight**2 * np.nan_to_num((scaled - scales(np.array([[own]])))[:, 0] ** 2, nan=2)
        km = self.distances(rows.about["lat"][0], rows.about["lon"][0])
        if not np.isnan(km).all():
            apart += 0.08 * np.nan_to_num(np.log1p(km / (np.nanmedian(km) / 8 + 0.01)) ** 1.5, nan=4)
        if about["date"].count():
            days = about["date"].to_numpy()
            apart += 0.015 * np.nan_to_num(
                np.abs(days - (rows.about["date"][0] or np.nanmax(days))) / 365, nan=np.inf
            )
        if query.photos and query.photos.present[0] and self.features is not None:
            apart += (0.05 if ranked else 1) * (1 - np.nan_to_num(self.likeness(query.photos.features[0])))
        groups = about["group"].to_numpy()
        if twin >= 0:
            apart[groups == groups[twin]] = np.inf
        if market is not None:
            apart[about["market"].ne_missing(market).to_numpy()] = np.inf
        nearest = np.argpartition(apart, 500)[:500] if len(apart) > 500 else np.arange(len(apart))
        nearest = nearest[np.lexsort((nearest, apart[nearest]))]
        nearest = nearest[np.isfinite(apart[nearest])]
        repeated = np.ones(len(nearest), bool)
        repeated[np.unique(groups[nearest], return_index=True)[1]] = False
        return nearest[np.argsort(repeated, kind="stable")][:count]

    def distances(self, lat: float | None, lon: float | None) -> Floats:
        """The km from a place to each training row; NaN where either has none."""
        if lat is None or lon is None:
            return np.full(self.about.height, np.nan)
        east = ((self.about["lon"].to_numpy() - lon + 180) % 360 - 180) * np.cos(np.radians(lat))
        return KM_A_DEGREE * np.hypot(east, self.about["lat"].to_numpy() - lat)
