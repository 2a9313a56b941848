import numpy as np
import pytest

from homeworth import HomeworthError
from homeworth.tables import read_table, wanted_rows

TABLE = """\
BEDS,sold,price,living_sqft,coast,built,rooms > 5
2,31/12/2019,"$250,000",900,<1H OCEAN,1950,no
3,01/01/2020,"$1,500,000",1100,INLAND,1999,yes
4,15/06/2020,"$600,000",2500,INLAND,2005,yes
,02/01/2021,"$99,000",,NEAR BAY,,no
10,,"$700,000",3000,<1H OCEAN,2020,yes
"""


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("BEDS>=3", [1, 2, 4]),
        ("beds > 3", [2, 4]),
        ("beds<3", [0]),
        ("beds≤3", [0, 1]),
        ("beds==3", [1]),
        ("beds!=3", [0, 2, 3, 4]),
        ("beds=", [3]),
        (["beds>2", "beds<10"], [1, 2]),
        (["beds=2", "beds=4"], [0, 2]),
        (["beds!=2", "beds!=4"], [1, 3, 4]),
        ("price<250,000", [3]),
        ("price<=250.000", [0, 3]),
        ("price>=1.5M", [1]),
        ("price>600k", [1, 4]),
        ("living_sqft>100 m²", [1, 2, 4]),
        ("built<2000", [0, 1]),
        ("sold<2020", [0]),
        ("sold<=2020", [0, 1, 2]),
        ("sold>2020", [3]),
        ("sold=2020", [1, 2]),
        ("sold<=2020-06", [0, 1, 2]),
        ("sold>2020Q1", [2, 3]),
        ("sold>=2020-01-01", [1, 2, 3]),
        ("sold>=02/01/2021", [3]),
        ("sold=2020-06-15", [2]),
        ("coast=<1H OCEAN", [0, 4]),
        ("rooms > 5=true", [1, 2, 4]),
        ({"beds": [2, 3]}, [0, 1]),
        ({"beds": ">=4", "coast": "<1H OCEAN"}, [4]),
        ({"beds <": 3}, [0]),
    ],
)
def test_the_rows_that_meet_a_condition(saved, where, rows):
    assert np.flatnonzero(wanted_rows([read_table(saved(TABLE))], where)).tolist() == rows


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("beds", "takes COL=VALUE"),
        ("bed>=3", "no column 'bed'. Did you mean 'BEDS'"),
        ("beds>many", "needs a number"),
        ("beds>3 m²", "names no unit"),
        ("beds>10", "runs from 2 to 10"),
        ("coast>INLAND", "needs numbers or dates"),
        ("sold>soon", "not a date"),
        (["beds>3", "built<2000"], "none has 'BEDS>3' and 'built<2000' at once"),
    ],
)
def test_a_condition_that_cannot_hold_names_the_cause(saved, where, message):
    with pytest.raises(HomeworthError, match=message):
        wanted_rows([read_table(saved(TABLE))], where)
