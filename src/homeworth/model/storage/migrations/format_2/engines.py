"""The engines of format 1, whose members were wired by position."""

from typing import Any

from homeworth.model.storage.document import Document

Record = dict[str, Any]

KINDS = {"automatic": "ensemble", "adapted": "adapted", "stated": "formula"}
ESTIMATES = ["formula", "smooth", "comparables", "residual_trees", "price_trees"]
SIGNALS = [
    "nearby", "closest", "premium", "alike", "neighbours_worth", "neighbours_scatter", "neighbours_distance",
    "formula", "smooth",
]  # fmt: skip


def upgrade(document: Document) -> None:
    """Give the engine and its parts their new names and shapes."""
    model = _rename(document.model, trial="holdout")
    kind, engine = KINDS[model["engine"]["kind"]], model["engine"]["fields"]
    if kind == "ensemble":
        _ensemble(engine, document)
    elif kind == "adapted":
        _adapted(engine, document)
    model["engine"] = {"kind": kind, **engine}


def _rename(record: Record, **names: str) -> Record:
    for old, new in names.items():
        record[new] = record.pop(old)
    return record


def _ensemble(engine: Record, document: Document) -> None:
    _predictor(engine["predictor"], document)
    _registry(engine["memory"])
    if engine["portable"]:
        _predictor(engine["portable"]["predictor"], document)


def _adapted(engine: Record, document: Document) -> None:
    _predictor(engine["portable"]["predictor"], document)
    if engine["calibration"]:
        _rename(engine["calibration"], stretch="error_scale")
    if engine["few"]:
        _registry(engine["few"])
    if engine["local"]:
        _ensemble(engine["local"], document)


def _registry(holder: Record) -> None:
    _rename(_rename(holder, register="registry")["registry"], marks="fingerprints")


def _predictor(predictor: Record, document: Document) -> None:
    _rename(
        predictor,
        coder="encoder",
        difficulty="error_scale",
        gaps="imputer",
        odd_numbers="number_novelty",
        odd_places="place_novelty",
        unpictured="spread_without_photo",
    )
    _rename(predictor["imputer"]["likeness"], scales="scaler")
    predictor["error_scale"]["signals"] = SIGNALS
    predictor["stack"] = _stack(predictor["stack"], document)


def _stack(stack: Record, document: Document) -> Record:
    hedonic, views, kernel = stack["hedonic"], stack["views"], stack["kernel"]
    _rename(hedonic["basis"], scales="scaler")
    members = [
        {"kind": "hedonic", **hedonic, "indicators": {"levels": views["levels"], "terms": views["terms"]}}
    ]
    if kernel:
        _rename(kernel, stretch="inverse_length_scales", heights="weights")
        members.append(
            {"kind": "gaussian_process", "columns": views["smooth"], "scale": views["smooth_scale"], **kernel}
        )
    members.append({"kind": "comparables", **stack["neighbours"]})
    if stack["trees"]:
        on_residual, on_price = stack["trees"]
        members.append(
            {"kind": "trees", "signals": SIGNALS, "on_residual": on_residual, "on_price": on_price}
        )
    blend = dict(zip(ESTIMATES, document.arrays[stack["blend"]].tolist(), strict=False))
    return {"members": members, "blend": blend, "offset": stack["offset"]}
