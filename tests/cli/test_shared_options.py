"""What every command that reads or writes a table has in common."""

import typer

from homeworth.cli.app import app


def options_by_command(command=None, name=""):
    command = command or typer.main.get_command(app)
    if not hasattr(command, "commands"):
        return {name.strip(): {flag: param for param in command.params for flag in param.opts}}
    return {
        path: options
        for child, each in command.commands.items()
        for path, options in options_by_command(each, f"{name} {child}").items()
    }


def test_a_command_that_reads_a_table_can_join_and_decode_it():
    readers = {name: options for name, options in options_by_command().items() if "--sheet" in options}
    assert {"fit", "predict", "ratios", "photos fetch"} <= readers.keys()
    assert [name for name, options in readers.items() if not {"--join", "--encoding"} <= options.keys()] == []


def test_a_command_that_writes_a_table_takes_force():
    writers = {
        name: options
        for name, options in options_by_command().items()
        if "--output" in options and any(end in options["--output"].help for end in (".xlsx", ".parquet"))
    }
    assert {"predict", "deals", "photos features"} <= writers.keys()
    assert [name for name, options in writers.items() if "--force" not in options] == []
