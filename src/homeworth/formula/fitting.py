"""Fitting a formula to columns and prices, from the rows to use to the intervals."""

from dataclasses import dataclass, field, replace

import numpy as np

from homeworth import progress
from homeworth.arrays import Floats, Ints, Mask
from homeworth.errors import HomeworthError
from homeworth.formula.applied import unusable
from homeworth.formula.columns import Columns
from homeworth.formula.curves import Curve, WrittenCurve
from homeworth.formula.equation import Equation
from homeworth.formula.functions import Function, FunctionCurve, Shapes
from homeworth.formula.identify import Combination, identify
from homeworth.formula.intervals import WIDE, Spread, spread_of
from homeworth.formula.layout import Bounds, Layout, Limits, Values
from homeworth.formula.losses import Loss
from homeworth.formula.result import Estimate, FormulaFit
from homeworth.formula.slopes import Frame
from homeworth.formula.solver import CONVERGED, Problem, Solution, solve
from homeworth.formula.starts import best_fit
from homeworth.formula.written import Written

Reasons = dict[str, Mask]  # why rows are not used, and which


@dataclass(frozen=True)
class Settings:
    loss: str = "absolute"
    start: Values = field(default_factory=dict)
    fix: Values = field(default_factory=dict)
    bounds: Bounds = field(default_factory=dict)
    level: float = 0.9

    def __post_init__(self) -> None:
        Loss(self.loss)
        if not 0 < self.level < 1:
            raise HomeworthError(f"The level is a share between 0 and 1, such as 0.9, not {self.level}.")

    @property
    def declared(self) -> set[str]:
        """The names that the user has called coefficients."""
        return {name.partition("[")[0].strip() for name in (*self.start, *self.fix, *self.bounds)}


@dataclass(frozen=True)
class Fitting:
    """A solved problem, which can be summed up or solved again on some of its rows."""

    text: str
    problem: Problem
    solution: Solution
    linear: Mask
    used: Ints  # the table's rows that the problem holds
    set_aside: dict[str, int]

    @classmethod
    def of_text(
        cls, written: Written, columns: Columns, prices: Floats, settings: Settings, left_out: Reasons
    ) -> "Fitting":
        """`left_out` marks rows that the caller does not want."""
        if written.logged and settings.loss == "relative":
            raise HomeworthError("Errors of a log price are relative already. Use --loss absolute.")
        for test in (node for node in written.nodes if node.kind == "is"):
            labels = columns.labels[test.column]
            if not (labels.among([test.name]) == 0).any():
                raise HomeworthError(
                    f"No row's {test.column} is {test.name!r}. It has {', '.join(labels.levels[:12])}"
                    + (", ..." if len(labels.levels) > 12 else ".")
                )
        used, set_aside = _usable(prices, left_out, unusable(written, columns))
        if set_aside:
            columns, prices = columns.take(used), prices[used]
        layout = Layout(
            {name: columns.labels[of].present() if of else None for name, of in written.slots.items()}
        )
        limits = Limits.of(layout, settings.start, settings.fix, settings.bounds)
        for name in sorted(written.thresholds):
            if limits.free[layout.spans[name]].any():
                raise HomeworthError(
                    f"{name} is no column, and a coefficient inside a comparison cannot be fitted. "
                    f'Write a number, a column or "text" in quotes there, or give --fix {name}=VALUE.'
                )
        curve = WrittenCurve(written, layout, columns)
        target = prices / curve.value(written.per, limits.start) if written.per else prices
        target = np.log(target) if written.logged else target
        return cls._solved(written.text, curve, target, settings, limits, used, set_aside)

    @classmethod
    def of_function(
        cls,
        function: Function,
        shapes: Shapes,
        columns: Columns,
        prices: Floats,
        settings: Settings,
        left_out: Reasons,
    ) -> "Fitting":
        blanks = {f"no value for {name}": rows for name, rows in columns.blanks().items()}
        used, set_aside = _usable(prices, left_out, blanks)
        curve = FunctionCurve.of(function, shapes, columns.take(used))
        limits = Limits.of(curve.layout, settings.start, settings.fix, settings.bounds)
        name = getattr(function, "__name__", "function")
        return cls._solved(f"{name}(params, columns)", curve, prices[used], settings, limits, used, set_aside)

    @classmethod
    def _solved(
        cls,
        text: str,
        curve: Curve,
        target: Floats,
        settings: Settings,
        limits: Limits,
        used: Ints,
        set_aside: dict[str, int],
    ) -> "Fitting":
        progress.report("Fitting the formula")
        weight = 1 / target if settings.loss == "relative" else np.ones(len(target))
        problem = Problem(curve, target, weight, Loss(settings.loss), limits)
        solution, linear = best_fit(problem)
        if solution.mean == np.inf:
            raise HomeworthError(
                "The formula's errors are too large to add up. Look for a wild price or value."
            )
        return cls(text, problem, solution, linear, used, set_aside)

    def on_rows(self, rows: Ints) -> Equation | None:
        """The formula fitted to these of its rows alone, or None if that fit does not converge."""
        problem = self.problem.take(rows)
        # Where many fits are equally good, a start that has seen the other rows would pick among them.
        flat = self.linear[problem.limits.free].all()
        solution = best_fit(problem)[0] if flat else solve(problem, self.solution.values, self.linear)
        if solution.status != CONVERGED or solution.frame is None:
            return None
        return _equation(problem, solution.values, solution.frame, np.empty((0, 0)))

    def summary(self, level: float) -> FormulaFit:
        problem, (values, status, loss, mean, path, frame) = self.problem, self.solution
        names, limits = problem.curve.layout.names, problem.limits
        tied, spread, equation = np.zeros(len(names), dtype=bool), None, None
        combinations: list[Combination] = []
        with np.errstate(all="ignore"):
            if frame and status == CONVERGED:
                ties, combinations = identify(problem, values, frame)
                tied, errors = ties.tied, problem.errors(values)
                flat = isinstance(problem.curve, WrittenCurve) and problem.curve.written.logged
                fitted = np.ones(len(errors)) if flat else problem.weight * problem.target - errors
                spread = spread_of(frame, errors, fitted, loss)
                equation = _equation(problem, values, frame, ties.directions)
        coefficients = {}
        for at, (name, alone) in enumerate(zip(names, np.eye(len(names)), strict=True)):
            if not limits.free[at]:
                coefficients[name] = Estimate(float(values[at]), fixed=True)
            elif tied[at]:
                coefficients[name] = Estimate(None)
            else:
                coefficients[name] = _estimate(
                    values[at], alone, spread, level, limits.lower[at], limits.upper[at]
                )
        return FormulaFit(
            formula=self.text,
            status=status,
            loss_name=loss.name,
            loss=mean,
            huber_threshold=loss.threshold if np.isfinite(loss.threshold) else None,
            steps=len(path) - 1,
            rows=len(self.used),
            set_aside=self.set_aside,
            level=level,
            coefficients=coefficients,
            unidentified=[names[at] for at in np.flatnonzero(tied)],
            identified={text: _estimate(value, slope, spread, level) for text, value, slope in combinations},
            solution=dict(zip(names, values.tolist(), strict=True)),
            equation=equation,
        )


def _usable(prices: Floats, left_out: Reasons, reasons: Reasons) -> tuple[Ints, dict[str, int]]:
    kept, set_aside = np.ones(len(prices), dtype=bool), {}
    for reason, rows in {
        **left_out,
        "no positive price": ~((prices > 0) & np.isfinite(prices)),
        **reasons,
    }.items():
        if count := int((rows & kept).sum()):
            set_aside[reason] = count
        kept &= ~rows
    if not kept.any():
        why = "; ".join(f"{reason}: {count:,}" for reason, count in set_aside.items()) or "the table is empty"
        raise HomeworthError(f"No row is left to fit the formula to ({why}). Check those columns.")
    return np.flatnonzero(kept), set_aside


def _estimate(
    value: float,
    gradient: Floats,
    spread: Spread | None,
    level: float,
    lower: float = -np.inf,
    upper: float = np.inf,
) -> Estimate:
    estimate = Estimate(float(value), at_bound=bool(value in (lower, upper)))
    if spread is None or not np.isfinite(margin := spread.margin(gradient, level)):
        return estimate
    return replace(
        estimate,
        low=float(max(value - margin, lower)),
        high=float(min(value + margin, upper)),
        rows_to_halve=spread.rows_to_halve(level) if margin > WIDE * abs(value) else None,
    )


def _equation(problem: Problem, values: Floats, frame: Frame, ties: Floats) -> Equation | None:
    if not isinstance(problem.curve, WrittenCurve):
        return None
    probes = np.empty(0)
    if frame.unseen.size:
        mixes = np.random.default_rng(0).normal(size=(2, frame.unseen.shape[1]))
        probes = 1e-5 * np.abs(problem.weight * problem.target).mean() * mixes @ frame.unseen.T
    return Equation.of(problem.curve, values, ties, probes)
