import logging
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

pytest_plugins = ["photo_fixtures"]

os.environ.setdefault("JAX_NUMPY_RANK_PROMOTION", "raise")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """No test touches the user's own cache or kept models."""
    os.environ["HOMEWORTH_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["HOMEWORTH_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def notices_reach_caplog():
    """The command line keeps its notices from the root logger, and earlier tests run it in this process."""
    logging.getLogger("homeworth").propagate = True


@pytest.fixture(scope="session")
def shared():
    """The folder of real markets and exports beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the real markets are not beside the checkout")
    return folder


@dataclass
class Ran:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capfd):
    """Run the command line in this process."""
    from homeworth.cli.app import main

    def run(*arguments):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["homeworth", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Ran(ended.value.code or 0, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def town():
    """Three years of simulated sales."""
    from homeworth.town import simulate

    return simulate(1500, seed=1)


@pytest.fixture(scope="session")
def new_town():
    """Other homes of the same town and years."""
    from homeworth.town import simulate

    return simulate(2500, seed=2)


@pytest.fixture(scope="session")
def town_model(town):
    """The default fit of `town`."""
    import homeworth

    return homeworth.fit(town.sales)


@pytest.fixture(scope="session")
def town_files(town, new_town, town_model, tmp_path_factory):
    """A folder with sales.csv, new.csv and town.homeworth. Tests must not change them."""
    folder = tmp_path_factory.mktemp("town")
    town.sales.write_csv(folder / "sales.csv")
    new_town.sales.head(200).write_csv(folder / "new.csv")
    town_model.save(folder / "town.homeworth")
    return folder
