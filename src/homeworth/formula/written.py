"""A formula whose names are settled: which are columns of the table, and which are coefficients."""

import difflib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from homeworth.errors import HomeworthError
from homeworth.formula.language import COMPARISONS, Node, parse

_LEFT = "price, log(price), price / area or log(price / area)"


@dataclass(frozen=True)
class Written:
    """`price ~ tree`, where the price may be divided by `per`, and then logged."""

    text: str
    tree: Node
    price: str | None
    per: Node | None
    logged: bool

    @cached_property
    def nodes(self) -> list[Node]:
        """Every part that reads the table or a coefficient, or combines those that do."""
        return [*self.tree.walk(), *(self.per.walk() if self.per else ())]

    @cached_property
    def number_columns(self) -> list[str]:
        return list(dict.fromkeys(node.name for node in self.nodes if node.kind == "column"))

    @cached_property
    def label_columns(self) -> list[str]:
        return list(dict.fromkeys(node.column for node in self.nodes if node.column))

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(self.number_columns + self.label_columns))

    @cached_property
    def slots(self) -> dict[str, str]:
        """Each coefficient's name, with the column whose levels it follows ("" for a single number)."""
        return {node.name: node.column for node in self.nodes if is_coefficient(node)}

    @cached_property
    def thresholds(self) -> set[str]:
        """The coefficients inside comparisons, where no slope can lead a solver to them."""
        tests = (node for node in self.nodes if node.kind in COMPARISONS)
        return {part.name for test in tests for part in test.walk() if is_coefficient(part)}

    @property
    def terms(self) -> tuple[Node, ...]:
        """The parts that add up to the right side."""
        return self.tree.parts if self.tree.kind == "sum" else (self.tree,)


def is_coefficient(node: Node) -> bool:
    return node.kind in ("coefficient", "level")


def read_formula(text: str, headers: Sequence[str], declared: Collection[str] = ()) -> Written:
    """Parse a formula for a table. `declared` names coefficients, however much they look like a column."""
    left, right = parse(text)
    price, per, logged = _left_side(left, headers)
    written = Written(text.strip(), _settle(right, headers), price, per, logged)
    refuse_price_as_input(written, price)
    follows: dict[str, str] = {}
    for node in filter(is_coefficient, written.nodes):
        if follows.setdefault(node.name, node.column) != node.column:
            other = f"{node.name}[{follows[node.name]}]" if follows[node.name] else node.name
            raise HomeworthError(f"{other} and {node.source} are different coefficients. Rename one of them.")
    unused = [header for header in headers if header not in written.columns and header != price]
    suspects = [
        f"{name} looks like the column {quoted(header)}"
        for name, column in written.slots.items()
        if not column and name not in declared
        for header in unused
        if _looks_like(name, header)
    ]
    if suspects:
        raise HomeworthError(
            f"In the formula, {'; '.join(suspects[:4])}. Spell a column as the table does. "
            "If you mean a coefficient, rename it or give it a --start value."
        )
    if not written.slots:
        raise HomeworthError(
            "The formula has no coefficient to fit: each of its names is a column. "
            "Multiply a column by a new name, as in rate * area."
        )
    return written


def refuse_price_as_input(written: Written, price: str | None) -> None:
    if price in written.columns:
        raise HomeworthError(f"The price, {price}, cannot be used to work out itself. Keep it left of ~.")


def quoted(header: str) -> str:
    """A header as a formula has to spell it."""
    return header if header.isidentifier() else f"`{header}`"


def _left_side(left: Node | None, headers: Sequence[str]) -> tuple[str | None, Node | None, bool]:
    if left is None:
        return None, None, False
    logged = left.kind == "log"
    price, per = left.parts[0] if logged else left, None
    if price.kind == "product" and len(price.parts) == 2 and price.parts[1].kind == "divisor":
        price, per = price.parts[0], price.parts[1].parts[0]
        for node in per.walk():
            if node.kind in ("name", "level"):
                _column(node.source, headers)
        per = _settle(per, headers)
    if price.kind not in ("name", "column"):
        raise HomeworthError(f"Left of ~ goes the price column, in one of these forms: {_LEFT}.")
    return _column(price.name, headers), per, logged


def _settle(node: Node, headers: Sequence[str]) -> Node:
    if node.kind == "name":
        return replace(node, kind="column" if node.name in headers else "coefficient")
    if node.kind == "column" or node.column:
        _column(node.column or node.name, headers)
    return replace(node, parts=tuple(_settle(part, headers) for part in node.parts))


def _column(name: str, headers: Sequence[str]) -> str:
    if name in headers:
        return name
    by_letters = {_letters(header): header for header in headers}
    close = difflib.get_close_matches(_letters(name), by_letters, n=1)
    listed = ", ".join(map(quoted, headers[:20])) + (", ..." if len(headers) > 20 else "")
    advice = f"Did you mean {quoted(by_letters[close[0]])}?" if close else f"Its columns are {listed}."
    raise HomeworthError(f"The table has no column {quoted(name)}. {advice}")


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _looks_like(name: str, header: str) -> bool:
    """Whether a slip of the hand could turn the header into the name. Short words get less leeway, since
    `rate` is no misspelling of `date`, nor `b1` of `x1`."""
    ours, theirs = _letters(name), _letters(header)
    longest = max(len(ours), len(theirs))
    if ours == theirs:
        return longest > 1
    if longest < 3 or abs(len(ours) - len(theirs)) > 2:
        return False
    slips = _slips(ours, theirs)
    if longest == 3:
        return slips == 1 and sorted(ours) == sorted(theirs)
    if ours[:1] != theirs[:1]:
        return slips == 1 and (longest >= 6 or sorted(ours) == sorted(theirs) or ours == theirs[1:])
    return slips <= (2 if longest >= 8 else 1)


def _slips(one: str, other: str) -> int:
    """The fewest letters to add, drop, change or swap with a neighbour."""
    rows = [list(range(len(other) + 1))]
    for i, letter in enumerate(one, 1):
        row = [i]
        for j, wanted in enumerate(other, 1):
            best = min(rows[-1][j] + 1, row[-1] + 1, rows[-1][j - 1] + (letter != wanted))
            if i > 1 and j > 1 and letter == other[j - 2] and one[i - 2] == wanted:
                best = min(best, rows[-2][j - 2] + 1)
            row.append(best)
        rows = [rows[-1], row]
    return rows[-1][-1]
