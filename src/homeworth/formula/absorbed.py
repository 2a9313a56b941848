"""Categories with too many levels to be solved for together with the other coefficients.

Each row has one level of a category, so the levels' cross products are sparse, and they can be eliminated
from every weighted least squares problem (Frisch, Waugh and Lovell). The result is exact.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, diags_array
from scipy.sparse.linalg import SuperLU, splu

from homeworth.arrays import Floats, Ints, Mask

REDUNDANT = 1e-6  # of a level's own sum of squares: what is left once the other levels have had their share


@dataclass(frozen=True)
class Absorbed:
    design: csc_array  # (rows, levels) of the levels that are solved for, each with a mean square of 1
    places: Ints  # their positions among the coefficients
    norms: Floats  # the root mean square of their slopes
    idle: Floats  # (coefficients, 2): random moves of the levels that change no row
    codes: Ints  # (categories, rows)

    @classmethod
    def of(cls, slopes: Floats, codes: Ints, free: Mask) -> "Absorbed":
        """`slopes` and `codes` have a line for each category. `free` marks their levels that may move."""
        rows = codes.shape[1]
        where = np.tile(np.arange(rows), len(codes)), codes.ravel()
        whole = csc_array((slopes.ravel(), where), shape=(rows, len(free)))
        norms = np.sqrt(np.bincount(where[1], slopes.ravel() ** 2, len(free)) / rows)
        # With the largest category first, eliminating it fills in nothing but the others' corner.
        places = np.concatenate(sorted(map(np.unique, codes), key=len, reverse=True))
        places = places[free[places] & (norms[places] > 1e-150)]
        design = csc_array(whole[:, places] @ diags_array(1 / norms[places]))
        if len(codes) > 1:
            needed = _factor(design, np.full(rows, 1 / rows), 1e-12).U.diagonal() > REDUNDANT
            design, places = design[:, needed], places[needed]
        found = cls(design, places, norms[places], np.zeros((len(free), 2)), codes)
        spare = np.setdiff1d(np.flatnonzero(free), places)
        if len(spare):
            moves = np.random.default_rng(0).normal(size=(len(spare), 2))
            found.idle[spare] = moves / np.where(norms[spare] > 1e-150, norms[spare], 1.0)[:, None]
            effects = found.solver(np.ones(rows))(design.T @ (whole @ found.idle))
            found.idle[places] = -effects / found.norms[:, None]
        return found

    def __len__(self) -> int:
        return len(self.places)

    def solver(self, weight: Floats) -> Callable[[Floats], Floats]:
        """The function from the pull on each level to the levels' weighted least squares effects."""
        return _factor(self.design, weight, 1e-15).solve

    def within(self, weight: Floats) -> Callable[[Floats], Floats]:
        """The function that takes from a value for each row what the levels can account for."""
        solve = self.solver(weight)
        return lambda values: values - self.design @ solve(self.design.T @ (weight * values))

    def from_a_middle_row(self, errors: Floats) -> Floats:
        """Absolute errors, with each level of more than two rows moved onto the row that is nearest to it.

        Any value between an even level's two middle rows fits as well. The solver ends halfway, where both
        errors are small, and so errors would seem more crowded around zero than they are.
        """
        codes = max(self.codes, key=lambda codes: len(np.unique(codes)))
        order = np.lexsort((np.abs(errors), codes))
        _, firsts, level, sizes = np.unique(codes[order], True, True, True)
        moved = errors.copy()
        moved[order] -= (errors[order][firsts] * (sizes > 2))[level]
        return moved

    def leverage(self) -> Floats:
        """The share of each row's fitted value that its own price decides, through its smallest level."""
        return np.clip(self.design.power(2).max(axis=1).toarray() / self.design.shape[0], 0, 1)


def _factor(design: csc_array, weight: Floats, ridge: float) -> SuperLU:
    """Cholesky's factors but for their scale: the levels are eliminated in their order."""
    normal = design.T @ (diags_array(weight) @ design)
    normal = csc_array(normal + diags_array(ridge * normal.diagonal()))
    try:
        return splu(normal, permc_spec="NATURAL", diag_pivot_thresh=0, options={"SymmetricMode": True})
    except RuntimeError as error:
        raise np.linalg.LinAlgError(str(error)) from error
