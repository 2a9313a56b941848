"""A file is replaced only if homeworth wrote it and nobody has worked in it since, or by force."""

import shutil
import zipfile

import openpyxl
import polars as pl
import pytest

import homeworth
from homeworth import HomeworthError, outputs

TERMS = ("--terms", "log(area) + age")
COMMANDS = {  # each ends with the option that names the file
    "columns.toml": ("inspect", "sales.csv", "--save-columns"),
    "fitted.homeworth": ("fit", "few.csv", "--fast", "-o"),
    "adapted.homeworth": ("adapt", "town.homeworth", "--quartiles", 1, 2, 3, "--fast", "-o"),
    "priced.csv": ("predict", "town.homeworth", "few.csv", "-o"),
    "priced.xlsx": ("predict", "town.homeworth", "few.csv", "-o"),
    "deals.parquet": ("deals", "town.homeworth", "few.csv", "-o"),
    "grid.xlsx": ("explain", "town.homeworth", "few.csv", "-o"),
    "letter.html": ("explain", "town.homeworth", "few.csv", "--html"),
    "report.html": ("evaluate", "town.homeworth", "--html"),
    "backtest.html": ("backtest", "few.csv", "--fast", "--periods", 1, "--html"),
    "index.html": ("index", "town.homeworth", "-o"),
    "logo.svg": ("index", "town.homeworth", "-o"),
    "index.csv": ("index", "town.homeworth", "-o"),
    "roll.csv": ("roll", "town.homeworth", "few.csv", "--as-of", "2024-01-01", "-o"),
    "roll.html": ("roll", "town.homeworth", "few.csv", "--as-of", "2024-01-01", "--html"),
    "ratios.html": ("ratios", "few.csv", "--estimate", "area", "--html"),
    "paper.md": ("formula", "few.csv", *TERMS, "--table"),
    "formula.homeworth": ("formula", "few.csv", *TERMS, "-o"),
}


@pytest.fixture
def folder(town_files, town, tmp_path, monkeypatch):
    shutil.copytree(town_files, tmp_path, dirs_exist_ok=True)
    town.sales.head(80).write_csv(tmp_path / "few.csv")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def refusal(write):
    with pytest.raises(HomeworthError) as error:
        write()
    return error.value.notice.code


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_keeps_what_is_the_users(cli, folder, name):
    command, file = (*COMMANDS[name], name), folder / name
    file.write_bytes(b"my own work")
    ran = cli(*command)
    assert (ran.code, "--force" in ran.err, file.read_bytes()) == (2, True, b"my own work")
    assert cli(*command, "--force").code == cli(*command).code == 0
    if not name.endswith(".homeworth"):
        file.write_bytes(edited := file.read_bytes() + b" ")
        assert (cli(*command).code, file.read_bytes()) == (2, edited)


@pytest.mark.slow
def test_every_python_writer_keeps_what_is_the_users(folder, town_model):
    fitted, roll = (
        homeworth.fit_formula("few.csv", terms="age"),
        town_model.roll("few.csv", as_of="2024-01-01"),
    )
    statement = town_model.explain("few.csv")
    writers = {
        "a.csv": town_model.save,
        "b.csv": fitted.save,
        "c.md": fitted.save_table,
        "d.csv": roll.save,
        "e.html": town_model.index().report().save,
        "f.xlsx": lambda path, **force: homeworth.write_grid(statement, path, **force),
        "g.toml": lambda path, **force: homeworth.inspect("few.csv", save_columns=path, **force),
        "h.html": lambda path, **force: homeworth.ratios("few.csv", estimate="area", html=path, **force),
    }
    for name, write in writers.items():
        (folder / name).write_bytes(b"mine")
        assert refusal(lambda: write(name)) == "files.not_ours", name  # noqa: B023
        assert (folder / name).read_bytes() == b"mine"
        write(name, force=True)
        write(name)


def test_a_reviewers_column_and_a_changed_adjustment_are_kept(folder, town_model):
    roll, statement = town_model.roll("few.csv", as_of="2024-01-01"), town_model.explain("few.csv")
    roll.save("roll.csv")
    pl.read_csv("roll.csv").with_columns(checked=pl.lit("yes")).write_csv("roll.csv")
    homeworth.write_grid(statement, "grid.xlsx")
    book = openpyxl.load_workbook("grid.xlsx")
    book.active["E8"] = 5000
    book.save("grid.xlsx")
    assert refusal(lambda: roll.save("roll.csv")) == "files.not_ours"
    assert refusal(lambda: homeworth.write_grid(statement, "grid.xlsx")) == "files.not_ours"


def test_one_kind_of_result_does_not_replace_another(folder, town_model, town):
    town_model.roll("few.csv", as_of="2024-01-01").save("roll.csv")
    one = town_model.roll("few.csv", as_of="2024-01-01", find=town.sales["id"][0])
    for write in (one.save, town_model.save):
        assert refusal(lambda: write("roll.csv")) == "files.other_product"  # noqa: B023


def test_a_moved_folder_is_still_ours_and_a_copy_under_another_name_is_the_users(tmp_path):
    (tmp_path / "here").mkdir()
    outputs.PAGE.write_text("first", tmp_path / "here/page.html")
    moved = (tmp_path / "here").rename(tmp_path / "there")
    shutil.copy(moved / "page.html", moved / "final.html")
    outputs.PAGE.write_text("second", moved / "page.html")
    assert refusal(lambda: outputs.PAGE.write_text("second", moved / "final.html")) == "files.not_ours"


def test_a_file_that_is_saved_during_the_work_is_kept(tmp_path):
    def slow_write():
        with outputs.PAGE.writing(tmp_path / "page.html") as temporary:
            temporary.write_text("ours")
            (tmp_path / "page.html").write_text("theirs")

    assert refusal(slow_write) == "files.not_ours"
    assert [path.read_text() for path in tmp_path.iterdir()] == ["theirs"]


def test_a_whole_model_needs_no_receipt(folder, town_model, monkeypatch):
    monkeypatch.setenv("HOMEWORTH_CACHE", str(folder / "sales.csv" / "unusable"))
    town_model.save("town.homeworth")
    with zipfile.ZipFile("town.homeworth", "a") as archive:
        archive.writestr("notes.txt", "mine")
    assert refusal(lambda: town_model.save("town.homeworth")) == "files.not_ours"


@pytest.mark.parametrize("command", ["predict", "deals"])
def test_an_input_is_kept_and_the_check_comes_before_any_work(cli, folder, command):
    assert cli("predict", "town.homeworth", "few.csv", "-o", "priced.csv").code == 0
    for inputs in (["priced.csv"], ["few.csv", "--join", "priced.csv:id"]):
        ran = cli(command, "absent.homeworth", *inputs, "-o", "priced.csv")
        assert (ran.code, "is an input" in ran.err) == (2, True)
    assert "no model file" in cli(command, "absent.homeworth", "few.csv", "-o", "sales.csv", "--force").err


def test_two_results_need_two_files(cli, folder):
    ran = cli("explain", "town.homeworth", "few.csv", "-o", "both.xlsx", "--html", "both.xlsx")
    assert (ran.code, (folder / "both.xlsx").exists()) == (2, False)
