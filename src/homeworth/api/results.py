"""What calls return in place of bare dicts. Each is the dict that `--json` prints, and can show itself."""

from typing import TYPE_CHECKING, Any

from homeworth.report import coefficients
from homeworth.report.views import View, as_html, as_markdown


class Shown:
    """A result that a notebook shows as sentences and tables."""

    def view(self) -> View:
        raise NotImplementedError

    def to_markdown(self) -> str:
        """The sentences and tables that a notebook shows, as Markdown."""
        return as_markdown(self.view())

    def _repr_html_(self) -> str:
        return as_html(self.view())


class Result(Shown, dict[str, Any]):
    """A real dict, whose keys can also be read as attributes. A subclass declares their types."""

    if not TYPE_CHECKING:  # so that a type checker knows only the declared ones

        def __getattr__(self, name: str) -> Any:
            if name in self:
                return self[name]
            raise AttributeError(f"{type(self).__name__} has no {name!r}. It has {', '.join(self)}.")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


class Coefficients(Result):
    """The coefficients of a written formula, as `formula_of` and `FittedFormula.to_dict` give them."""

    formula: str
    status: str
    loss_name: str
    loss: float
    huber_threshold: float | None
    steps: int
    rows: int
    set_aside: dict[str, int]
    level: float
    coefficients: dict[str, dict[str, Any]]
    unidentified: list[str]
    identified: list[dict[str, Any]]
    cluster: str | None
    clusters: int | None
    absorbed: dict[str, int]
    r_squared: float | None
    adjusted_r_squared: float | None
    within_r_squared: float | None
    pseudo_r_squared: float | None
    rmse: float | None

    def view(self) -> View:
        return coefficients.coefficients_view(self, advice=False)


class Adjustments(Result):
    """The formula inside a model that `fit` made by itself: what each fact does to a price."""

    typical_price: float | None
    currency: str
    adjustments: list[dict[str, Any]]
    price_index: list[dict[str, Any]]
    accuracy: dict[str, Any] | None

    def view(self) -> View:
        return coefficients.adjustments_view(self)


class Suggestion(Result):
    """A starting formula, with its held-out error beside the full model's."""

    terms: str
    loss: str
    rows: int
    declined: int
    method: str
    formula: dict[str, float]
    model: dict[str, float]
    baseline: dict[str, float]
    steps: list[dict[str, Any]]

    def view(self) -> View:
        return coefficients.suggestion_view(self)
