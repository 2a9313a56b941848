"""The terms of a deal: what is known only once there is a sale, and so is no fact about an unsold home."""

import re

import numpy as np
import polars as pl

from homeworth.numerics.robust import rank_correlation
from homeworth.tables.values.cells import read_flag
from homeworth.tables.values.headers import says, without, words_of
from homeworth.tables.values.kinds import kind_of
from homeworth.tables.values.profiles import Profile
from homeworth.tables.values.spelling import header_words

TERMS = "terms"

_SALE = r"sales?|sold|sld|sell|purchase|warranty|valid|qualified|arm ?s? ?length|vente|venda|venta|kauf|매매"
_NO_SALE = (
    r"(?:not|non|un|in|dis) ?(?:full )?(?:valid|qualified|arm ?s? ?length|market|use?able)|mortgage\w*|"
    r"gifts?|donation|inherit\w*|quit ?claim|foreclos\w*|sheriff|tax (?:sale|deed)|ex?change|expropriation|"
    r"adjudication|related part\w+|relatives|affection|divorce|short sale|nominal|multi ?(?:sale|parcel)|"
    r"(?:intra|inter) ?family|family (?:sale|transfer)"
)
_RENT = r"rent|rental|rented|lease|leased|to let|location|a louer|alquiler|arriendo|aluguel|locacao|affitto|"
_RENT += r"arrendamento|miete|huur|uthyres|wynajem|kiralik|аренда"
ORDINARY = re.compile(rf"\b(?:{_SALE}|normal|standard|market)\b|売買|买卖|買賣")
NOT_MARKET = re.compile(rf"\b(?:{_NO_SALE})\b|[贈赠][与與]|抵押|相続|繼承|競売|親友|特殊關係|関係者|증여")
RENT = re.compile(rf"\b(?:{_RENT})\b|賃貸|出租|월세")

# Headers that name terms by themselves, and the words that do so beside `sale` or `price`.
_NAMES_TERMS = re.compile(
    r"\b(?:valid\w*|deed|instr(?:ument|typ\w*)?|arm ?s? ?length|qualified|financing|concessions?|foreclos\w*|"
    r"multi ?(?:sale|parcel)|non ?use?\w*|full market)\b|^(?:method|procedure|transaction)(?: \w\w)?$"
)
_SORTS = re.compile(
    r"types?|typ|tipo|kind|code|condition|status|terms?|method|nature|group|flag|reason|source|desc\w*|category|"
    r"qual\w*|verif\w+|modalidade|の事情等|类型|類型|유형|[a-z]{1,2}"
)
_ON_THE_MARKET = re.compile(
    r"\b[ac]?dom\b|\b(?:days|time) ?(?:on|listed|to sell)|\blisted (?:since|for)\b|open ?house|"
    r"page ?view|成交周期"
)
_OWN_MARK = re.compile(r"^(?:is )?(?:favou?rited?|interested|saved|starred)(?: count)?$")
_PROVENANCE = re.compile(r"^(?:(?:data|record|listing|mls) ?)?(?:source|provider|feed)(?: name| system)?$")
_ABOUT_THE_LISTING = {
    _ON_THE_MARKET: "tells of the home's time on the market",
    _OWN_MARK: "is a user's own mark",
    _PROVENANCE: "tells where the record came from",
}
_CHANGE = re.compile(r"\b(?:change\w*|reduc\w+|drop|cut|diff\w*|history)\b")
_FILLING = re.compile(
    r"\b(?:\w{1,3}|deed|special|general|past|pending|active|closed|registration|transfer)\b"
)


def by_name_or_values(profile: Profile) -> str:
    """Why a column holds terms, from itself alone; or an empty string."""
    words = words_of(profile.header)
    for pattern, why in _ABOUT_THE_LISTING.items():
        if pattern.search(words):
            return why
    if profile.dated:
        named = profile.says("sale", "asking", "price")
        return "is another date of the deal" if named else ""
    if _is_price_change(profile):
        return "is a change of the price"
    if not profile.given or profile.says("area"):
        return ""
    if _NAMES_TERMS.search(words):
        return "the header names a deal's terms"
    coded = profile.numeric < 0.9 or profile.distinct <= 2 or profile.share(r"^\d{1,3}\b") >= 0.9
    if profile.distinct > 80 or not coded:
        return ""
    rest = without(profile.header, "sale", "price")
    if profile.says("asking") and rest & {"condition", "conditions", "terms", "status"}:
        return "the header names a deal's terms"
    of_sale = profile.says("sale") or (profile.says("price") and profile.numeric < 0.5)
    compound = profile.says("sale") and kind_of(profile) == "category"  # `salgstype` is all one word
    if of_sale and (rest or compound) and all(map(_SORTS.fullmatch, rest)):
        return "the header names a deal's terms"
    status = (
        "status" in rest and profile.share(lambda cell: re.search(r"\bsold\b", header_words(cell))) > 0.01
    )
    return "the values name sorts of deal" if status or profile.share(_names_only_a_deal) >= 0.7 else ""


def _is_price_change(profile: Profile) -> bool:
    """Money that is as often negative as not, a percentage with its sign, or a change by name."""
    if profile.says("typical"):
        return False
    words = words_of(profile.header)
    if _CHANGE.fullmatch(words) or (profile.says("price") and _CHANGE.search(words)):
        return True
    signed = profile.numeric >= 0.5 and (profile.values < -1).any() and (profile.values > 0).any()
    return bool(signed and (profile.says("price") or profile.share(r"^[-+−±].*(?:%|[$€£]|kr)") >= 0.8))


def is_about_the_listing(header: str) -> bool:
    """Whether these terms tell how a home was offered or noted, and nothing of the kind of deal."""
    return any(pattern.search(words_of(header)) for pattern in _ABOUT_THE_LISTING)


def _names_only_a_deal(cell: str) -> bool:
    """`Mortgage` and `Sell - Pre registration`, but not `Condo for sale`, which tells a fact too."""
    words = header_words(cell)
    rest = RENT.sub("", NOT_MARKET.sub("", re.sub(rf"\b(?:{_SALE})\b|売買|买卖|買賣", "", words)))
    return rest != words and not _FILLING.sub("", rest).strip()


def names_no_sale(header: str, level: str) -> bool:
    """Whether a level of a column of terms says that the deal was no sale on the open market."""
    named = words_of(header)
    if (flag := read_flag(level)) is not None:
        if NOT_MARKET.search(named):
            return bool(flag)
        return not flag and len(level) > 1 and bool(re.search(r"valid|qualified|length", named))
    words = header_words(level)
    return bool(NOT_MARKET.search(words) or re.fullmatch(r"(?:\d+ )?family", words))


def follows_the_date(values: pl.Series, dates: pl.Series, is_date: bool, built: bool) -> bool:
    """Whether a column is the sale's year or month, a number given out in its order, or a date beside it."""
    own, days = values.to_numpy(), dates.to_numpy()
    both = np.isfinite(own) & np.isfinite(days)
    if both.sum() < 20 or built or len(np.unique(own[both])) < 2:
        return False
    own, days = own[both], days[both]
    likeness = rank_correlation(own, days)
    if is_date:
        return likeness > 0.6 and bool((np.abs(own - days) <= 366).mean() >= 0.85)
    months = days.astype("datetime64[D]").astype("datetime64[M]").astype(int)
    year = likeness > 0.6 and (np.abs(own - 1970 - months // 12) <= 1).mean() >= 0.98
    return bool(year or likeness > 0.98 or (own == months % 12 + 1).mean() >= 0.98)


def counts_days_to(values: pl.Series, start: pl.Series, dates: pl.Series) -> bool:
    """Whether a number is the days from another date to the sale's."""
    gaps = (values - (dates - start).abs()).drop_nulls().to_numpy()
    return len(gaps) >= 20 and values.n_unique() > 5 and bool((np.abs(gaps) <= 1).mean() >= 0.6)


def changing_at_resale(levels: pl.DataFrame, rows: pl.DataFrame) -> list[str]:
    """The columns that differ between a home's sales about as between strangers', while its facts stay.

    `rows` has `home` and `date`. What changes one way only, as a new home becomes old, is a fact.
    """
    order = rows.select("home", "date", "fingerprint").with_row_index("at").drop_nulls()
    order = order.filter(pl.col("home").hash().is_duplicated()).sort("home", "date", "fingerprint")
    resold = (pl.col("home") == pl.col("home").shift()) & (pl.col("date") > pl.col("date").shift())
    pairs = order.with_columns(before=pl.col("at").shift()).filter(resold).head(5000)
    if pairs.height < 30:
        return []
    changes, both_ways = {}, set()
    for column in levels:
        cells = column.fill_null("" if column.dtype == pl.String else -1.0)
        first, second = cells.gather(pairs["before"]), cells.gather(pairs["at"])
        shares = pl.concat([first, second]).rename("level").value_counts(normalize=True)["proportion"]
        if (chance := 1 - float((shares**2).sum())) * pairs.height >= 10:
            changed, rising = (first != second).to_numpy(), (first < second).to_numpy()
            changes[column.name] = changed.mean() / chance
            coded = column.dtype == pl.String or len(shares) <= 30
            if coded and 0.2 < rising.sum() / max(changed.sum(), 1) < 0.8:
                both_ways.add(column.name)
    steady = [change for change in changes.values() if change < 0.15]
    if not steady or len(steady) < len(changes) / 2:
        return []
    return [name for name, change in changes.items() if change > 0.6 and name in both_ways]


def _names_a_deed(header: str) -> bool:
    words = without(header)
    numbered = says(header, "id") or words & {"no", "num", "number", "nr", "#", "key"}
    return bool(numbered and (says(header, "sale") or words & {"document", "doc", "instrument"}))


def may_number_deeds(profile: Profile) -> bool:
    """Whether a column's cells are codes, of which there are about as many as there are sales."""
    if profile.uniqueness < 0.2 or profile.distinct < 20 or profile.dated or profile.money:
        return False
    if profile.word_counts >= 3 or profile.share(r"\d") < 0.9 or profile.says("physical"):
        return False
    long = profile.whole and np.median(profile.values) > 1e5 and profile.share("00$") < 0.2
    return _names_a_deed(profile.header) or bool(long) or kind_of(profile) == "category"


def numbers_deeds(header: str, rows: pl.DataFrame) -> bool:
    """Whether a column is the number of the deed or transaction: rows that share it share their date.

    `rows` has that column as `deed`, `date`, and `parcel`: whatever tells the lots apart.
    """
    again = rows.filter(pl.col("deed").is_duplicated()).drop_nulls(["deed", "date"])
    shared = again.group_by("deed").agg(pl.col("date", "parcel").n_unique())
    shared = shared.filter((pl.col("date") > 1) | (pl.col("parcel") > 1))
    one_day = (shared["date"] == 1).sum() >= 0.85 * shared.height
    if _names_a_deed(header):
        return one_day
    return one_day and shared.height >= 5 and rows["deed"].n_unique() > rows["date"].n_unique()
