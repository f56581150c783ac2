"""Commands for trying Ranvier out, on simulated patients."""

from pathlib import Path
from typing import Annotated

import typer

from ranvier.cli.dashboard import serve
from ranvier.cli.options import Port
from ranvier.home import Home
from ranvier.interface.demo import DEFAULT_PORT
from ranvier.progress import progress_display


def demo(
    start: Annotated[bool, typer.Option("--serve/--no-serve", help="Open the dashboard.")] = True,
    port: Port = DEFAULT_PORT,
) -> None:
    """Simulate and train a cohort for every study, then open the dashboard."""
    Home().demo(progress=progress_display())
    print("The demo is ready.")
    if start:
        serve(port)


def sample(folder: Annotated[Path, typer.Argument(help="Where to write it.")]) -> None:
    """Write two months of a simulated registry's export, to practise importing on."""
    for month in Home().sample(folder):
        print(f"Wrote {month}")
    print(
        "The patients in these files are simulated. Next: ranvier serve, and open the Import page."
    )
