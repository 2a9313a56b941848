"""Columns that are plainly about people, which are neither learned from nor stored.

This is a first sieve, by header and by look. What it misses must still earn a place in the model file.
"""

import re
from collections import Counter

from homeworth.tables.places.parcels import names_parcels
from homeworth.tables.places.parts import hints, holds_streets
from homeworth.tables.values.cells import read_flag
from homeworth.tables.values.profiles import Profile
from homeworth.tables.values.scrub import EMAIL
from homeworth.tables.values.spelling import fold, header_words

NAME, CONTACT, ADDRESS = "people's names", "contact details", "addresses that are not the property's"
BIRTH = "dates of birth"

_COMMON = """
    james john robert michael william david richard joseph thomas charles christopher daniel matthew anthony
    mark paul steven andrew kenneth kevin brian george edward jason jeffrey ryan jacob gary eric stephen
    scott peter frank jack henry sam alex ben tom chris mike bob dave mary patricia jennifer linda elizabeth
    barbara susan jessica sarah karen nancy lisa betty margaret sandra ashley kimberly emily donna michelle
    carol amanda melissa deborah stephanie rebecca laura sharon amy angela helen anna anne emma olivia
    sophie alice jane julia kate rachel hannah grace maria jose juan carlos luis antonio manuel francisco
    javier miguel pedro pablo jorge ana carmen isabel lucia marta rosa joao paulo rui jean pierre michel
    philippe alain nicolas marie nathalie isabelle sylvie catherine camille hans klaus wolfgang jurgen
    stefan andreas ursula monika petra sabine giuseppe giovanni marco luca francesca giulia jan piet lars
    erik anders johan karl eva ingrid piotr katarzyna ivan sergey olga elena mohammed muhammad ahmed ali
    omar fatima mehmet ayse raj rahul amit priya sunil anil wei li ming yuki hiroshi
"""
_GIVEN_NAMES = frozenset(_COMMON.split())
_PHONE = r"^(?:\+\d[\d ().-]{7,}|\(?\d{2,5}\)?[ .-]+\d{3,5}[ .-]\d{3,4}|0\d(?:[ .]\d\d){4}|0\d{3,4} \d{6})$"
_BIRTH = re.compile(r"\b(?:birth\w*|dob|born|naissance|nascimento|nacimiento|geburt\w*)\b")
# Beside a word for a person, these make the column a fact about that person.
_ABOUT_A_PERSON = re.compile(
    r"\b(?:type|kind|status|occupied|occupancy|is|has|response|neighbou?rhood|verifications?|category|class)\b"
)


def personal(profile: Profile) -> str:
    """What is personal about a column, or an empty string."""
    if not profile.given or profile.share(lambda cell: read_flag(cell) is not None) >= 0.9:
        return ""
    if _BIRTH.search(header_words(profile.header)):
        return BIRTH
    if profile.dated:
        return ""
    short = profile.word_counts < 9
    named = profile.says("contact") and profile.share(r"@|(?:\d\W{0,2}){6}") >= 0.3
    if named or (profile.share(EMAIL) >= 0.3 and short) or _holds_phones(profile):
        return CONTACT
    if holds_streets(profile) or (hints(profile.header, "number") and profile.distinct > 12):
        return ADDRESS
    if profile.numeric >= 0.5 or profile.share(r"[^\W\d]") < 0.5:
        return ""
    if profile.says("person") and not _ABOUT_A_PERSON.search(header_words(profile.header)):
        roles = profile.share(
            r"(?i)\bowner$|^(?:agent|agency|dealer|builder|private|company|individual|bank)$"
        )
        if roles < 0.5 and not profile.says("id") and (short or profile.says("host")):
            return NAME
    return NAME if _holds_names(profile) else ""


def _holds_phones(profile: Profile) -> bool:
    """Parcel numbers and amounts in groups of digits look like them, and are told by their headers."""
    if profile.money or profile.says("id") or names_parcels(profile.header):
        return False
    return profile.share(_PHONE) >= 0.5 and profile.share(r"^\d{1,3}([ .]\d{3})+$") < 0.5


def _holds_names(profile: Profile) -> bool:
    """Two or three words with capitals, and either known given names or a header that says `name`."""
    if profile.uniqueness < 0.05:  # schools and districts bear people's names too, and many homes share each
        return False
    names = [re.findall(r"[^\W\d_]{2,}", fold(cell)) for cell in profile.cells if _looks_like_a_name(cell)]
    if len(names) < 0.7 * len(profile.cells) or not names:
        return False
    known = sum(
        bool(_GIVEN_NAMES & set(words)) and not {"san", "santa", "sao", "saint", "st"} & set(words)
        for words in names
    )
    if known >= max(0.3 * len(names), 2):
        return True
    # Titles repeat their nouns (`Vodka`, `Studio`) more than names repeat theirs.
    words = Counter(word for words in names for word in words)
    varied = max(words.values(), default=0) <= max(0.1 * len(names), 2)
    full = sum(len(words) > 1 for words in names) >= 0.9 * len(profile.cells)
    return profile.says("name") and varied and full


def _looks_like_a_name(cell: str) -> bool:
    words = re.sub(r"[,.&'-]", " ", cell).split()
    return 1 <= len(words) <= 4 and all(word.isalpha() and not word[0].islower() for word in words)
