"""`fit`: from tables and photos to a model."""

from homeworth.api.calls import takes
from homeworth.api.model import Model
from homeworth.model.learning.fit import fit_model
from homeworth.options import calls
from homeworth.tables import source_list


@takes(calls.Fit)
def fit(call: calls.Fit) -> Model:
    """Learn prices from one table or several, and from their photos.

    Returns
    -------
    Model
        The model, with its error on rows that it had not seen.
    """
    return Model(fit_model(source_list(call.tables), call))
