import errno
import hashlib
import json
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

import homeworth
from homeworth import HomeworthError
from homeworth.model.storage import archive as store
from homeworth.town import simulate


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def pack(parts, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


@pytest.fixture(scope="module")
def small_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("small") / "small.homeworth"
    homeworth.fit(simulate(40).sales).save(path)
    return path


def test_saving_and_loading_changes_nothing(town_model, town_files, new_town, tmp_path):
    loaded, homes = homeworth.load(town_files / "town.homeworth"), new_town.sales.head(50)
    assert_frame_equal(loaded.predict(homes), town_model.predict(homes), check_exact=True)
    assert loaded.explain(homes.drop("lot"), 3) == town_model.explain(homes.drop("lot"), 3)
    assert loaded.evaluate() == town_model.evaluate()
    loaded.save(tmp_path / "again.homeworth")
    assert parts_of(tmp_path / "again.homeworth").keys() == parts_of(town_files / "town.homeworth").keys()


def test_the_file_holds_plain_formats_only(town_files):
    endings = {Path(name).suffix for name in parts_of(town_files / "town.homeworth")}
    assert endings == {".json", ".safetensors", ".txt", ".parquet"}


def test_a_newer_format_asks_for_an_upgrade(small_file, tmp_path):
    parts = parts_of(small_file) | {"manifest.json": json.dumps({"format_version": store.FORMAT_VERSION + 1})}
    with pytest.raises(HomeworthError, match=r"newer homeworth.*Upgrade"):
        homeworth.load(pack(parts, tmp_path / "new.homeworth"))


def test_damaged_bytes_give_the_products_own_error_or_the_same_prices(small_file, tmp_path):
    whole, path, chance = small_file.read_bytes(), tmp_path / "damaged.homeworth", random.Random(0)
    homes = simulate(3, seed=5).sales
    expected, refused = homeworth.load(small_file).predict(homes), 0
    for turn in range(200):
        damaged = bytearray(whole[: chance.randrange(len(whole))] if turn % 10 == 0 else whole)
        for _ in range(3 * bool(damaged)):
            near_an_end = chance.randrange(-600, 100) % len(damaged)
            damaged[near_an_end if turn % 2 else chance.randrange(len(damaged))] = chance.randrange(256)
        path.write_bytes(damaged)
        try:
            assert_frame_equal(homeworth.load(path).predict(homes), expected)
        except HomeworthError:
            refused += 1
    assert refused > 150


def test_a_part_that_was_edited_is_refused(town_files, tmp_path):
    parts = parts_of(town_files / "town.homeworth")
    trees = next(name for name in parts if name.endswith(".txt"))
    with pytest.raises(HomeworthError, match="damaged"):
        homeworth.load(pack(parts | {trees: parts[trees][:500]}, tmp_path / "edited.homeworth"))


def test_json_of_the_wrong_shape_gives_only_the_products_own_error(small_file, tmp_path):
    parts, chance, refused = parts_of(small_file), random.Random(1), 0
    for _ in range(150):
        model = holder = json.loads(parts["model.json"])
        while True:
            key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (isinstance(holder[key], dict | list) and holder[key]) or chance.random() < 0.15:
                break
            holder = holder[key]
        holder[key] = chance.choice([None, -1, 1e300, "os.system", [], {}, [[1]], True])
        content, manifest = json.dumps(model).encode(), json.loads(parts["manifest.json"])
        manifest["sha256"]["model.json"] = hashlib.sha256(content).hexdigest()
        try:
            homeworth.load(
                pack(parts | {"model.json": content, "manifest.json": json.dumps(manifest)}, tmp_path / "m")
            )
        except HomeworthError:
            refused += 1
    assert refused > 60


def test_a_file_that_unpacks_to_too_much_is_refused(small_file, tmp_path):
    with pytest.raises(HomeworthError, match="past the limit"):
        homeworth.load(
            pack(parts_of(small_file) | {"arrays.safetensors": bytes(60_000_000)}, tmp_path / "big")
        )


def test_a_full_disk_leaves_the_older_model_whole(small_file, town_model, tmp_path, monkeypatch):
    path = tmp_path / "town.homeworth"
    path.write_bytes(small_file.read_bytes())

    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(zipfile.ZipFile, "writestr", full)
    with pytest.raises(HomeworthError, match="No space left"):
        town_model.save(path)
    assert path.read_bytes() == small_file.read_bytes()
    assert list(tmp_path.iterdir()) == [path]


SAVING = """
import os, signal, sys, zipfile, homeworth
model, write = homeworth.load(sys.argv[1]), zipfile.ZipFile.writestr
def dying(archive, info, *rest, **more):
    write(archive, info, *rest, **more)
    if info.filename == "model.json":
        os.kill(os.getpid(), signal.SIGKILL)
if sys.argv[3] == "die":
    zipfile.ZipFile.writestr = dying
for _ in range(5):
    model.save(sys.argv[2])
"""


def test_a_kill_while_saving_leaves_the_older_model_whole(small_file, town_files, tmp_path):
    path = tmp_path / "town.homeworth"
    path.write_bytes(small_file.read_bytes())
    assert (
        subprocess.run([sys.executable, "-c", SAVING, town_files / "town.homeworth", path, "die"]).returncode
        < 0
    )
    assert path.read_bytes() == small_file.read_bytes()


@pytest.mark.slow
def test_two_writers_at_once_leave_one_whole_model(small_file, town_files, tmp_path):
    path, sources = tmp_path / "both.homeworth", (small_file, town_files / "town.homeworth")
    writers = [subprocess.Popen([sys.executable, "-c", SAVING, source, path, "live"]) for source in sources]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert homeworth.load(path).state.sales.about.height in (40, 1500)
    assert list(tmp_path.iterdir()) == [path]
