import pytest

from homeworth.tables.values.near_levels import NearLevels

LEVELS = [
    *("Bakersfield, CA", "Santa Ana, CA", "Santa Anna, TX", "Springfield, IL", "Springfield, MA"),
    *("Centre (Lyon)", "Northfield", "District 11", "Excellent +", "98033", "East Haven", "West Hollywood"),
    *("Franklin Field North", "Building Class A"),
]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Bakersfield", "Bakersfield, CA"),
        ("BAKERSFIELD CA", "Bakersfield, CA"),
        ("Bakersfeld", "Bakersfield, CA"),
        ("centre", "Centre (Lyon)"),
        ("Northfield, MN", "Northfield"),
        ("Santa Ana", "Santa Ana, CA"),
    ],
)
def test_one_clear_match_is_taken(typed, meant):
    assert NearLevels(LEVELS).match(typed) == meant


@pytest.mark.parametrize(
    "typed",
    [
        *("Bakersfield, TX", "Springfield", "Santa Anma", "Santa", "Southfield", "District 12"),
        *("Excellent -", "98034", "West Haven", "East Hollywood", "Budapest", "", ","),
        *("Franklin Field South", "Building Class B"),
    ],
)
def test_another_place_or_a_choice_of_two_is_not_guessed(typed):
    assert NearLevels(LEVELS).match(typed) is None
