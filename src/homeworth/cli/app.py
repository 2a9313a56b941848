"""The `homeworth` command."""

import logging
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from homeworth import devices
from homeworth.cli import (
    backtest,
    deals,
    demo,
    evaluate,
    explain,
    fit,
    formula,
    improve,
    index,
    inspect,
    photos,
    predict,
    ratios,
    roll,
    serve,
)
from homeworth.cli.console import allow_any_text, notice, say
from homeworth.errors import HomeworthError
from homeworth.notices import addressing

app = typer.Typer(
    help="What is it worth, and why? Learn prices from your own table and photos.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_COMMANDS: list[Callable[..., None]] = [
    demo.demo,
    inspect.inspect,
    fit.fit,
    predict.predict,
    explain.explain,
    improve.improve,
    evaluate.evaluate,
    backtest.backtest,
    index.index,
    deals.deals,
    fit.adapt,
    formula.formula,
    roll.roll,
    ratios.ratios,
    serve.serve,
]
for _command in _COMMANDS:
    app.command()(_command)
app.add_typer(photos.app, name="photos")


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"homeworth {version('homeworth')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notice(record.getMessage())


def main() -> None:
    """Run a command. A user's mistake exits with 2 and a message."""
    allow_any_text()
    devices.own_process()
    log = logging.getLogger("homeworth")
    log.handlers = [_Notices()]
    log.setLevel(logging.INFO)
    log.propagate = False
    with addressing(door="terminal"):
        try:
            app(prog_name="homeworth")
        except (HomeworthError, OSError) as error:
            notice(f"homeworth: {error}")
            sys.exit(2)
