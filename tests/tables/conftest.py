import polars as pl
import pytest

from homeworth.town import simulate


@pytest.fixture(scope="session")
def sales():
    """300 made-up sales."""
    return simulate(300, seed=3).sales


@pytest.fixture
def saved(tmp_path):
    """Write text, bytes or a frame to a file, and give its path."""

    def save(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        if isinstance(content, pl.DataFrame):
            content = content.write_csv()
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save
