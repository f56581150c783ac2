"""Tables in a terminal."""

import sys
from collections.abc import Iterable, Sequence

from ranvier.terminal import unguarded, visible
from warehouse.progress import named_step


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], step: str | None = None
) -> None:
    """Print a table. `step` is what a terminal shows while a long table is laid out.

    Name a step only if the command has printed nothing yet. A pipe may pass the earlier output to
    the terminal at any moment, and the spinner would then draw over it.
    """
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    console = Console(file=unguarded(sys.stdout), width=None if sys.stdout.isatty() else 10_000)
    # The console holds its output until its block ends, by when the spinner has been erased.
    with console, named_step(step):
        # Text, not str, so that brackets in users' values are not read as markup.
        columns = (Column(Text(visible(header)), overflow="fold") for header in headers)
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for row in rows:
            table.add_row(*(Text("" if cell is None else visible(str(cell))) for cell in row))
        console.print(table)
