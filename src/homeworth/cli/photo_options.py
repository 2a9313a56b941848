"""The options that choose a photo encoder."""

from pathlib import Path
from typing import Annotated

from typer import Option

Encoder = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="siglip2 (the default), dinov2 (with --fast), clip, a timm model or a folder of weights.",
    ),
]
Views = Annotated[
    str | None,
    Option(
        metavar="LIST", help="Views of a photo to average: whole, centre, large, crops, scales, flips, all."
    ),
]
Layer = Annotated[str | None, Option(metavar="NAME", help="The encoder's layer that gives the features.")]
Weights = Annotated[Path | None, Option(metavar="FILE", help="The encoder's weights, instead of a download.")]
