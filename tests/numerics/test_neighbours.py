import numpy as np
import pytest

from homeworth.numerics.neighbours import KeyIndex, Neighbours, equal_rows, merged, on_globe


@pytest.mark.parametrize("seed", range(3))
def test_the_nearest_are_those_that_a_full_search_finds(seed):
    known, asked = np.random.default_rng(seed).normal(size=(2, 80, 2))
    known[::7, 0] = np.nan
    every = np.linalg.norm(asked[:, None] - known[None], axis=2)
    apart, near = Neighbours(known).nearest(asked, 5)
    assert (near == np.argsort(every, axis=1)[:, :5]).all()
    assert apart == pytest.approx(np.sort(every, axis=1)[:, :5])


def test_neighbours_that_are_lacking_are_marked():
    known, asked = np.array([[0.0], [np.nan], [9.0]]), np.array([[1.0], [np.nan]])
    apart, near = Neighbours(known).nearest(asked, 3, within=5)
    assert near.tolist() == [[0, -1, -1], [-1, -1, -1]]
    np.testing.assert_equal(apart, [[1, np.inf, np.inf], [np.nan] * 3])
    assert np.isnan(Neighbours(known[:0]).nearest(asked, 1)[0]).all()


def test_distances_on_the_globe_cross_the_date_line():
    one, other = on_globe(np.array([60.0, 60.0]), np.array([179.99, -179.99]))
    assert np.linalg.norm(one - other) == pytest.approx(1.112, rel=1e-3)


def test_rows_are_found_by_their_key_unless_too_many_share_it():
    index, keys = KeyIndex(np.array([7, 0, 5, 7, 5, 5, 0])), np.array([7, 5, 0, 9])
    assert index.rows(keys, 2).tolist() == [[0, 3], [-1, -1], [-1, -1], [-1, -1]]
    assert index.rows(keys, 2, first_of_more=True)[1].tolist() == [2, 4]
    assert merged([np.array([[3, 0], [-1, -1]]), np.array([[3], [4]])]).tolist() == [[0, 3], [-1, 4]]


def test_rows_are_grouped_by_their_flags():
    flags = np.array([[1, 0], [0, 1], [1, 0]], bool)
    assert sorted(rows.tolist() for rows in equal_rows(flags)) == [[0, 2], [1]]
    assert equal_rows(flags[:0]) == []
