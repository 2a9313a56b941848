"""The pages without a browser, and so without their script."""

import html
import io
import re
import time

import polars as pl
import pytest

import homeworth
from homeworth.money import money
from homeworth.town import simulate
from homeworth.web import limits
from homeworth.web.models.fields import Form


def text_of(page, name):
    found = re.search(rf'id="{name}"[^>]*>(.*?)</(?:p|div)>', page.text, re.DOTALL)
    return found and " ".join(html.unescape(re.sub(r"<[^>]*>", "", found[1])).split())


def error_beside(page, name):
    field = re.search(rf'id="([^"]+)" name="{re.escape(name)}"[^>]*aria-invalid', page.text)
    return field and text_of(page, f"{field[1]}-error")


def wait_for_fit(client):
    deadline = time.monotonic() + 180
    while client.get("/api/health").json()["fitting"] and time.monotonic() < deadline:
        time.sleep(0.2)
    return client.get("/learn")


@pytest.fixture(scope="module")
def kinds(village):
    """A model of each kind, and what to type into its form."""
    sales = simulate(70, 5).sales
    markets = pl.concat(
        [sales.with_columns(city=pl.lit("Ash")), simulate(70, 6).sales.with_columns(city=pl.lit("Elm"))]
    )
    several = homeworth.fit(markets, market="city", fast=True)
    area = {"fact.area": "120"}
    return {
        "no date or place": (homeworth.fit(sales.select("area", "age", "price"), fast=True), area),
        "no facts": (homeworth.fit(sales.select("price"), fast=True), {}),
        "formula": (homeworth.fit(sales, formula="price ~ a * area + b * lot"), area | {"fact.lot": "400"}),
        "markets": (several, area | {"market": "Elm"}),
        "adapted": (several.adapt(simulate(40, 7).sales, fast=True), area),
        "adapted by quartiles": (several.adapt(quartiles=(100, 150, 220)), area),
    }


@pytest.mark.parametrize(
    "kind", ["no date or place", "no facts", "formula", "markets", "adapted", "adapted by quartiles"]
)
def test_every_page_works_for_every_kind_of_model(connect, kinds, kind):
    model, typed = kinds[kind]
    client = connect(model)
    row = {name.removeprefix("fact."): text for name, text in typed.items() if name != "market"}
    expected = model.predict([row], market=typed.get("market"))["estimate"][0]
    page = client.post("/", data=typed | {"asking": str(round(expected))})
    assert text_of(page, "estimate") == money(expected)
    assert text_of(page, "verdict").startswith("Fairly priced")
    printed = client.post(
        "/valuation", data=typed | {"asking": str(round(expected)), "title": "Mill <b>"}
    ).text
    assert all(text in printed for text in ("inside the 80% range", "Mill &lt;b&gt;"))
    assert f"{round(expected, -3):,.0f}" in printed
    assert client.get(html.unescape(re.search('data-address="(.*?)"', page.text)[1])).text == page.text
    for path in ("/", "/many", "/learn", "/report", "/api"):
        assert client.get(path).status_code == 200
    table = simulate(20, 8).sales.write_csv().encode()
    priced = client.post(
        "/many", data={"judge": "on", "market": typed.get("market", "")}, files={"table": table}
    )
    assert text_of(priced, "count").startswith("20 rows")
    assert client.get(f"{priced.url}/rows/1").status_code == 200


def test_the_facts_that_matter_most_lead(village):
    form, importance = Form.of(village.model.state), village.model.state.engine.importance
    assert min(importance[one.column] for one in form.leading if one.kind != "place") >= max(
        importance[one.column] for one in form.folded
    )
    [district] = [one for one in form.leading + form.folded if one.column == "district"]
    assert {value for value, _ in district.choices} == set(village.sales["district"])


@pytest.mark.parametrize(
    ("typed", "field", "said"),
    [
        ({"fact.age": "old"}, "fact.age", "Enter a number."),
        ({"fact.latitude": "52.2"}, "fact.longitude", "A place needs both coordinates."),
        ({"fact.latitude": "152", "fact.longitude": "5"}, "fact.latitude", "Enter a coordinate"),
        ({"asking": "-5"}, "asking", "Enter a price above zero."),
        ({"as_of": "soon"}, "as_of", "Enter a date"),
        ({"level": "2"}, "level", "Choose one"),
    ],
)
def test_bad_input_is_shown_beside_its_field_with_the_form_kept(client, typed, field, said):
    page = client.post("/", data={"fact.area": "123"} | typed)
    assert page.status_code == 422
    assert error_beside(page, field).startswith(said)
    assert all(f'"{text}"' in page.text or f">{text}<" in page.text for text in ("123", *typed.values()))
    assert text_of(page, "estimate") is None


def test_photos_stay_between_posts_and_a_bad_one_costs_no_other(client, village, scratch):
    files = [("photos", ("front.jpg", village.photo(0).read_bytes())), ("photos", ("notes.jpg", b"text"))]
    page = client.post("/", files=files)
    assert "notes.jpg: it is not an image" in error_beside(page, "photos")
    assert not list(scratch.iterdir())
    [key] = re.findall(r'name="photo" value="(.*?)"', page.text)
    typed = {"photo": key, "fact.area": "120"}
    expected = village.model.predict({"area": 120}, photos=[[village.photo(0)]])["estimate"][0]
    assert text_of(client.post("/", data=typed), "estimate") == money(expected)
    printed = client.post("/valuation", data=typed).text
    assert f"{round(expected, -3):,.0f}" in printed
    assert printed.count("data:image/jpeg") == 1 + 5
    without = village.model.predict({"area": 120})["estimate"][0]
    assert text_of(client.post("/", data=typed | {"remove": key}), "estimate") == money(without)
    assert client.get(f"/photos/{key}.jpg").status_code == 404
    assert "Add it again" in error_beside(client.post("/", data=typed), "photos")


def test_one_homes_photos_are_limited_however_many_posts_bring_them(client, village, monkeypatch):
    content = village.photo(0).read_bytes().ljust(600_000)
    monkeypatch.setattr(limits, "REQUEST_BYTES", limits.MB)
    [key] = re.findall(r'name="photo" value="(.*?)"', client.post("/", files={"photos": content}).text)
    page = client.post("/", data={"photo": key}, files={"photos": content})
    assert page.status_code == 413
    assert "limit of 1 MB" in error_beside(page, "photos")
    assert text_of(page, "estimate")


def test_a_model_of_photos_alone_asks_for_nothing_else(connect, village, tiny_encoder):
    sales = village.sales.select("id", "price")
    model = homeworth.fit(sales, photos=village.photos, encoder=str(tiny_encoder), fast=True)
    client = connect(model, photos=village.photos)
    assert 'name="fact.' not in client.get("/").text
    page = client.post("/", files={"photos": village.photo(0).read_bytes()})
    expected = money(model.predict(village.photo(0))["estimate"][0])
    assert text_of(page, "estimate") == expected
    table = {"table": village.new.select("id", "price").write_csv()}
    assert expected in client.post("/many", data={"folder": "on"}, files=table).text
    assert "prices photos alone" in error_beside(client.post("/many", files=table), "table")


def test_other_photos_of_the_same_names_are_not_shown_as_look_alikes(connect, village, tmp_path):
    names = sorted(village.photos.iterdir())
    for name, other in zip(names, reversed(names), strict=True):
        (tmp_path / name.name).write_bytes(other.read_bytes())
    page = connect(village.model, photos=tmp_path).post("/", files={"photos": village.photo(0).read_bytes()})
    assert text_of(page, "estimate")
    assert "/sales/" not in page.text


def test_downloads_equal_the_command_line(client, village, cli, tmp_path, scratch):
    table = village.folder / "new.csv"
    for command, data in (("predict", {"folder": "on"}), ("deals", {"folder": "on", "judge": "on"})):
        cli(command, village.file, table, "--photos", village.photos, "-o", tmp_path / "out.csv")
        page = client.post("/many", data=data, files={"table": table.read_bytes()})
        assert client.get(f"{page.url}/download.csv").content == (tmp_path / "out.csv").read_bytes()
    assert not list(scratch.iterdir())


def test_downloads_follow_the_order_and_the_filters(client, village):
    page = client.post("/many", files={"table": (village.folder / "new.csv").read_bytes()})
    view = {"sort": village.new.columns.index("area"), "down": True, "find": "OLD town", "least": "200,000"}
    rows = pl.read_excel(io.BytesIO(client.get(f"{page.url}/download.xlsx", params=view).content))
    expected = village.model.predict(village.new).filter(pl.col("estimate") >= 200_000, district="Old Town")
    assert rows["area"].cast(float).to_list() == expected["area"].sort(descending=True).to_list() != []
    assert rows["owner_name"].str.starts_with("=cmd").all()
    assert error_beside(client.get(page.url, params={"most": "dear"}), "most")
    assert "No row matches" in client.get(page.url, params={"find": "(.*", "page": 9, "sort": "?"}).text
    assert client.get("/many/gone").status_code == 404


def test_a_table_without_prices_gets_estimates_and_a_wrong_one_a_reason(client, village):
    page = client.post("/many", data={"judge": "on"}, files={"table": village.new.drop("price").write_csv()})
    assert "Estimates in" in page.text
    page = client.post("/many", data={"sheet": "mine"}, files={"table": b"colour,shape\nred,round\n"})
    assert "none of the columns" in error_beside(page, "table")
    assert 'value="mine"' in page.text
    assert "Choose one table" in error_beside(client.post("/many"), "table")


def test_a_fit_can_be_corrected_cancelled_and_run_again(connect, kinds, scratch, tmp_path):
    old = kinds["no facts"][0]
    client, sales = (
        connect(old),
        simulate(80, 9).sales.rename({"price": "x1"}).with_columns(x2=pl.col("lot") * 900),
    )
    sales.write_csv(table := tmp_path / "my sales.csv")
    page = client.post("/learn/upload", files={"table": (table.name, table.read_bytes())})
    assert "Cannot tell which column of my sales.csv is the price" in text_of(page, "problem")
    assert "--" not in text_of(page, "problem")
    role = {name: f"role.{position}" for position, name in enumerate(sales.columns)}
    page = client.post("/learn/columns", data={role["x1"]: "price", role["x2"]: "price", "start": "yes"})
    assert "x1 is already the Price" in error_beside(page, role["x2"])
    typed = {
        role["x1"]: "price",
        role["x2"]: "ignore",
        "where": "district!=Orchard",
        "fast": "on",
        "start": "yes",
    }
    client.post("/learn/columns", data=typed)
    assert client.get("/api/health").json()["fitting"]
    assert client.post("/learn/discard").status_code == 409
    page = client.post("/learn/cancel")
    assert "was cancelled" in page.text
    assert 'value="district!=Orchard"' in page.text
    client.post("/learn/columns", data=typed)
    page = wait_for_fit(client)
    assert not list(scratch.iterdir())

    def price():
        return client.post("/api/predict", json={"rows": [{"area": 120}]}).json()["rows"][0]["estimate"]

    assert price() == old.predict({"area": 120})["estimate"][0]  # until the user says otherwise
    key = re.search("/models/(.*?)/use", page.text)[1]
    client.post(f"/models/{key}/use")
    expected = homeworth.fit(table, price="x1", ignore="x2", where="district!=Orchard", fast=True)
    assert price() == expected.predict({"area": 120})["estimate"][0]
    assert client.get(f"/models/{key}/file").headers["content-disposition"].endswith("my-sales.homeworth")


def test_a_failed_fit_says_why_and_keeps_the_upload_for_a_while(connect, village, scratch, monkeypatch):
    client = connect()
    files = {"table": village.sales.write_csv(), "photos": ("nobody.jpg", village.photo(0).read_bytes())}
    client.post("/learn/upload", files=files)
    assert error_beside(client.post("/learn/columns", data={"where": "colour=red"}), "where")
    client.post("/learn/columns", data={"start": "yes"})
    assert text_of(wait_for_fit(client), "problem").startswith("No photo in the upload belongs to a row.")
    assert client.post("/learn/upload", files={"table": b"%PDF-1.4"}).status_code == 422
    assert "Check how" in client.get("/learn").text
    monkeypatch.setattr(limits, "DRAFT_SECONDS", 0)
    client.app.state.site.sweep()
    assert not list(scratch.iterdir())


def test_a_model_file_can_be_opened(connect, village, scratch):
    client = connect()
    page = client.post("/learn/open", files={"model": ("mine.homeworth", b"not a model")})
    assert error_beside(page, "model").startswith("mine.homeworth is damaged")
    assert "What is it worth?" in client.post("/learn/open", files={"model": village.file.read_bytes()}).text
    assert not list(scratch.iterdir())
