"""`formula --suggest`: a starting formula for a table."""

from homeworth.api.calls import takes
from homeworth.api.results import Suggestion
from homeworth.model.formulas.suggestion import suggest_terms
from homeworth.options import calls


@takes(calls.SuggestFormula)
def suggest_formula(call: calls.SuggestFormula) -> Suggestion:
    """Choose a few terms that explain the log price, and measure them beside the full model.

    Returns
    -------
    Suggestion
        Its `terms` can be edited and given to `fit_formula`.
    """
    return Suggestion(suggest_terms(call))
