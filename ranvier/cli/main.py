"""The `ranvier` command."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from ranvier.cli import (
    comparing,
    dashboard,
    data,
    demo,
    extracts,
    housekeeping,
    queries,
    reports,
    training,
)
from ranvier.progress import steps_in_terminal
from ranvier.terminal import guarded_output
from warehouse.errors import UserError

INTERRUPTED = 130
"""The exit code of a command that was stopped with Ctrl+C."""

app = typer.Typer(
    help="A dashboard over a local warehouse for multiple sclerosis registries.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"ranvier {version('ranvier')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


for command in (
    demo.demo,
    demo.sample,
    data.load,
    data.update,
    data.undo,
    data.simulate,
    training.train,
    training.score,
    training.promote,
    training.export_model,
    training.import_model,
    queries.status,
    queries.sql,
    reports.release,
    reports.report,
    comparing.compare,
    extracts.extract,
    dashboard.serve,
    housekeeping.drop,
    housekeeping.prune,
    housekeeping.backup,
    housekeeping.restore,
):
    app.command()(command)


def main() -> None:
    # At Python's default of 700 objects, a quarter of start-up goes into looking for garbage.
    gc.set_threshold(30_000)
    # Python would also search every imported library for garbage as it exits.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected output would otherwise be in the locale's code page, which lacks most letters.
        sys.stdout.reconfigure(encoding="utf-8")
    with guarded_output(), steps_in_terminal():
        try:
            app()
        except (UserError, OSError) as error:
            print(f"Error: {error}", file=sys.stderr)
            sys.exit(1)
        except RuntimeError as error:
            # DuckDB reports Ctrl+C in this way, and not as a KeyboardInterrupt.
            if str(error) != "Query interrupted":
                raise
            sys.exit(INTERRUPTED)
