"""What drives the price: the facts that matter most, and their curves."""

from itertools import islice
from typing import Any

import numpy as np

from homeworth.model.state import ModelState

MOST_CURVES = 9
MOST_RANKED = 12
SLIGHT = 0.03  # of the top fact's importance: less gets no curve


def drivers(state: ModelState) -> dict[str, Any]:
    """The facts by importance, the curves of the first, and what those rest on."""
    importance = state.engine.importance
    least = max(SLIGHT * max(importance.values(), default=0), 1e-4)
    names = [
        name for name in sorted(importance, key=lambda name: -importance[name]) if importance[name] > least
    ]
    undated = [name for name in names if state.schema.facts.get(name) != "date"]
    curves = state.engine.curves(undated, state.sales.facts)
    return {
        "basis": state.engine.basis,
        "ranking": [
            {"name": name, "share": float(np.expm1(importance[name]))} for name in names[:MOST_RANKED]
        ],
        "curves": list(islice((curve for curve in curves if len(curve["values"]) > 1), MOST_CURVES)),
    }
