import bz2
import gzip
import io
import lzma
import os
import re
import signal
import subprocess
import sys
import zipfile

import httpx
import polars as pl
import pytest
from PIL import Image
from web_pages import correct, upload

from homeworth.web import limits
from homeworth.web.intake.guard import Access
from homeworth.web.intake.holding import Held
from homeworth.web.server import listen

CALL = {"rows": [{"area": 100}]}
TABLE = b"id,area\n1,100\n2,90\n"


def zipped(files, packing=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", packing) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize(
    "host",
    ["other.example", "127.0.0.1.other.example:8000", "a@127.0.0.1", "localhost/x", "127.0.0.2", "", "["],
)
def test_foreign_hosts_are_refused(client, host):
    for path in ("/", "/api/health", "/static/app.css"):
        answer = client.get(path, headers={"host": host})
        assert answer.status_code == 403
        assert "village" not in answer.text


@pytest.mark.parametrize("host", ["localhost:9000", "LOCALHOST", "127.0.0.1", "[::1]:8000"])
def test_loopback_names_are_served(client, host):
    assert client.get("/api/health", headers={"host": host}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://other.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:80001"},
        {"origin": "http://127.0.0.1:9000"},
        {"referer": "http://127.0.0.1:8000.other.example/"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_cross_site_posts_are_refused(client, headers):
    for path in ("/", "/api/predict", "/learn/demo", "/models/forget", "/many"):
        assert client.post(path, json=CALL, headers=headers).status_code == 403


def test_own_posts_and_links_from_elsewhere_pass(client):
    own = {"origin": "http://127.0.0.1:8000", "sec-fetch-site": "same-origin"}
    assert client.post("/api/predict", json=CALL, headers=own).status_code == 200
    page = client.get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"})
    assert page.status_code == 200
    assert "script-src 'self';" in page.headers["content-security-policy"]
    assert (
        client.get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-mode": "no-cors"}).status_code
        == 403
    )


def test_another_address_needs_its_token(connect, village):
    access = Access("127.0.0.2")
    client = connect(village.model, "http://127.0.0.2:8000", access=access)
    for path in (
        "/",
        "/?token=wrong",
        "/?token=é",
        "/learn",
        "/api/health",
        "/openapi.json",
        "/static/%2e%2e/app.py",
    ):
        assert client.get(path).status_code in ((404,) if "static" in path else (401,))
    assert (
        client.post("/api/predict", json=CALL, headers={"authorization": "Bearer wrong"}).status_code == 401
    )
    bearer = {"authorization": f"Bearer {access.token}"}
    assert client.post("/api/predict", json=CALL, headers=bearer).status_code == 200
    assert client.get("/", headers=bearer | {"host": "other.example"}).status_code == 403
    opened = client.get(f"/?token={access.token}")
    assert (opened.status_code, str(opened.url)) == (200, "http://127.0.0.2:8000/")
    assert "HttpOnly" in opened.history[0].headers["set-cookie"]
    assert client.get("/many").status_code == 200
    assert Access().token is None


def test_a_large_body_is_refused_whether_or_not_it_states_its_length(client, monkeypatch):
    monkeypatch.setattr(limits, "JSON_BYTES", limits.MB)
    monkeypatch.setattr(limits, "UPLOAD_BYTES", limits.MB)
    start = b'--x\r\nContent-Disposition: form-data; name="table"; filename="a.csv"\r\n\r\n'
    for path, kind in (("/api/predict", "application/json"), ("/many", "multipart/form-data; boundary=x")):
        for body in (start + b" " * limits.MB, iter([start, b" " * limits.MB])):
            answer = client.post(path, content=body, headers={"content-type": kind})
            assert answer.status_code == 413
            assert "limit of 1 MB" in answer.text


def test_too_many_rows_or_cells_are_refused(client, monkeypatch):
    answer = client.post("/api/predict", json={"rows": [{}] * (limits.JSON_ROWS + 1)})
    assert (answer.status_code, "10,000 rows" in answer.text) == (413, True)
    sparse = [{f"column {row % 1500}": 1} for row in range(limits.JSON_ROWS)]
    assert client.post("/api/predict", json={"rows": sparse}).status_code == 413
    monkeypatch.setattr(limits, "TABLE_ROWS", 1)
    parquet = io.BytesIO()
    pl.read_csv(TABLE).write_parquet(parquet)
    for path in ("/api/predict", "/many", "/learn/upload"):
        for content in (TABLE, parquet.getvalue()):
            answer = client.post(path, files={"table": ("big.csv", content)})
            assert (answer.status_code, "big.csv has more than the limit of 1 rows" in answer.text) == (
                413,
                True,
            )


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lzma.compress, lambda text: zipped({"a.csv": text})]
)
def test_a_table_that_unpacks_too_far_is_refused(client, monkeypatch, scratch, pack):
    monkeypatch.setattr(limits, "TABLE_UNPACKED_BYTES", limits.MB)
    assert client.post("/api/predict", files={"table": pack(TABLE)}).status_code == 200
    answer = client.post("/api/predict", files={"table": pack(TABLE + b"3,80\n" * 210_000)})
    assert (answer.status_code, answer.json()["field"]) == (413, "table")
    assert not list(scratch.iterdir())


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_photos_past_their_limits_are_refused(client, village, monkeypatch, scratch):
    vast = io.BytesIO()
    Image.new("1", (12_000, 11_000)).save(vast, "PNG")
    for content, said in ((vast.getvalue(), "megapixels"), (b"text", "not an image")):
        answer = client.post("/api/predict", files={"photos": ("mine.png", content)})
        assert answer.status_code == 422
        assert re.search(f"mine.png.*{said}", answer.json()["detail"])
    one = ("photos", village.photo(0).read_bytes())
    assert client.post("/api/predict", files=[one] * (limits.HOME_PHOTOS + 1)).status_code == 413
    monkeypatch.setattr(limits, "PHOTOS_UNPACKED_BYTES", limits.MB)
    archives = {
        zipped({"1.jpg": bytes(limits.MB + 1)}): 413,
        zipped({"1.jpg": one[1]}, zipfile.ZIP_BZIP2): 422,
        zipped({"notes.txt": "no photo"}): 422,
        zipped({"1.jpg": one[1]})[:-40]: 422,
    }
    for archive, status in archives.items():
        answer = client.post("/api/predict", files={"table": TABLE, "photos": ("all.zip", archive)})
        assert (answer.status_code, answer.json()["field"]) == (status, "photos")
    assert not list(scratch.iterdir())


def test_uploaded_names_choose_no_path(connect, village, tmp_path, scratch):
    client, content = connect(), village.photo(0).read_bytes()
    names = [
        "../../../1.jpg",
        f"{tmp_path}/2.jpg",
        "..\\..\\3.jpg",
        "C:4.jpg",
        "a/../../../5.jpg",
        "6" * 400 + ".jpg",
    ]
    files = [("photos", (name, content)) for name in names]
    files += [("photos", ("all.zip", zipped(dict.fromkeys(names, content))))]
    files += [("table", ("../../../sales.csv", (village.folder / "sales.csv").read_bytes()))]
    page = client.post("/learn/upload", files=files)
    assert "Check how sales.csv was read" in page.text
    [private] = scratch.iterdir()
    stored = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(stored) == 2 * len(names) + 1
    assert all(path.is_relative_to(private) for path in stored)
    assert private.stat().st_mode & 0o077 == 0
    client.post(f"{page.url}/discard")
    assert not list(scratch.iterdir())


def test_messages_name_the_users_file_and_not_ours(client, scratch):
    for content in (gzip.compress(TABLE)[:-9], b"%PDF-1.4", b"", b"PAR1 not really PAR1"):
        answer = client.post("/api/predict", files={"table": ("mine.csv", content)})
        assert answer.status_code == 422
        assert "mine.csv" in answer.text
        assert str(scratch) not in answer.text


def test_a_column_of_paths_reads_nothing_outside_the_folder(connect, village, tiny_encoder, tmp_path):
    import homeworth

    sales = village.sales.with_columns(photo=pl.format("{}.jpg", "id")).drop("id", "owner_name")
    model = homeworth.fit(sales, photos=village.photos, encoder=str(tiny_encoder), fast=True)
    (folder := tmp_path / "photos").mkdir()
    for path in (folder / "inside.jpg", tmp_path / "outside.jpg"):
        path.write_bytes(village.photo(0).read_bytes())
    (folder / "link.jpg").symlink_to(tmp_path / "outside.jpg")
    names = ["inside.jpg", None, "../outside.jpg", str(tmp_path / "outside.jpg"), "link.jpg"]
    call = {"rows": [{"area": 100, "photo": name} for name in names]}
    inside, without, *outside = connect(model, photos=folder).post("/api/predict", json=call).json()["rows"]
    assert inside["estimate"] != without["estimate"]
    for row in outside:
        assert row["estimate"] == without["estimate"]
        assert "outside the photo folder" in row["note"]
    rows = connect(model).post("/api/predict", json=call).json()["rows"]
    assert {row["estimate"] for row in rows} == {without["estimate"]}


def test_what_is_held_is_bounded_and_expires(monkeypatch):
    held = Held(most_items=3, most_bytes=100)
    first, second = held.put("a", 40), held.put("b", 40)
    assert held.get(first) == "a"
    third = held.put("c", 40)
    assert [held.get(key) for key in (first, second, third)] == ["a", None, "c"]
    monkeypatch.setattr(limits, "HELD_SECONDS", 0)
    held.sweep()
    assert held.get(first) is None


def test_serve_refuses_bad_options(cli, tmp_path, monkeypatch):
    with listen("127.0.0.1", 0) as taken:
        ran = cli("serve", "--port", taken.getsockname()[1])
    assert (ran.code, "Choose another --port" in ran.err) == (2, True)
    assert cli("serve", tmp_path / "none.homeworth", "--port", 0).code == 2
    assert cli("serve", "--photos", tmp_path / "none").code == 2
    monkeypatch.setenv("HOMEWORTH_TOKEN", "short")
    assert "HOMEWORTH_TOKEN" in cli("serve").err


@pytest.mark.slow
def test_serve_prints_a_link_with_its_token_and_leaves_nothing_behind(village, scratch):
    command = [sys.executable, "-m", "homeworth", "serve", "--port", "0", "--host", "127.0.0.2"]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            link = server.stdout.readline().split()[-1]
            with httpx.Client(
                base_url=link.partition("?")[0], follow_redirects=True, timeout=60, trust_env=False
            ) as client:
                assert client.get("/learn").status_code == 401
                assert "Try the demo" in client.get(link).text
                page = upload(client, (village.folder / "sales.csv").read_bytes())
                assert "Cancel" in correct(client, page, {"start": "yes"}).text
                assert list(scratch.iterdir())
        finally:
            server.send_signal(signal.SIGHUP)
    assert not list(scratch.iterdir())
