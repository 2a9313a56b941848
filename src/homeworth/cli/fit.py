"""`homeworth fit` and `homeworth adapt`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from homeworth import workers
from homeworth.cli import options as opt
from homeworth.cli.console import say_json, say_view, showing_progress
from homeworth.cli.photo_options import Encoder, Layer, Views, Weights
from homeworth.files import check_output, joined_files

if TYPE_CHECKING:
    from homeworth.api.model import Model

Output = Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")]


def fit(
    tables: opt.TableFiles,
    output: Output,
    price: opt.Price = None,
    photos: Annotated[
        list[Path] | None, Option(metavar="DIR", help="The folder of photos; one for each table.")
    ] = None,
    date: opt.Date = None,
    id: opt.Id = None,
    label: opt.Label = None,
    ignore: opt.Ignore = None,
    use: opt.Use = None,
    keep: opt.Keep = None,
    where: opt.Where = None,
    market: opt.Market = None,
    rising: Annotated[
        list[str] | None,
        Option(metavar="COL", help="A fact of which more never lowers the price. May be repeated."),
    ] = None,
    falling: Annotated[
        list[str] | None,
        Option(metavar="COL", help="A fact of which more never raises the price. May be repeated."),
    ] = None,
    formula: Annotated[
        str | None, Option(metavar="EXPR", help="Fit this formula instead of the automatic model.")
    ] = None,
    encoder: Encoder = None,
    views: Views = None,
    layer: Layer = None,
    weights: Weights = None,
    sheet: opt.Sheet = None,
    encoding: opt.TextEncoding = None,
    join: opt.Join = None,
    columns: opt.Columns = None,
    dayfirst: opt.DayFirst = None,
    fast: opt.Fast = False,
    seed: opt.Seed = 0,
    scheduler: opt.Scheduler = None,
    as_json: opt.Json = False,
) -> None:
    """Learn prices from tables and photos, and write a model file."""
    check_model_output(output, [*tables, weights, *joined_files(join)])
    import homeworth
    from homeworth.photos import PhotoSettings

    chosen = any(choice is not None for choice in (encoder, views, layer, weights))
    settings = (
        PhotoSettings.choose(encoder, fast=fast, views=views, layer=layer, weights=weights)
        if chosen
        else None
    )
    with showing_progress(), workers.scheduler(scheduler):
        model = homeworth.fit(
            tables, price=price, photos=photos or None, formula=formula, encoder=settings, fast=fast,
            date=date, id=id, label=label, ignore=ignore, use=use, keep=keep, where=where, market=market,
            sheet=sheet, encoding=encoding, join=join, columns=columns, dayfirst=dayfirst, seed=seed,
            rising=rising, falling=falling,
        )  # fmt: skip
        model.save(output)
    say_fit(model, output, as_json)


def adapt(
    model: opt.ModelFile,
    output: Output,
    table: Annotated[
        Path | None, Argument(metavar="TABLE", help="Rows or prices from the new market.")
    ] = None,
    quartiles: Annotated[
        tuple[float, float, float] | None,
        Option(metavar="LOW MEDIAN HIGH", help="The quartiles of its prices."),
    ] = None,
    price: opt.Price = None,
    photos: opt.Photos = None,
    date: opt.Date = None,
    id: opt.Id = None,
    label: opt.Label = None,
    ignore: opt.Ignore = None,
    use: opt.Use = None,
    keep: opt.Keep = None,
    where: opt.Where = None,
    sheet: opt.Sheet = None,
    encoding: opt.TextEncoding = None,
    join: opt.Join = None,
    columns: opt.Columns = None,
    dayfirst: opt.DayFirst = None,
    fast: opt.Fast = False,
    seed: opt.Seed = 0,
    as_json: opt.Json = False,
) -> None:
    """Move a model to a new market, from as little as a few prices."""
    check_model_output(output, [model, table, *joined_files(join)])
    import homeworth

    with showing_progress():
        adapted = homeworth.load(model).adapt(
            table, quartiles=quartiles, photos=photos, fast=fast, seed=seed, price=price, date=date, id=id,
            label=label, ignore=ignore, use=use, keep=keep, where=where, sheet=sheet, encoding=encoding,
            join=join, columns=columns, dayfirst=dayfirst,
        )  # fmt: skip
        adapted.save(output)
    say_fit(adapted, output, as_json)


def check_model_output(output: Path, inputs: list[Path | None]) -> None:
    """A model replaces only a model: never an input, a photo or a table named by a slip."""
    check_output(output, inputs)
    from homeworth.errors import HomeworthError
    from homeworth.model.storage.archive import is_model_file

    if output.exists() and output.stat().st_size and not is_model_file(output):
        raise HomeworthError(
            f"{output} exists and is not a model file. Choose another name, or remove it first."
        )


def say_fit(model: "Model", output: Path, as_json: bool) -> None:
    """Print what a fit used and set aside, and how well it does on rows that it had not seen."""
    if as_json:
        figures = model.evaluate() if model.state.holdout else None
        say_json({"model": str(output), "reading": model.state.reading, "held_out": figures})
    else:
        say_view([*model.view(), f"Wrote {output}."])
