import numpy as np
import pytest

from homeworth.study.periods import last_periods, usual_months


def days(first, last, step=1):
    return np.arange(
        np.datetime64(first), np.datetime64(last) + np.timedelta64(1, "D"), np.timedelta64(step, "D")
    ).astype(float)


def test_periods_are_whole_months_that_end_with_the_table_and_share_no_day():
    sales = days("2020-01-10", "2024-05-20")
    periods = last_periods(sales, 3, 3)
    assert [str(one.cutoff) for one in periods] == ["2023-08-31", "2023-11-30", "2024-02-29"]
    assert (periods[0].known(sales) + sum(one.holds(sales).astype(int) for one in periods) == 1).all()


def test_no_period_begins_before_the_first_sale():
    assert [str(one.cutoff) for one in last_periods(days("2024-01-10", "2024-05-20"), 9, 2)] == [
        "2024-01-31",
        "2024-03-31",
    ]


@pytest.mark.parametrize(
    ("first", "step", "months"),
    [("2015-01-01", 1, 6), ("2022-06-01", 1, 3), ("2024-01-01", 1, 1), ("2015-07-01", 365, 12)],
)
def test_the_usual_period_suits_the_history_and_its_dates(first, step, months):
    assert usual_months(days(first, "2024-12-31", step), 4) == months
