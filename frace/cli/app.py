"""The list of commands. Their modules import heavy libraries only once a command runs."""

import functools
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from frace.cli import (
    ablate,
    ask,
    compare,
    mine,
    queries,
    report,
    run,
    run_aos,
    run_cmaes,
    run_irace,
    serve,
    study,
    validate,
)
from frace.cli.terminal import inert

SETTINGS: dict[str, Any] = {
    "no_args_is_help": True,
    "add_completion": False,
    "pretty_exceptions_enable": False,  # they would print local variables, a password among them
    "rich_markup_mode": None,
    "context_settings": {"help_option_names": ["-h", "--help"], "token_normalize_func": str.lower},
}

RUN_COMMANDS: list[Callable] = [
    run_aos.aos,
    run_cmaes.cmaes,
    run.file,
    run.command,
    run.table,
    run_irace.irace,
]
COMMANDS: list[Callable] = [
    run.resume,
    ask.open_,
    ask.ask,
    ask.tell,
    queries.list_,
    queries.best,
    queries.runs,
    queries.why,
    queries.audit,
    queries.delete,
    validate.validate,
    ablate.ablate,
    compare.compare,
    report.report,
    study.study,
    mine.mine,
    serve.serve,
]


def _register(group: typer.Typer, function: Callable) -> None:
    @functools.wraps(function)
    def command(**arguments: Any) -> None:
        try:
            function(**arguments)
        except KeyboardInterrupt as interruption:  # typer would drop the message
            print(inert(str(interruption)) or "Interrupted.", file=sys.stderr)
            raise typer.Exit(130) from None

    settings = {"ignore_unknown_options": function is ask.tell}  # a cost may be negative
    group.command(function.__name__.rstrip("_"), context_settings=settings)(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"frace {version('frace-tuner')}")
        raise typer.Exit


app = typer.Typer(**SETTINGS)
run_app = typer.Typer(help="Start a race. The same command again resumes it.", **SETTINGS)
app.add_typer(run_app, name="run")
for each in RUN_COMMANDS:
    _register(run_app, each)
for each in COMMANDS:
    _register(app, each)


@app.callback()
def root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Tune an algorithm's settings by racing them, in races that can be resumed and audited."""
