"""Which ids the comparables may show."""

import re

import polars as pl

from homeworth.tables.places.layout import Places
from homeworth.tables.places.parcels import names_parcels
from homeworth.tables.roles.assignment import is_counter
from homeworth.tables.survey import Survey, role_profiles
from homeworth.tables.values.headers import says, says_only
from homeworth.tables.values.profiles import Profile
from homeworth.tables.values.spelling import header_words

_RESALES = 10
_THINGS = (
    r"\b(?:listing|property|prop|home|house|asset|object|unit|lot|building|image|photo|product|item|ad|advert|"
    r"offer|sale|transaction|deed|mutation|record|row|unique)s?(?=\b|id\b)"
)


def _names_the_home(profile: Profile) -> bool:
    header = profile.header
    if says(header, "person", "contact"):
        return False
    of_a_thing = re.search(_THINGS, header_words(header)) is not None
    return of_a_thing or names_parcels(header) or says_only(header, "id") or is_counter(profile)


def _stay_with_the_home(about: pl.DataFrame) -> bool:
    """Whether ids come again when their place is sold again. A buyer's or a seller's would not."""
    spot = pl.coalesce("address", pl.concat_str("lat", "lon", separator=" "))
    resold = about.group_by(spot).agg(pl.col("id", "date").drop_nulls().n_unique()).drop_nulls()
    resold = resold.filter(pl.col("date") > 1)
    return resold.height >= _RESALES and (resold["id"] == 1).sum() > resold.height / 2


def shows_ids(surveys: list[Survey], places: Places, about: pl.DataFrame) -> bool:
    """Whether the ids are plainly of parcels, listings or rows. Any others might be people's tax numbers."""
    ids = role_profiles(surveys, "id")
    mapped = bool(places.numbering.block) and not places.parts.keys() & {"block", "parcel"}
    return mapped or all(map(_names_the_home, ids)) or _stay_with_the_home(about)
