"""What headers hint at, in English and the languages of other common exports. The values have the last word.

Each pattern is matched against whole words of `words_of(header)`: lower case, without accents, and parted
where they were run together. Scripts without spaces are matched anywhere.
"""

import re
from functools import cache, lru_cache

from homeworth.tables.values.spelling import header_words

_AREA_UNITS = r"m2|sq ?m|sq ?ft|sq|sf|square|ft2|qm|kvm|mq|psf|acres?"
_PLACES = "坪|㎡|平米|平方"

# For each meaning: words, and strings to find anywhere.
_VOCABULARY = {
    "price": (
        r"\w*prices?\d*|prix|precio|preco|prezzo|\w*preis|\w*prijs|\w*pris|cena|hinta|fiyat|harga|pret|preu|ar|"
        r"цена|стоимость|valeur fonciere|consideration|sale amount|sale amt|sold for|koopsom|kaltmiete",
        "価格|价格|價格|总价|總價|总額|総額|售价|售價|成交价|거래금액|가격|매매가|ราคา|قیمت|السعر|מחיר",
    ),
    "amount": (
        r"amount|amt|value|val|valor|valeur|valore|wert|cost|rent|rate|montant|importe|betrag|miete|loyer|"
        r"aluguel|alquiler|target|paid",
        "金額|金额|금액|賃料|租金",
    ),
    "money": (
        r"costs|fees?|tax(es)?|revenue|income|deposit|loan|payment|dues|hoa|discount|usd|eur|[$€£]",
        "税",
    ),
    "sale": (
        r"sales?|sold|selling|saleprice|close|closed|closing|final|paid|transaction|transacted|transfer|deed|"
        r"trans|settle(d|ment)|contract|deal|purchase|resale|mutation|vente|venda|venta|vendita|verkauf\w*|kauf\w*|"
        r"verkoop\w*|slut\w*|sald\w*|salg\w*|solgt|sprzedazy|transakcji|продажи|сделки",
        "取引|成約|交易|成交|계약|거래",
    ),
    "asking": (r"list|listed|listing|asking|ask|offer|advertised|posted|published|angebot\w*", "挂牌|掛牌"),
    "earlier": (r"last|previous|prev|prior|old|original|orig", ""),
    "rate": (
        rf"(per|par|por|pro|al|au|za|/) ?({_AREA_UNITS}|area|meters?|metres?|foot|unit|room|person)"
        rf"|(price|prix|precio|preco|prezzo|preis|pris|cena|[$€£]) ({_AREA_UNITS})"
        r"|unit price|pps[fm]|ppsq\w*|ps[fm]|pp ?m2",
        "単価|单价|單價|단가",
    ),
    "period": (r"weekly|monthly|week|month|annual|yearly|extra|cleaning", ""),
    "typical": (r"median|mean|avg|average|index|neighbou?rhood|zip|district", ""),
    "opinion": (
        r"assess(ed|ments?|or)?|apprais\w+|[zr]?estimate|valuation|tax ?value\w*|"
        r"(market|land|building|improvements?|total|taxable|est|estimated|predicted|home|property) val(ue)?|"
        r"(est|estimated|predicted) price",
        "評価額|评估|評估|공시",
    ),
    "area": (
        rf"{_AREA_UNITS}|\w*area|size|surface|superficie|\w*flae?che|\w*oppervlakte|powierzchnia|площадь",
        f"面積|面积|면적|{_PLACES}",
    ),
    "physical": (
        r"living|lot|rooms?|bed\w*|bath\w*|grade|qual|quality|condition|age|year|yr|built|floors?|carat|weight|"
        r"volume|accommodates|parking|garage|mileage",
        "",
    ),
    "built": (r"built|blt|build|construct\w*|completion|baujahr|bouwjaar|byggar", "建築|建筑|건축|完成|築年"),
    "date": (
        r"\w*date|\w*datum|\w*dato|data|fecha|dt|tarih|дата|when|time|timestamp|period|quarter|on",
        "日期|年月|時点|時期|时间|時間|일자|년월|계약일|取引日|成約日|วันที่|تاریخ",
    ),
    "other date": (r"renovat\w*|remod\w*|updated?|modified|availab\w*|expir\w*|open house|reviews?|tax", ""),
    "download": (r"scraped?|scraping|crawl\w*|download\w*|extract\w*|export\w*", ""),
    "year": (r"year|yr|yyyy|annee|ano|anno|jahr|jaar|rok|год", "年$|년도?$"),
    "month": (r"month|mo|mon|mm|mois|mes|mese|monat|maand|manad|miesiac|месяц", "月$|월$"),
    "day": (r"day|dd|jour|dia|giorno|tag|dag|день", "日$|일$"),
    "latitude": (r"lat|latt?itude?|latitudine|breitengrad|breedtegraad|широта", "緯度|纬度|위도"),
    "longitude": (
        r"lon|lng|long|longt?itude?|longitudine|langengrad|lengtegraad|долгота",
        "経度|经度|經度|경도",
    ),
    "x": (r"(\w+ )?x( coord\w*| \d+| m| ft)?$|xcoord\w*|easting", ""),
    "y": (r"(\w+ )?y( coord\w*| \d+| m| ft)?$|ycoord\w*|northing", ""),
    "id": (
        r"id|ids|pid|pin|apn|bbl|uprn|uuid|guid|zpid|sku|upc|ean|asin|vin|mls|identifier|identifiant|ref|"
        r"reference|referencia|parcel(id)?|parid|"
        r"(listing|property|parcel|item|serial|record|account|document|stock|transaction|sale) "
        r"?(id|key|no|number|num|#|code)|no? do imovel|objektnummer",
        "編號|编号|番号|번호",
    ),
    "other id": (r"scrape|crawl|batch|agent|office|broker|source|review\w*", ""),
    "counter": (
        r"^(order|index|idx|row|row (no|number|num|id)|unnamed \d+|no|nr|n|#"
        r"|s ?no|s[rl] no|obs|rownames|level 0|page( no| number| num)?)( 1)?$",
        "",
    ),
    "host": (r"host|seller|landlord|owner|vendor|user|advertiser|lister|anfitrion", ""),
    "person": (
        r"owners?|buyers?|sellers?|grantors?|grantees?|purchaser|vendor|tenant|landlord|agents?|broker|realtor|"
        r"contact|host|client|customer|taxpayer|occupant|borrower|notary|reviewer|manager|salesperson|"
        r"(first|last|full|given|family|sur|user) ?name|"
        r"proprietaire|proprietario|propietario|vendeur|acheteur|"
        r"vendedor|comprador|corretor|eigentumer|verkaufer|kaufer|makler|maklare|makelaar|prenom|vorname|"
        r"nachname|apellidos?|ansprechpartner|anbieter|фио",
        "氏名|姓名|所有者|业主|성명",
    ),
    "contact": (
        r"(tele|cell)?phone|tel|telefon[eo]?|mobile|fax|e ?mail|whatsapp|ssn|iban|телефон",
        "電話|电话|전화",
    ),
    "address": (r"addr(ess)?|street|(house|unit) (no|number|num)", ""),
    "block": (r"block|section|building (name|id)|(deed|document|instrument|sale) (no|number|num|id)", ""),
    "postcode": (
        r"zip|zip ?code|zip5|post ?code|postal|postalcode|plz|postleitzahl|cep|cp|cap|pin ?code|postnummer|"
        r"postnr|kod pocztowy|индекс",
        "郵便番号|邮编|우편번호",
    ),
    "code": (
        r"(sub ?)?class|code|codigo|codice|type|typ|tipo|category|zone|zoning|"
        r"borough|district|ward|tract|region|"
        r"county|town|township|municipality|neighbou?rhood|nbhd|precinct|arrondissement|commune|departement|"
        r"fips|style|block|id",
        "コード|代码|코드",
    ),
    "count": (
        r"count|number of|num|n|nb|nombre|score|rating|distance|dist|rate|pct|percent|density|population",
        "",
    ),
    "text": (
        r"name|title|headline|description|desc|summary|remarks?|notes?|comments?|overview|about|titre|titulo|"
        r"titel|descricao|descripcion|descrizione|beschreibung|omschrijving|beskrivning",
        "説明|描述|标题|標題",
    ),
    "list": (r"amenities|features|facilities|tags|appliances|equipements?|ausstattung|comodidades", "設備"),
    "currency": (r"currency|ccy|devise|moneda|moeda|wahrung|valuta|waluta|валюта", "通貨|货币|币种"),
    "stay": (r"nights?|nightly|room type|accommodates|superhost|guests", ""),
    "name": (r"^(name|names|nom|nombre|nome|naam|namn|имя)$", ""),
}

_INCLUDES = {"money": "amount", "physical": "area"}
# Words that mean nothing here, but help to part those that were run together.
_JOINING = r"total|tot|first|fair|market|land|house|home|current|gross|net|finished|new|per|of|no|valid|code"

# Headers that mean the same fact, for a table to be priced that comes from somewhere else.
_SYNONYMS = (
    "bedrooms bedroom beds bed br numbedrooms",
    "bathrooms bathroom baths bath ba numbathrooms",
    "zipcode zip postcode postalcode ziporpostalcode",
    "yearbuilt yrbuilt builtyear constructionyear",
    "sqft squarefeet squarefootage sqfeet",
    "neighborhood neighbourhood",
    "neighborhoodgroup neighbourhoodgroup",
)
SYNONYMS = {key: group.split()[0] for group in _SYNONYMS for key in group.split()}


@cache
def _pattern(meaning: str) -> re.Pattern[str]:
    parts = [_VOCABULARY[one] for one in (meaning, _INCLUDES.get(meaning)) if one]
    words, anywhere = ("|".join(filter(None, texts)) for texts in zip(*parts, strict=True))
    return re.compile(rf"(?<!\S)(?:{words})(?!\S)" + (f"|{anywhere}" if anywhere else ""))


@cache
def _known_word() -> re.Pattern[str]:
    words = "|".join(words for words, _ in _VOCABULARY.values())
    return re.compile(re.sub(r"\\w[*+]", "", f"{words}|{_JOINING}"))


def _parted(word: str) -> list[str] | None:
    """The fewest known words that spell this one. A word of two letters may stand only at an end."""
    known = _known_word().fullmatch
    best: dict[int, list[str]] = {0: []}
    for end in range(2, len(word) + 1):
        ways = [
            [*before, word[start:end]]
            for start, before in best.items()
            if end - start > 2
            or (word[start:end] in ("id", "no", "dt", "yr", "sf") and start in (0, len(word) - 2))
            if known(word[start:end])
        ]
        if ways:
            best[end] = min(ways, key=len)
    return best.get(len(word))


@lru_cache(maxsize=8192)
def words_of(header: str) -> str:
    """A header's words, also where nothing parts them: `SOLDPRICE` gives `sold price`."""
    words: list[str] = []
    for word in header_words(header).split():
        glued = None if _known_word().fullmatch(word) else re.fullmatch(r"([a-z]{4,30})(\d*)", word)
        parts = _parted(glued[1]) if glued else None
        words += [*parts, glued[2]] if glued and parts else [word]
    return " ".join(filter(None, words))


@lru_cache(maxsize=65_536)
def says(header: str, *meanings: str) -> bool:
    """Whether a header has a word of any of these meanings."""
    spellings = words_of(header), header_words(header)
    return any(_pattern(meaning).search(words) for meaning in meanings for words in spellings)


def without(header: str, *meanings: str) -> set[str]:
    """The words of a header that have none of these meanings."""
    rest = words_of(header)
    for meaning in meanings:
        rest = _pattern(meaning).sub("", rest)
    return set(rest.split()) - {"of", "de", "da", "do", "du", "the", "at", "in", "#", "r"}


def says_only(header: str, *meanings: str) -> bool:
    """Whether a header has nothing but words of these meanings."""
    return not without(header, *meanings)
