"""`homeworth photos`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from homeworth.cli import options as opt
from homeworth.cli import photo_compare, photo_fetch, photo_words
from homeworth.cli.console import notice, say, say_json, say_view, showing_progress
from homeworth.cli.fit import Output, check_model_output, say_fit
from homeworth.cli.photo_options import Encoder, Layer, Views, Weights
from homeworth.errors import HomeworthError
from homeworth.files import check_output, joined_files

app = Typer(help="Describe, rank and fetch photos; compare and tune encoders.", no_args_is_help=True)
app.command()(photo_words.describe)
app.command()(photo_words.rank)
app.command()(photo_fetch.fetch)
app.command()(photo_compare.compare)


@app.command()
def features(
    source: Annotated[Path, Argument(metavar="DIR|TABLE", help="A folder of photos, or a table of prices.")],
    output: Annotated[Path, Option("--output", "-o", metavar="OUT", help="The .parquet file to write.")],
    photos: opt.Photos = None,
    model: Annotated[
        Path | None, Option("--model", metavar="MODEL", help="Use this model's encoder, tuned or not.")
    ] = None,
    encoder: Encoder = None,
    views: Views = None,
    layer: Layer = None,
    weights: Weights = None,
    price: opt.Price = None,
    id: opt.Id = None,
    sheet: opt.Sheet = None,
    encoding: opt.TextEncoding = None,
    join: opt.Join = None,
    force: opt.Force = False,
    fast: opt.Fast = False,
    scheduler: opt.Scheduler = None,
    as_json: opt.Json = False,
) -> None:
    """Export features: a row for each photo in a folder, or for each row of a table."""
    import homeworth
    from homeworth import workers
    from homeworth.api.photo_features import photo_features
    from homeworth.photos import Encoding, PhotoSettings
    from homeworth.tables import check_table_output, write_table

    check_table_output(
        output, [source, model, weights, *joined_files(join)], force=force, columns=["feature_1"]
    )
    if model and (encoder or views or layer or weights or fast):
        raise HomeworthError("A model has its own encoder. Give --model or the encoder's options, not both.")
    if not model:
        chosen = Encoding(PhotoSettings.choose(encoder, fast=fast, views=views, layer=layer, weights=weights))
    elif own := homeworth.load(model).state.encoding:
        chosen = own
    else:
        raise HomeworthError(f"{model} did not learn from photos, so it has no encoder. Leave out --model.")
    with showing_progress(), workers.scheduler(scheduler):
        table = source if photos else None
        frame = photo_features(
            photos or source,
            table,
            encoder=chosen,
            price=price,
            id=id,
            sheet=sheet,
            encoding=encoding,
            join=join,
        )
        write_table(frame, output)
    count, without = frame.width - frame.columns.index("feature_1"), frame["feature_1"].null_count()
    if as_json:
        say_json({"output": str(output), "rows": frame.height, "features": count, "without_photo": without})
        return
    say(f"Wrote {output}: {frame.height:,} rows of {count:,} features.")
    if without:
        notice(f"{without:,} of them have no usable photo. The `note` column says why.")


@app.command()
def tune(
    tables: opt.TableFiles,
    output: Output,
    photos: Annotated[list[Path], Option(metavar="DIR", help="The folder of photos; one for each table.")],
    blocks: Annotated[int, Option(metavar="N", help="How many of the encoder's last blocks to tune.")] = 2,
    epochs: Annotated[int, Option(metavar="N", help="Passes over the photos. The best one is kept.")] = 4,
    rate: Annotated[float, Option(metavar="NUMBER", help="The highest learning rate.")] = 3e-4,
    encoder: Encoder = None,
    views: Views = None,
    weights: Weights = None,
    price: opt.Price = None,
    date: opt.Date = None,
    id: opt.Id = None,
    label: opt.Label = None,
    ignore: opt.Ignore = None,
    use: opt.Use = None,
    keep: opt.Keep = None,
    where: opt.Where = None,
    market: opt.Market = None,
    sheet: opt.Sheet = None,
    encoding: opt.TextEncoding = None,
    join: opt.Join = None,
    dayfirst: opt.DayFirst = None,
    fast: opt.Fast = False,
    seed: opt.Seed = 0,
    as_json: opt.Json = False,
) -> None:
    """Fine-tune the encoder on your prices, then fit a model. If it is stopped, the same command resumes."""
    check_model_output(output, [*tables, weights, *joined_files(join)])
    from homeworth.api.photo_tuning import tune_photos
    from homeworth.photos import PhotoSettings

    settings = PhotoSettings.choose(encoder, fast=fast, views=views, weights=weights)
    with showing_progress():
        model = tune_photos(
            tables, photos, encoder=settings, blocks=blocks, epochs=epochs, rate=rate, fast=fast, seed=seed,
            price=price, date=date, id=id, label=label, ignore=ignore, use=use, keep=keep, where=where,
            market=market, sheet=sheet, encoding=encoding, join=join, dayfirst=dayfirst,
        )  # fmt: skip
        model.save(output)
    if not as_json:
        _say_tuning(model.state.reading["tuning"])
    say_fit(model, output, as_json)


def _say_tuning(summary: dict[str, Any]) -> None:
    say(f"Tuning had {summary['photos']:,} photos of {summary['rows']:,} rows.")
    for name, result in summary["encoders"].items():
        errors, best = result["errors"], result["epoch"]
        outcome = f"epoch {best} is kept, at {errors[best]:.3f}" if best else "no epoch did clearly better"
        say(f"{name}: log error {errors[0]:.3f} untuned, on the rows that pick the epoch; {outcome}.")
    if summary["kept"]:
        say("For the true gain, compare the held-out error below with `homeworth fit`'s on this table.")
    else:
        say("Tuning did not help, so the model uses the encoder as it was.")
    say()


@app.command()
def show(
    model: opt.ModelFile,
    photo: Annotated[Path, Argument(metavar="PHOTO", help="The photo to look at.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="A .png, .svg or .pdf file.")],
    photos: Annotated[
        Path | None,
        Option(metavar="DIR", help="The photos that the model learned from, to show look-alikes."),
    ] = None,
    as_json: opt.Json = False,
) -> None:
    """Draw a photo's feature maps, the regions that raise and lower its price, and its look-alikes."""
    check_output(output, [model, photo])
    import homeworth
    from homeworth.api.photo_showing import show_photo

    with showing_progress():
        result = show_photo(homeworth.load(model), photo, output, photos=photos)
    if as_json:
        say_json(result | {"output": str(output)})
        return
    if result["note"]:
        notice(result["note"])
    say_view([*result.view(), f"Wrote {output}."])
