"""What a table may be written over."""

import openpyxl
import polars as pl
import pytest
import xlsxwriter

from homeworth import HomeworthError
from homeworth.tables import check_table_output, write_table

PRICED = pl.DataFrame({"id": [1], "estimate": [2.0], "low": [1.0], "high": [3.0], "note": ["é"]})


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_only_an_empty_file_or_an_earlier_output_is_replaced(tmp_path, sales, ending):
    path = tmp_path / f"out.{ending}"
    assert check_table_output(path) == path
    path.touch()
    assert check_table_output(path) == path
    write_table(PRICED, path)
    assert check_table_output(path) == check_table_output(path, columns=["value"]) == path
    with pytest.raises(HomeworthError, match=r"is an input.*--force"):
        check_table_output(path, [tmp_path / "." / path.name])
    write_table(sales, path)
    with pytest.raises(HomeworthError, match=r"lacks 'estimate', 'low' and 'high'.*--force"):
        check_table_output(path)
    path.write_bytes(b"%PDF-1.7")
    with pytest.raises(HomeworthError, match=r"no table that homeworth wrote.*--force"):
        check_table_output(path)
    assert check_table_output(path, [path], force=True) == path
    assert list(tmp_path.iterdir()) == [path]


def test_a_workbooks_other_sheets_are_never_lost(tmp_path):
    path = tmp_path / "book.xlsx"
    xlsxwriter.Workbook(path).close()
    assert check_table_output(path) == path
    write_table(PRICED, path)
    book = openpyxl.load_workbook(path)
    book.create_sheet("My notes").sheet_state = "hidden"
    book.save(path)
    with pytest.raises(HomeworthError, match="'Sheet1' and 'My notes', which would be lost"):
        check_table_output(path)
    assert check_table_output(path, sheets=["Sheet1", "My notes"]) == path


@pytest.mark.parametrize("command", ["predict", "deals"])
def test_the_check_comes_before_the_model_is_opened(cli, saved, sales, command):
    training, homes = saved(sales, "sales.csv"), saved(sales.head(), "homes.csv")
    lookup = saved(PRICED, "lookup.csv")
    for target in (training, homes, lookup):
        ran = cli(command, "absent.homeworth", homes, "--join", f"{lookup}:id", "-o", target)
        assert (ran.code, "--force" in ran.err) == (2, True)
    assert "no model file" in cli(command, "absent.homeworth", homes, "-o", training, "--force").err
    assert pl.read_csv(training).height == sales.height
