"""Output tables."""

import openpyxl
import polars as pl
import pytest

from homeworth import HomeworthError, outputs
from homeworth.tables import read_table, with_answers, write_table
from homeworth.tables.formats import writing

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t=A1", "{=A1}", "<r>&</r>"]
AS_TYPED = ["-122.3", "768293169006662066", "02134", "-1,234.50", "1.250", "-", "+3", "96"]


def test_csv_text_never_becomes_a_formula(tmp_path):
    write_table(
        pl.DataFrame({"=name": FORMULAS, "typed": AS_TYPED, "estimate": [1e16] * 8}), tmp_path / "out.csv"
    )
    cells = pl.read_csv(tmp_path / "out.csv", infer_schema=False)
    assert cells["'=name"].to_list() == [f"'{text}" for text in FORMULAS[:6]] + FORMULAS[6:]
    assert (cells["typed"].to_list(), cells["estimate"][0]) == (AS_TYPED, "10000000000000000")


def test_workbook_text_never_becomes_a_formula(tmp_path):
    write_table(pl.DataFrame({"=name": FORMULAS, "typed": AS_TYPED}), tmp_path / "out.xlsx")
    names, typed = openpyxl.load_workbook(tmp_path / "out.xlsx").active.columns
    assert {cell.data_type for cell in names} == {"s"}
    assert [cell.value for cell in typed[1:]] == AS_TYPED


def test_a_workbooks_column_is_numbers_unless_it_holds_codes(tmp_path):
    frame = pl.DataFrame(
        {"area": ["96", "-1.5", "NA"], "zip": ["12345", "02134", None], "gap": [0.1, 0.2, None]}
    )
    write_table(frame, tmp_path / "out.xlsx", formats={"gap": "0.0%"})
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert list(sheet.values)[1:] == [(96, "12345", 0.1), (-1.5, "02134", 0.2), ("NA", None, None)]
    assert (sheet["C2"].number_format, sheet.auto_filter.ref) == ("0.0%", "A1:C4")


def guarded(frames, path):
    with outputs.TABLE.writing(path) as temporary:
        write_table(frames, temporary)


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_batches_are_written_whole_or_not_at_all(tmp_path, sales, ending):
    path = tmp_path / f"out.{ending}"
    guarded(sales.iter_slices(70), path)
    assert read_table(path).cells["price"].cast(pl.Float64).equals(sales["price"])
    before = path.read_bytes()

    def failing():
        yield sales
        raise OSError(28, "No space left on device")

    with pytest.raises(HomeworthError, match="No space left"):
        guarded(failing(), path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_an_unknown_ending_is_refused(tmp_path, sales):
    with pytest.raises(HomeworthError, match=r"'\.csv', '\.xlsx' or '\.parquet'"):
        guarded(sales, tmp_path / "out.txt")


def test_input_columns_named_like_answers_are_kept():
    cells = pl.DataFrame({"estimate": [1], "estimate_input": [2], "note": ["a"]})
    joined = with_answers(cells, pl.DataFrame({"estimate": [3.0], "note": ["b"]}))
    assert joined.row(0, named=True) == {
        "estimate_input_input": 1, "estimate_input": 2, "note_input": "a", "estimate": 3, "note": "b"
    }  # fmt: skip


def test_a_csv_file_tells_excel_that_it_is_utf8_only_where_that_matters(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_BLOCK", 7)
    path, plain = tmp_path / "out.csv", pl.DataFrame({"town": ["Ely", "Rye"] * 5})
    write_table(plain, path)
    assert path.read_bytes() == plain.write_csv().encode()
    write_table([plain, pl.DataFrame({"town": ["Malmö"]})], path)
    assert path.read_bytes() == (plain.write_csv() + "Malmö\n").encode("utf-8-sig")
    assert read_table(path).cells["town"][-1] == "Malmö"
