import pytest

from homeworth import town
from homeworth.photos import Encoding, PhotoSettings


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    """A small town whose prices depend much on what the photos show, and its photos in the rows' order."""
    folder = tmp_path_factory.mktemp("drawn")
    homes = town.simulate(160, seed=3, finish=2)
    town.draw_photos(homes, folder)
    return homes, [folder / f"{home}.jpg" for home in homes.sales["id"]]


@pytest.fixture
def photos(drawn):
    return drawn[1]


@pytest.fixture
def tiny(tiny_encoder):
    return Encoding(PhotoSettings.choose(tiny_encoder))


@pytest.fixture
def new_cache(tmp_path_factory, monkeypatch):
    """Each call moves the cache to an empty folder."""

    def move():
        folder = tmp_path_factory.mktemp("cache")
        monkeypatch.setenv("HOMEWORTH_CACHE", str(folder))
        return folder

    return move
