"""Which columns hold which part of the property's address. A person's mailing address is none of them."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from homeworth.tables.places.address import Style
from homeworth.tables.places.lines import read_address
from homeworth.tables.places.parcels import names_parcels
from homeworth.tables.places.streets import DIRECTIONS, is_type, names_a_street
from homeworth.tables.values.headers import words_of
from homeworth.tables.values.kinds import is_postcode
from homeworth.tables.values.profiles import Profile
from homeworth.tables.values.spelling import fold, header_words

Parts = dict[str, str]  # part: header

# The parts that `inspect` shows with the role `address`, and what it says of each. The other parts
# (`district`, `town` and `postcode`) stay ordinary facts.
DESCRIBED = {
    "line": "the property's street or address",
    "number": "the house number",
    "letter": "the letter after the house number",
    "unit": "the flat or unit",
    "before": "the street's type or direction, before its name",
    "type": "the street's type",
    "after": "the street's direction, after its name",
    "code": "a code for the street",
    "building": "the building's name",
    "block": "the block of the cadastre",
    "lot": "the lot within its block",
    "parcel": "the parcel's number",
}

_NO = r"(?:no|nbr|nr|num|number|numero|nummer|#)"
_STREET = (
    r"street|str?|road|voie|rue|calle|rua|via|strasse|straat\w*|gata|gatu\w*|vej\w*|ulica|улица|logradouro"
)
_HINTS = {
    "address": r"\w*addr(?:ess)?|\w*adress?e?|situs|endereco|direccion|domicilio|indirizzo|"
    r"anschrift|osoite|адрес|.*(?:住所|地址|所在地|門牌|주소).*",
    "street": rf"{_STREET}|streetname|.*도로명",
    "number": rf"(?:house|street|str?|door|civic|addr\w*|start|situs|site|loc\w*|haus|huis|hus|prop\w*)"
    rf" ?{_NO}|{_NO} (?:de )?(?:voie|rue|domu)|paon|^numero$|civico|^дом$|adresse numero",
    "letter": rf"b / t / q|(?:house|{_NO}|adresse) (?:letter|suffixe?|fraction)|huisletter|toevoeging",
    "unit": rf"saon|(?:apartment|apt|unit|flat|suite)(?: ?{_NO})?$|address (?:line )?2|complemento",
    "building": r"(?:building|bldg|condo\w*|project|complex|development|tower) ?(?:name|project)|"
    r"^(?:building|xiaoqu|condo|condominium|condominio|complex|project|society|edificio|"
    r"residence)$|.*(?:小区|小區|楼盘|建物名|マンション名|단지명|아파트).*",
    "block": rf"^(?:tax |map )?(?:block|blk|section|quadra|manzana|flur)(?: {_NO})?$",
    "lot": rf"^(?:tax )?(?:lot|lote|flurstuck)(?: {_NO})?$|no plan",
    "town": r"city|town|municipality|borough|boro|suburb|commune|ville|cidade|ciudad|municipio|comune|"
    r"ort|stadt|gemeente|\w*plaats|kommune?|miasto|город|.*(?:市区町村|城市|시군구).*",
    "bare number": rf"^(?:{_NO}|n|block|blk)$",  # in Singapore a block is a building on its street
    "direction": r"\w*dir(?:ection\w*)?|pre\w*|post\w*|suf\w*|quad\w*",
    "district": r"district|neighbou?rhood|nbhd|quartier|barrio|bairro|stadtteil|bezirk|wijk|buurt|район",
    "property": r"property|prop|situs|site|location|loc|parcel|physical|premises?|full",
    "mailing": r"mail\w*|billing|correspondence|forwarding|own|owner(?:addr|city|zip)\w*|office|agency",
}
_POST_BOX = r"(?i)\bp\.? ?o\.? box"
_PARCEL_NUMBER = r"^(?=(?:\D*\d){4})[\w ./+,-]{4,40}$"
_HOUSE_NUMBER = r"(?i)^(?:\d{1,6}(?:[.,]00?)?|\d{1,3}[., ]\d{3})(?:[-/ ]\d{1,5})?(?:[- ]?[a-z])?$"


@lru_cache(maxsize=65_536)
def hints(header: str, *parts: str) -> bool:
    """Whether a header has a word for any of these parts of an address."""
    patterns = [rf"(?<!\S)(?:{_HINTS[part]})\d?(?!\S)" for part in parts]
    return any(re.search(one, words(header)) for one in patterns for words in (header_words, words_of))


def is_mailing(profile: Profile) -> bool:
    """Whether the header gives the column to a person or a firm, and not to the property."""
    return hints(profile.header, "mailing") or (
        profile.says("person") and not hints(profile.header, "property")
    )


def _varied(profile: Profile) -> bool:
    return profile.distinct > 12 or (profile.uniqueness > 0.5 and profile.distinct > 2)


def holds_streets(profile: Profile) -> bool:
    """Whether a column's values are streets, with or without house numbers."""
    if not profile.given or profile.word_counts > 14 or profile.share(r"[^\W\d]{2}") < 0.6:
        return False
    if profile.share(r"@|://") > 0.3 or profile.dated:
        return False
    named = hints(profile.header, "address", "street")
    typed = profile.share(
        lambda cell: names_a_street(fold(cell)) or re.search(r"丁目|[路街道로길].*\d", cell)
    )
    numbered = profile.share(r"\d")
    if typed >= (0.3 if named else 0.5) and (named or not profile.says("text")):
        # A phrase may have a road in it too, and a kind of parking a place.
        short = profile.share(lambda cell: len((read_address(cell, Style()).street or "").split()) <= 4)
        names = profile.distinct > 30 and profile.share(r"\b[a-z]{3}.* [a-z]{3}") < 0.5
        return named or (_varied(profile) and short >= 0.8 and (numbered > 0.5 or names))
    if named and numbered < 0.5:
        # Without numbers or types, a column called `address` holds districts.
        return hints(profile.header, "street") and _varied(profile) and not hints(profile.header, "town")
    if numbered < 0.5 or profile.says("text") or profile.money or not (named or profile.uniqueness > 0.3):
        return False
    read = [read_address(cell, Style()) for cell in profile.cells]
    share = profile.weigh(one.street and one.number for one in read)
    if named:
        return share >= 0.4
    # Under any other header: many names, each with several numbers.
    streets = {one.street for one in read if one.street and one.number and len(one.street) > 5}
    numbers = {one.number for one in read}
    return (
        share >= 0.8
        and 12 < len(streets) < 0.9 * len(read)
        and len(numbers) > 30
        and profile.numeric < 0.5
        and profile.word_counts < 5
    )


def _line(candidates: list[Profile]) -> Profile:
    """Of several columns of streets, the property's.

    Owners live anywhere and have post boxes, so a column of theirs has more streets for its length.
    """

    def rank(profile: Profile) -> tuple[bool, bool, bool, bool, float]:
        read = [read_address(cell, Style()) for cell in profile.cells]
        return (
            profile.given > profile.rows / 2,
            profile.share(f"{_POST_BOX}|^c/o |postfach") < 0.005,
            hints(profile.header, "property"),
            profile.weigh(one.number for one in read) > 0.5,
            -len({one.street for one in read}) / len(read),
        )

    return candidates[0] if len(candidates) == 1 else max(candidates, key=rank)


def mailing_columns(profiles: Sequence[Profile], line: str | None) -> list[str]:
    """The columns of any address but the property's: its street, and the town and postcode beside it."""
    found, following = list[str](), False
    for profile in profiles:
        header = profile.header
        locality = (
            hints(header, "town") or profile.says("postcode") or "state" in header_words(header).split()
        )
        part = locality or hints(header, "address", "street", "number", "unit")
        if header != line and is_mailing(profile) and part:
            following = not locality and not hints(header, "property")
            found.append(header)
        elif line and header != line and hints(header, "address") and profile.share(_POST_BOX) >= 0.005:
            following = True
            found.append(header)
        elif following and locality and not hints(header, "property"):
            # Unless it is the table's only one, which may as well be the property's.
            alike = [one for one in profiles if one.says("postcode") == profile.says("postcode")]
            if sum(hints(one.header, "town") or one.says("postcode") for one in alike) > 1:
                found.append(header)
        else:
            following = False
    return found


def find_parts(profiles: Sequence[Profile], has_header: bool, stated: Collection[str] = ()) -> Parts:
    """The column of each part of the property's address that the table has.

    The `stated` columns are parts by the user's word, whatever they look like.
    """
    own = [one for one in profiles if one.given and (one.header in stated or not is_mailing(one))]
    lines = [one for one in own if not hints(one.header, "number") and holds_streets(one)]
    worded = [one for one in own if one.header in stated and one.share(r"[^\W\d]{2}") > 0.5]
    lines = [one for one in lines if one in worded] or lines or worded
    line = _line(lines) if lines else None
    others = set(mailing_columns(profiles, line.header if line else None))
    free = [one for one in own if one is not line and (one.header in stated or one.header not in others)]
    search = _PartSearch(list(profiles), free, {"line": line.header} if line else {}, has_header)
    search.areas()
    search.house(line)
    if line:
        search.street_pieces(line)
    search.plots()
    for one in [one for one in free if one.header in stated]:
        fitting = ("building",) if one in worded else ("number", "unit", "building")
        search.take(next((part for part in fitting if part not in search.parts), "building"), [one])
    return search.parts


@dataclass
class _PartSearch:
    """The parts that have been found, and the columns that are still `free`."""

    profiles: list[Profile]
    free: list[Profile]
    parts: Parts
    has_header: bool

    def take(self, part: str, fitting: Iterable[Profile]) -> None:
        best = max(fitting, key=lambda one: (hints(one.header, "property"), not one.bare), default=None)
        if best and part not in self.parts:
            self.parts[part] = best.header
            self.free.remove(best)

    def named(self, part: str) -> list[Profile]:
        return [one for one in self.free if hints(one.header, part)]

    def around(self, header: str, before: int, after: int) -> list[Profile]:
        """The free columns that stand near a column."""
        at = [one.header for one in self.profiles].index(header)
        return [one for one in self.profiles[max(at - before, 0) : at + after + 1] if one in self.free]

    def areas(self) -> None:
        """The parcel number, the postcode and the town."""
        parcels = [one for one in self.free if names_parcels(one.header) and one.uniqueness > 0.1]
        parcels = [one for one in parcels if not (one.money or one.says("postcode", "physical"))]
        self.take("parcel", (one for one in parcels if one.share(_PARCEL_NUMBER) > 0.9))
        # The book and page of a deed look like a postcode too.
        codes = self.free
        if self.has_header:
            codes = [one for one in codes if one.says("postcode") or one.share("[A-Z]") > 0.9]
        self.take("postcode", filter(is_postcode, codes))
        towns = [one for one in self.named("town") if one.word_counts < 5 and not one.says("count")]
        self.take("town", (one for one in towns if not one.bare or one.whole))

    def house(self, line: Profile | None) -> None:
        """The house number, its letter and the flat."""

        def numbers(among: list[Profile]) -> list[Profile]:
            return [
                one for one in among if _varied(one) and not one.money and one.share(_HOUSE_NUMBER) >= 0.6
            ]

        self.take("number", numbers(self.named("number") + self.named("address")))
        if line is None:
            return
        if line.share(r"^\d+\S* \S+ \S") < 0.5:
            beside = numbers(self.around(line.header, 2, 1))
            bare = [one for one in beside if not self.has_header or hints(one.header, "bare number")]
            self.take("number", bare[:1])
            if not self.has_header and "number" in self.parts:
                self.take("unit", (one for one in self.around(line.header, 2, 0) if one.given < one.rows / 2))
        self.take("letter", (one for one in self.named("letter") if one.word_counts < 2))
        flats = [one for one in self.named("unit") if one.share(r"\d|^\w$") > 0.5 and one.word_counts < 4]
        self.take("unit", (one for one in flats if _varied(one) or one.given < 0.9 * one.rows))

    def street_pieces(self, line: Profile) -> None:
        """The columns near a street's name that hold only its type, its direction or a code for it."""
        earlier = self.around(line.header, len(self.profiles), 0)
        for one in dict.fromkeys([*self.around(line.header, 3, 3), *self.named("street")]):
            if hints(one.header, "direction") and one.share(lambda cell: fold(cell) in DIRECTIONS) > 0.9:
                self.take("before" if one in earlier else "after", [one])
            elif one.distinct > 1 and one.share(lambda cell: is_type(fold(cell).rstrip("."))) > 0.7:
                self.take("before" if one in earlier else "type", [one])
            elif hints(one.header, "street") and one.says("code") and _varied(one):
                self.take("code", [one])

    def plots(self) -> None:
        """The block and the lot beside it, which is a lot's size anywhere else; and the building's name."""
        for block in self.named("block"):
            lots = [one for one in self.around(block.header, 1, 1) if hints(one.header, "lot")]
            lots = [one for one in lots if one.share(r"^\w{1,6}(?:\.\d+)?$") > 0.9]
            if block.distinct > 10 and block.word_counts < 2 and (lots or "line" in self.parts):
                self.take("block", [block])
                self.take("lot", lots)
                break
        names = [one for one in self.named("building") if one.numeric < 0.5 and one.word_counts < 8]
        self.take("building", (one for one in names if one.distinct > 12))
