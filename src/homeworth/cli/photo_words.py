"""`homeworth photos describe` and `homeworth photos rank`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from homeworth.cli import options as opt
from homeworth.cli.console import notice, say_json, say_view, showing_progress

PhotoFiles = Annotated[list[Path], Argument(metavar="PHOTO...", help="Photos, or folders of them.")]


def describe(
    model: opt.ModelFile, photos: PhotoFiles, market: opt.MarketName = None, as_json: opt.Json = False
) -> None:
    """Name each photo's scene, and the qualities that raise and lower its price."""
    import homeworth
    from homeworth.api.photo_words import describe_photos

    with showing_progress():
        result = describe_photos(homeworth.load(model), photos, market=market)
    _say(result, as_json)


def rank(model: opt.ModelFile, photos: PhotoFiles, as_json: opt.Json = False) -> None:
    """Order one listing's photos, best first. Name duplicates, dark or blurred shots and missing rooms."""
    import homeworth
    from homeworth.api.photo_words import rank_photos

    with showing_progress():
        result = rank_photos(homeworth.load(model), photos)
    _say(result, as_json)


def _say(result: Any, as_json: bool) -> None:
    for photo in result["unreadable"]:
        notice(f"Cannot use the photo {photo['photo']}: {photo['reason']}.")
    if as_json:
        say_json(result)
    else:
        say_view(result.view())
