import numpy as np
import polars as pl

from homeworth.model.features.text import Vocabulary


def test_quantities_are_read_however_they_are_spelled():
    titles = [f"Flat with {number % 4 + 1} bedrooms" for number in range(40)]
    words = Vocabulary.learn(pl.Series(titles), np.arange(40))
    spellings = [
        "Sunny 2BR",
        "Two-bedroom loft",
        "Piso 3 dormitorios",
        "Lisboa T1",
        "Cosy studio",
        "A view",
        None,
    ]
    found = words.read(pl.Series(spellings))[1][:, 1 + words.quantities.index("bedrooms")]
    np.testing.assert_array_equal(found, [2, 2, 3, 1, 0, np.nan, np.nan])


def test_a_word_that_only_one_host_uses_is_not_kept():
    titles = pl.Series(["zorblax garden flat"] * 10 + ["garden room"] * 5)
    words = Vocabulary.learn(titles, np.array([0] * 10 + [1, 2, 3, 4, 5]))
    assert "garden" in words.terms
    assert not any("zorb" in term for term in words.terms)
