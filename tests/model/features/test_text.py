import numpy as np
import polars as pl
import pytest

from homeworth.model.features.text import Vocabulary


@pytest.mark.parametrize("cells", [["sunny flat", "dark flat", None], [["pool", "lift"], ["lift"], None]])
def test_copies_of_one_cell_are_read_as_it_is_among_others(cells):
    column = pl.Series(cells * 4)
    words = Vocabulary.learn(column, np.arange(12))
    used, numbers = words.read(column)
    for row in (0, 1, 1, 2, 0):
        copies = words.read(column[[row, row]])
        np.testing.assert_array_equal(copies[0].toarray(), used.toarray()[[row, row]])
        np.testing.assert_array_equal(copies[1], numbers[[row, row]])
