"""`homeworth photos compare`."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from homeworth.cli import options, photo_options
from homeworth.cli.console import say, say_json, say_table, showing_progress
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
    reading = {"price": price, "date": date, "id": id, "ignore": ignore, "keep": keep, "where": where}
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
            **reading,
        )
    if json:
        say_json(result)
    else:
        _say_comparison(result)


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


def _say_comparison(result: dict[str, Any]) -> None:
    from homeworth.money import money

    baseline, results, currency = result["baseline"], result["results"], result["currency"]

    def amount(value: float) -> str:
        return money(value, currency, result["mean_price"])

    def cell(figures: dict[str, Any]) -> str:
        return f"{amount(figures['mae'])}  {figures['side_of_mean']:.1%}"

    say(f"{result['rows']:,} listings with a photo, at a mean price of {amount(result['mean_price'])}.")
    if result["set_aside"]:
        say(
            "Set aside: "
            + ", ".join(f"{count:,} ({why})" for why, count in result["set_aside"].items())
            + "."
        )
    say("Mean absolute error, and share on the right side of the mean, on held-out listings:")
    say()
    _say_grid(results, "kernel", "Kernel", cell, ("baseline", cell(baseline)))
    say()
    say("The baseline gives every listing the median price, and always guesses the commoner side.")
    best = min(results, key=lambda one: one["mae"])
    if best["gain"] > best["gain_margin"]:
        say(
            f"{best['encoder']} with {best['kernel']} errs least: {amount(best['gain'])} "
            f"({best['gain'] / baseline['mae']:.1%}) less than the baseline, "
            f"give or take {amount(best['gain_margin'])}."
        )
    else:
        say("None beats the baseline by more than chance: these photos say little about the price.")
    if result["curve"]:
        say()
        say(f"Learning curve ({result['curve'][0]['kernel']}):")
        say()
        _say_grid(result["curve"], "training_rows", "Listings learned from", cell)


def _say_grid(
    results: list[dict[str, Any]],
    key: str,
    title: str,
    cell: Callable[[dict[str, Any]], str],
    last: tuple[str, str] | None = None,
) -> None:
    """A column for each encoder, and a row for each value of `key`."""
    encoders = list(dict.fromkeys(one["encoder"] for one in results))
    rows: dict[Any, list[str]] = {}
    for one in results:
        rows.setdefault(one[key], []).append(cell(one))
    if last:
        rows[last[0]] = [last[1]] * len(encoders)
    say_table([title, *encoders], [[name, *cells] for name, cells in rows.items()], "l" + "r" * len(encoders))
