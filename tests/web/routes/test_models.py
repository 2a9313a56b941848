"""What the server keeps from one run to the next. Each `connect` is a new server on the same data folder."""

import os
import re

import pytest
from web_pages import error_beside, price_of, rounded, text_of, words_of

import homeworth
from homeworth.town import simulate
from homeworth.web.intake.guard import Access

ROW = {"area": 120}


def worth(model):
    return model.predict(ROW)["estimate"][0]


def keys(client):
    """Of the listed models, by name."""
    found = re.findall(r'<h2 id="model-(\w+)">([^<]*)', client.get("/models").text)
    return {name.strip(): key for key, name in found}


@pytest.fixture
def plain_file(plain_model, tmp_path):
    plain_model.save(file := tmp_path / "plain.homeworth")
    return file


@pytest.fixture
def public(connect):
    def start(model=None):
        client = connect(model, "http://127.0.0.2:8000", access=(access := Access("127.0.0.2")))
        client.headers["authorization"] = f"Bearer {access.token}"
        return client

    return start


def test_a_model_is_kept_at_once_and_the_last_in_use_comes_back(
    connect, village, plain_model, plain_file, home
):
    first = connect(plain_file)
    plain_file.unlink()
    assert price_of(connect()) == worth(plain_model)
    first.post("/learn/open", files={"model": ("mine.homeworth", village.file.read_bytes())})
    second = connect()
    assert price_of(second) == worth(village.model)
    assert list(keys(second)) == ["mine", "plain"]
    assert f"within {village.model.evaluate()['mdape']:.1%} of the price" in words_of(second.get("/models"))
    assert "140 rows and their photos in sales.csv" in words_of(second.get("/models"))
    assert second.get(f"/models/{keys(second)['mine']}/file").content == village.file.read_bytes()
    second.post(f"/models/{keys(second)['plain']}/use")
    assert price_of(connect()) == worth(plain_model)
    if os.name == "posix":
        assert {path.stat().st_mode & 0o077 for path in (home, *home.rglob("*"))} == {0}


def test_a_model_is_listed_once_under_the_users_name_until_it_is_removed(connect, village, plain_file, home):
    client = connect(plain_file)
    [key] = keys(client).values()
    assert error_beside(client.post(f"/models/{key}/name", data={f"name.{key}": " "}), f"name.{key}")
    client.post(f"/models/{key}/name", data={f"name.{key}": "Mill End"})
    assert keys(connect(plain_file)) == {"Mill End": key}
    client.post("/learn/open", files={"model": ("Mill End.homeworth", village.file.read_bytes())})
    client.post(f"/models/{keys(client)['Mill End (2)']}/remove")
    for each in (client, connect()):  # the other model may be of another town, so it does not step in
        assert "No model is in use" in each.get("/").text
        assert each.post("/api/predict", json={"rows": [ROW]}).status_code == 409
    assert [path.parent.name for path in home.rglob("*.homeworth")] == [key]
    for wrong in ("..", "%2e%2e", "in-use", "0" * 16):
        client.post(f"/models/{wrong}/remove")
    assert list(keys(client)) == ["Mill End"]


def test_the_photo_folder_comes_back_with_its_model(connect, village):
    connect(village.file, photos=village.photos)
    assert "/sales/" in connect().post("/", data={"fact.area": "120"}).text
    assert "/sales/" not in connect(village.file).post("/", data={"fact.area": "120"}).text


def test_a_new_model_takes_over_from_the_demo_and_from_no_other(connect, village, plain_model, plain_file):
    client = connect()
    library = client.app.state.site.models
    library.offer(library.keep(village.file, "demo", demo="Made up."))
    library.offer(library.keep(plain_file, "mine"))
    library.offer(library.keep(village.file, "demo"))
    assert price_of(client) == worth(plain_model)


def test_a_public_server_neither_shows_nor_changes_what_earlier_runs_kept(
    connect, public, village, plain_file, home
):
    private = connect(plain_file)
    [key] = keys(private).values()
    private.post(f"/models/{key}/name", data={f"name.{key}": "Secret estate"})
    saved = private.post("/valuations", data={"fact.area": "120", "title": "Secret home"}).url.path
    before = {path: path.read_bytes() for path in home.rglob("*/*/*")}
    empty = public()
    assert not empty.get("/api/health").json()["model"]
    for path in (saved, f"{saved}/form", f"/models/{key}", f"/models/{key}/file", f"/?model={key}"):
        assert empty.get(path).status_code == 404
    for client in (empty, given := public(plain_file)):
        assert not re.search(f"Secret|{re.escape(str(home))}", client.get("/models").text)
        client.post(f"/models/{key}/name", data={f"name.{key}": "Changed"})
        client.post(f"{saved}/remove")
        client.post("/models/forget")
    assert {path: path.read_bytes() for path in home.rglob("*/*/*")} == before
    given.post("/learn/open", files={"model": ("theirs.homeworth", village.file.read_bytes())})
    assert list(keys(given)) == ["theirs"]
    assert list(keys(connect())) == ["theirs", "Secret estate"]


def test_a_saved_valuation_opens_again_even_without_its_model(connect, village, plain_file):
    client, photo = connect(village.file), village.photo(0)
    typed = {"fact.area": "120", "title": "The <b>mill</b>"}
    saved = client.post("/valuations", data=typed, files={"photos": photo.read_bytes()})
    amount = rounded(village.model.predict(ROW, photos=[[photo]])["estimate"][0])
    client = connect(plain_file)
    assert f"The <b>mill</b> {amount}" in words_of(client.get("/models"))
    assert text_of(client.get(f"{saved.url}/form"), "estimate") == amount
    client.post(f"/models/{keys(client)['village']}/remove")
    assert client.get(saved.url).text.partition("<main")[2] == saved.text.partition("<main")[2]
    assert 'value="120"' in client.get(f"{saved.url}/form").text
    client.post(f"{saved.url}/remove")
    assert client.get(saved.url).status_code == 404


def test_everything_can_be_deleted(connect, village, home, tmp_path, monkeypatch):
    monkeypatch.setenv("HOMEWORTH_CACHE", str(cache := tmp_path / "cache"))
    client = connect(village.file)
    client.post("/valuations", data={"preparer": "An agent"}, files={"photos": village.photo(0).read_bytes()})
    assert str(home) in client.get("/models").text
    assert any(path.is_file() for path in cache.rglob("*"))
    (home / "notes.txt").write_text("not ours")
    client.post("/models/forget", data={"cache": "on"})
    assert [path.name for folder in (home, cache) for path in folder.rglob("*") if path.is_file()] == [
        "notes.txt"
    ]
    assert not client.get("/api/health").json()["model"]


def test_damage_in_the_data_folder_costs_only_what_is_damaged(
    connect, village, plain_model, plain_file, home
):
    connect(plain_file)
    known = keys(connect(village.file))
    (home / "models" / known["village"] / "model.homeworth").write_bytes(b"cut short")
    (home / "models" / known["plain"] / "record.json").write_text("{")
    client = connect()
    assert "“village” is damaged" in text_of(client.post(f"/models/{known['village']}/use"), "problem")
    client.post(f"/models/{known['plain']}/use")
    assert price_of(client) == worth(plain_model)
    assert price_of(connect(village.file)) == price_of(connect()) == worth(village.model)


def test_a_folder_that_cannot_be_written_loses_no_model(connect, plain_model, plain_file, home, tmp_path):
    home.write_text("a file in the way")
    client = connect(plain_file)
    assert price_of(client) == worth(plain_model)
    assert "not kept, so download it" in words_of(client.get("/models"))
    (copy := tmp_path / "copy.homeworth").write_bytes(
        client.get(f"/models/{keys(client)['plain']}/file").content
    )
    assert worth(homeworth.load(copy)) == worth(plain_model)
    assert "Cannot write" in words_of(client.post("/valuations", data={"fact.area": "120"}))


def test_a_file_that_is_no_model_is_not_kept(connect, scratch):
    client = connect()
    page = client.post("/learn/open", files={"model": ("mine.homeworth", b"not a model")})
    assert error_beside(page, "model").startswith("mine.homeworth is damaged")
    assert not keys(client)
    assert not list(scratch.iterdir())


@pytest.mark.slow
def test_a_model_that_is_no_better_than_the_median_says_so_first(connect):
    sales = simulate(200, 3).sales
    client = connect(
        homeworth.fit(sales.select("area", "age").with_columns(sales["price"].reverse()), fast=True)
    )
    page = client.get(f"/models/{keys(client)['model']}")
    assert text_of(page, "verdict").startswith("Do not rely on this model.")
