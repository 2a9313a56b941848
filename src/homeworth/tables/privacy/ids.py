"""Which ids the comparables may show."""

import re

from homeworth.tables.places.layout import Places
from homeworth.tables.places.parcels import names_parcels
from homeworth.tables.roles.assignment import is_counter
from homeworth.tables.survey import Survey
from homeworth.tables.values.headers import says, says_only
from homeworth.tables.values.profiles import Profile
from homeworth.tables.values.spelling import header_words

_THINGS = (
    r"\b(?:listing|property|prop|home|house|asset|object|unit|lot|building|image|photo|product|item|ad|advert|"
    r"offer|sale|transaction|deed|mutation|record|row|unique)s?(?=\b|id\b)"
)


def _names_the_home(profile: Profile) -> bool:
    header = profile.header
    if says(header, "person") or says(header, "contact"):
        return False
    of_a_thing = re.search(_THINGS, header_words(header)) is not None
    return of_a_thing or names_parcels(header) or says_only(header, "id") or is_counter(profile)


def shows_ids(surveys: list[Survey], places: Places) -> bool:
    """Whether the ids are plainly of parcels, listings or rows. Any others might be people's tax numbers."""
    ids = [survey.habits.profile(survey.roles["id"]) for survey in surveys if "id" in survey.roles]
    mapped = bool(places.numbering.block) and not places.parts.keys() & {"block", "parcel"}
    return mapped or all(map(_names_the_home, ids))
