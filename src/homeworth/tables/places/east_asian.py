"""Chinese, Japanese and Korean addresses, which run from the province inward."""

import re
import unicodedata

from homeworth.tables.places.address import Address

SCRIPTS = re.compile("[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7a3]")

_POSTCODE = re.compile(r"^〒? ?(\d{3}-\d{4}|\d{3,6})(?=\D{3})")
_PROVINCE = re.compile(r"^(?:東京都|北海道|(?:京都|大阪)府|\D{2,3}?[県省縣])")
_LOCALITY = re.compile(r"\D{1,5}?(?<![小社園园])[市区區郡县鄉鎮镇](?![場场])")
_DIGITS = str.maketrans("一二三四五六七八九", "123456789")
_NUMERAL = re.compile(
    "[一二三四五六七八九十]+(?=丁目|樓|楼|號|番地)|(?<=[路街道])[一二三四五六七八九]+(?=段)"
)
_ROAD = re.compile(r"(\D+?(?:路|街|道)(?:\d+段)?)((?:\d+[巷弄])*)(?:(\d+)(?:[-之](\d+))?號?)?(.*)")
_RANGE = re.compile(r"(\D+(?:\d+段)?)((?:\d+[巷弄])*\d+~\d+).*")
_CHOME = re.compile(r"(\D+?)(\d+)(?:丁目|-(?=\d+-\d)|(?<=\D\d)$)(?:(\d+)(?:番地?|-)?(?:(\d+)號?)?)?(.*)")
_PLOT = re.compile(r"(\D+?)(\d+)(?:番地?|號|棟|栋|幢)?(.*)")
_KOREAN = re.compile(
    r"(.*?)(\S+(?:로|길|동|가|리))(?: ?(\d+(?:번)?길))? ?(?:(\d+)(?:-(\d+))?(?!\d*[동호]))?(?![가-힣])(.*)"
)


def _arabic(found: re.Match[str]) -> str:
    tens, ten, ones = found[0].translate(_DIGITS).partition("十")
    return f"{tens or 1}{ones or 0}" if ten else tens


def _unit(*rest: str | None) -> str | None:
    return "-".join(re.findall(r"\d+", " ".join(filter(None, rest)))) or None


def read_east_asian(cell: str) -> Address:
    """The pieces of an address. A Japanese chome stands for the street, and its ban is the block."""
    text = unicodedata.normalize("NFKC", cell).strip()
    if re.search("[\uac00-\ud7a3]", text):
        return _read_korean(" ".join(text.split()))
    text = re.sub(r"(?<=\d)[‐−–ー](?=\d)", "-", text).replace("臺", "台").replace("号", "號")
    postcode = _POSTCODE.match(text)
    text = text[postcode.end() if postcode else 0 :]
    text = re.sub(r"(?<!\d)\s+|\s+(?!\d)", "", _NUMERAL.sub(_arabic, text))
    text, names = _PROVINCE.sub("", text), list[str]()
    while len(names) < 2 and (found := _LOCALITY.match(text)):
        names.append(found[0])
        text = text[found.end() :]
    place = Address(
        district=names[1] if len(names) > 1 else None,
        town=names[0] if names else None,
        postcode=postcode[1] if postcode else None,
    )
    if found := _RANGE.fullmatch(text):  # Taiwan's register hides each number in a range
        return place._replace(street=found[1], block=found[2])
    if found := _CHOME.fullmatch(text):
        name, chome, ban, go, rest = found.groups()
        return place._replace(street=f"{name}{chome}丁目", block=ban, number=go, unit=_unit(rest))
    if found := _ROAD.fullmatch(text):
        road, lanes, number, sub, rest = found.groups()
        return place._replace(street=road, block=lanes or None, number=number, unit=_unit(sub, rest))
    if found := _PLOT.fullmatch(text):
        return place._replace(street=found[1], number=found[2], unit=_unit(found[3]))
    return place._replace(street=text or None)


def _read_korean(text: str) -> Address:
    roads = re.search(r"\S(?:로|길)(?: |\d|$)", text)
    start = text.rfind(" ", 0, roads.start()) + 1 if roads else 0
    if not (found := _KOREAN.fullmatch(text[start:])):
        return Address(street=text)
    before, road, lane, number, sub, rest = found.groups()
    names = [name for name in (text[:start] + before).split() if name[-1] in "시군구"]
    return Address(
        street=road + (lane or ""),
        number=sub or number,
        block=number if sub else None,
        unit=_unit(re.sub(r"\(.*", "", rest)),
        district=names[-1] if len(names) > 1 else None,
        town=names[0] if names else None,
    )
