"""The parsers of single cells."""

import math
from datetime import date

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from homeworth.errors import HomeworthError
from homeworth.tables import parse_date
from homeworth.tables.values.amounts import read_amount
from homeworth.tables.values.calendars import iso
from homeworth.tables.values.cells import FEW, read_items
from homeworth.tables.values.dates import read_day
from homeworth.tables.values.facts import Fact, read_numbers, read_text
from homeworth.tables.values.spelling import header_key, level_key

quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)
PIECES = [
    *"0123456789",
    *".,-+ e$€%/()'kM½²",
    "000",
    " m²",
    "sq ft",
    "lakh",
    "Jan",
    "年",
    "万",
    "inf",
    "nan",
    ":",
    "T",
]
noise = st.one_of(st.text(max_size=20), st.lists(st.sampled_from(PIECES), max_size=12).map("".join))


@pytest.mark.parametrize(
    ("cell", "value", "currency"),
    [
        ("$1,234.00", 1234, "$"),
        ("252.974,66", 252_974.66, ""),
        ("1 250 000 €", 1_250_000, "EUR"),
        ("₹12,34,567", 1_234_567, "INR"),
        ("CHF 1'250'000.-", 1_250_000, "CHF"),
        ("R$ 1.200,50", 1200.5, "BRL"),
        ("1.2M", 1_200_000, ""),
        ("£1.1m", 1_100_000, "GBP"),
        ("350k", 350_000, ""),
        ("45 Lakh", 4_500_000, ""),
        ("Rs. 1.2 Cr", 12_000_000, "Rs"),
        ("3,5 Mio. €", 3_500_000, "EUR"),
        ("3500万円", 35_000_000, "JPY"),
        ("1億2000万円", 120_000_000, "JPY"),
        ("3억 5,000만원", 350_000_000, "KRW"),
        ("2 495 000 kr", 2_495_000, "kr"),
        ("$300k - $350k", 325_000, "$"),
        ("1-1.5M", 1_250_000, ""),
        ("(1200)", -1200, ""),
        ("3.5-", -3.5, ""),
        ("−3.5", -3.5, ""),
        ("1.5e5", 150_000, ""),
        ("１２００", 1200, ""),
    ],
)
def test_money(cell, value, currency):
    amount = read_amount(cell, money=True)
    assert (amount.dot, amount.comma, amount.currency) == (value, value, currency)


@pytest.mark.parametrize(
    ("cell", "value", "unit", "words"),
    [
        ("96 m²", 96, "m²", ""),
        ("34.46Sq. Meter", 34.46, "m²", ""),
        ("2100 - 2850", 2475, "", ""),
        ("2 BHK", 2, "", "bhk"),
        ("1.5 shared baths", 1.5, "", "shared baths"),
        ("Half-bath", 0.5, "", "bath"),
        ("Studio", 0, "", "studio"),
        ("1.75L", 1.75, "L", ""),
        ("Liter", 1, "L", ""),
        ("6 x 330ml", 1980, "mL", ""),
        ("50mL 3 Pk", 150, "mL", ""),
        ("96%", 96, "%", ""),
        ("2½", 2.5, "", ""),
        ("5+", 5, "", ""),
        ("61 years 6 months", 61.5, "years", ""),
        ("平成19年", 2007, "", ""),
        ("12 m", 12, "m", ""),
    ],
)
def test_units_ranges_and_words(cell, value, unit, words):
    amount = read_amount(cell)
    assert (amount.dot, amount.unit, amount.words) == (value, unit, words)


@pytest.mark.parametrize(
    "cell", ["price on request", "1Story", "19-Dec", "14-6994", "1,2,3", "2024-01-02", "1e308"]
)
def test_what_is_no_number(cell):
    assert read_amount(cell) is None


@pytest.mark.parametrize(
    ("cell", "day"),
    [
        ("20141013T000000", "2014-10-13"),
        ("May-18-2022", "2022-05-18"),
        ("1995-12-21 00:00", "1995-12-21"),
        ("Tuesday, March 5th, 2024", "2024-03-05"),
        ("5-Mar-24", "2024-03-05"),
        ("05.03.2024", "2024-03-05"),
        ("3/15/2024 2:30 PM", "2024-03-15"),
        ("15/3/98", "1998-03-15"),
        ("5 de marzo de 2024", "2024-03-05"),
        ("1er août 2023", "2023-08-01"),
        ("5. März 2024", "2024-03-05"),
        ("2024-03-05T10:00:00+01:00", "2024-03-05"),
        ("2024年3月5日", "2024-03-05"),
        ("令和6年3月5日", "2024-03-05"),
        ("R6.3.5", "2024-03-05"),
        ("113/03/05", "2024-03-05"),
        ("1130305", "2024-03-05"),
        ("25/03/2567", "2024-03-25"),
        ("1403/01/01", "2024-03-20"),
        ("۱۴۰۲/۱۲/۱۵", "2024-03-05"),
        ("1445/09/01", "2024-03-11"),
        ("2024 Q1", "2024-02-15"),
        ("2023年第4四半期", "2023-11-15"),
        ("March 2024", "2024-03-15"),
        ("2024-03", "2024-03-15"),
        ("202403", "2024-03-15"),
        ("45356", "2024-03-05"),
        ("1709640000", "2024-03-05"),
        ("2013.250", "2013-04-02"),
    ],
)
def test_dates(cell, day):
    assert iso(read_day(cell, numeric=True).value(None)) == day


def test_a_typed_date_is_never_guessed():
    assert iso(parse_date("01/02/2024", dayfirst=True)) == "2024-02-01"
    assert iso(parse_date("01/02/2024", dayfirst=False)) == "2024-01-02"
    with pytest.raises(HomeworthError, match="`dayfirst` or `dayfirst=False`"):
        parse_date("01/02/2024")
    for text in ("2024-02-30", "soon", "3 out of 12", "19-Dec", ""):
        with pytest.raises(HomeworthError, match="not a date"):
            parse_date(text)


@pytest.mark.parametrize(
    "cell",
    ['["Wifi", "Hot tub"]', '{Wifi,"Hot tub"}', "['Wifi', 'Hot tub']", "wifi; HOT  TUB", "Wifi|Hot tub|Wifi"],
)
def test_lists(cell):
    assert read_items(cell) == ["wifi", "hot tub"]


def test_spellings():
    assert len({header_key(name) for name in ("1st Flr SF", "1stFlrSF", "X1st.Flr.SF", " 1ST_FLR_SF")}) == 1
    assert header_key("$/SQUARE FEET") != header_key("SQUARE FEET")
    assert len({level_key(name) for name in ("Ciudad Jardín", "CIUDAD  JARDIN.", "ciudad-jardin")}) == 1
    assert level_key("020") == level_key("20.0")
    assert len({level_key(name) for name in ("A", "A+", "A-", "1.5", "15")}) == 5


@quick
@given(
    st.integers(-(10**11), 10**11),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "{} €", "USD {}"]),
)
def test_an_amount_comes_back_in_any_habit(cents, marks, frame):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    amount = read_amount(frame.format(text))
    assert amount.dot == amount.comma == cents / 100


@quick
@given(
    st.dates(date(1950, 1, 1), date(2030, 1, 1)),
    st.sampled_from(["%Y%m%d", "%d/%m/%Y", "%m-%d-%Y", "%d %B %Y", "%b %d, %Y"]),
)
def test_a_date_comes_back_in_any_spelling(day, spelling):
    assert iso(read_day(day.strftime(spelling)).value(dayfirst=spelling.startswith("%d"))) == day.isoformat()


@quick
@given(noise, st.booleans())
@pytest.mark.slow
def test_no_cell_breaks_a_parser(cell, option):
    amount, day = read_amount(cell, option), read_day(cell, option)
    assert amount is None or math.isfinite(amount.dot + amount.comma)
    assert day is None or len(iso(day.value(option))) == 10


@settings(quick, max_examples=60)
@given(st.lists(noise, min_size=1, max_size=8))
def test_a_cell_alone_is_read_as_in_a_batch(cells):
    few, many = pl.Series(cells), pl.Series(cells * (FEW + 1))
    number, text = Fact("a", "a", "number", span=(10.0, 9000.0)), Fact("a", "a", "text", digits=(3, 6))
    for read in (
        lambda column: read_numbers(column, number, ","),
        lambda column: read_text(column, text, []),
    ):
        (alone, states), (together, all_states) = read(few), read(many)
        assert alone.to_list() == together.to_list()[: len(cells)]
        assert states.tolist() == all_states.tolist()[: len(cells)]
