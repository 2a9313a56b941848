"""`homeworth photos compare`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from homeworth.cli import options, photo_options
from homeworth.cli.console import say_result, showing_progress
from homeworth.errors import HomeworthError

if TYPE_CHECKING:
    from homeworth.photos import PhotoSettings

Many = list[str] | None


def compare(
    tables: options.TableFiles,
    photos: Annotated[Path, Option(metavar="DIR", help="The folder of photos.")],
    encoder: Annotated[
        Many, Option(metavar="NAME", help="May be repeated. By default siglip2, dinov2 and siglip2+dinov2.")
    ] = None,
    layer: Annotated[
        Many, Option(metavar="[ENCODER=]NAME", help="The layer to take, such as conv5. May be repeated.")
    ] = None,
    weights: Annotated[Many, Option(metavar="[ENCODER=]FILE", help="An encoder's weights.")] = None,
    views: photo_options.Views = None,
    kernel: Annotated[
        Many, Option(metavar="NAMES", help="Of linear, poly2, poly4, poly8, poly16 and rbf. By default all.")
    ] = None,
    cost: Annotated[
        Many,
        Option(
            "--c", "--C", metavar="VALUES", help="C to try: 0.1,1,10, or 1e-10:1e10 in steps of ten times."
        ),
    ] = None,
    epsilon: Annotated[Many, Option(metavar="VALUES", help="Epsilon to try, such as 0,5,25.")] = None,
    plain_money: Annotated[
        bool,
        Option("--plain-money", help="Fit the price itself, not its logarithm, with epsilon from 0 to 25."),
    ] = False,
    outliers: Annotated[
        str, Option(metavar="RULE", help="3sigma drops prices over three standard deviations from the mean.")
    ] = "keep",
    curve: Annotated[bool, Option("--curve", help="Add a learning curve for each encoder.")] = False,
    price: options.Price = None,
    date: options.Date = None,
    id: options.Id = None,
    ignore: options.Ignore = None,
    keep: options.Keep = None,
    where: options.Where = None,
    sheet: options.Sheet = None,
    encoding: options.TextEncoding = None,
    join: options.Join = None,
    dayfirst: options.DayFirst = None,
    fast: options.Fast = False,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Compare encoders and kernels at pricing from photos alone, beside the median price."""
    from homeworth.api.photo_comparing import ENCODERS, Protocol, compare_photos

    grid = _numbers(cost, "--c"), _numbers(epsilon, "--epsilon")
    protocol = Protocol(_items(kernel), *grid, plain_money, outliers, curve, fast, seed)
    encoders = _encoders(encoder or list(ENCODERS), layer or [], weights or [], views, fast)
    with showing_progress():
        result = compare_photos(
            tables,
            photos,
            encoders=encoders,
            protocol=protocol,
            sheet=sheet,
            encoding=encoding,
            join=join,
            dayfirst=dayfirst,
            price=price,
            date=date,
            id=id,
            ignore=ignore,
            keep=keep,
            where=where,
        )
    say_result(result, json)


def _items(given: Many) -> list[str]:
    return [item.strip() for text in given or () for item in text.split(",")]


def _numbers(given: Many, option: str) -> list[float]:
    numbers: list[float] = []
    for item in _items(given):
        try:
            if ":" in item:
                low, high = sorted(map(float, item.split(":")))
                steps = math.floor(math.log10(high) - math.log10(low) + 1e-9)
                numbers += [float(f"{low * 10.0**step:.12g}") for step in range(steps + 1)]
            else:
                numbers.append(float(item))
        except (ValueError, OverflowError) as error:
            raise HomeworthError(
                f"{option} takes numbers, as in 0.1,1,10, or a range above 0, as in 0.01:100; not {item!r}."
            ) from error
    return numbers


def _encoders(
    names: list[str], layers: list[str], weights: list[str], views: str | None, fast: bool
) -> dict[str, "PhotoSettings"]:
    """Settings by label: one for each encoder, or for each of its layers."""
    from homeworth.photos import PhotoSettings

    layers_of, files_of = _by_encoder(layers, names, "--layer"), _by_encoder(weights, names, "--weights")
    chosen = {}
    for name in names:
        if len(files_of[name]) > 1:
            raise HomeworthError(f"--weights names several files for {name}. Compare one in each run.")
        file = next(iter(files_of[name]), None)
        for layer in layers_of[name] or [""]:
            label = f"{name} {layer}".strip()
            chosen[label] = PhotoSettings.choose(name, fast=fast, views=views, layer=layer, weights=file)
    return chosen


def _by_encoder(values: list[str], names: list[str], option: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {name: [] for name in names}
    for value in values:
        name, equals, rest = value.partition("=")
        if equals and name in found:
            found[name].append(rest)
        elif len(found) == 1:
            found[names[0]].append(value)
        else:
            raise HomeworthError(
                f"Which encoder is {option} {value} for? Name just one with --encoder, "
                f"or write {option} {names[0]}={rest or value}."
            )
    return found
