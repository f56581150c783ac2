"""What a command, or a call from Python, shows on stderr while it works."""

from __future__ import annotations

import os
import sys
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import TYPE_CHECKING

from ranvier.terminal import unguarded, visible
from warehouse.progress import Progress, listening_to_steps

if TYPE_CHECKING:
    from rich import progress as rich


class StatusLine:
    """A spinner, the step's name and the time so far. The line is erased when the steps end."""

    def __init__(self) -> None:
        self._display: rich.Progress | None = None

    def show(self, step: str | None, done: int = 0, total: int | None = None) -> None:
        if step is None:
            if self._display:
                self._display.stop()
            self._display = None
            return
        display = self._display = self._display or _new_display(visible(step))
        share = f" {done / total:.0%}" if total and total > 1 else ""
        display.update(display.task_ids[0], description=visible(step) + share, refresh=True)


_status_line = StatusLine()


def steps_in_terminal() -> AbstractContextManager[None]:
    """Show every named step of the block, if stderr is a terminal."""
    return listening_to_steps(_status_line.show) if _is_watched() else nullcontext()


def progress_display() -> Progress:
    """The display of a job that counts its work. Outside a terminal it prints a line a step.

    The dashboard draws a bar of its own, and asks for a line at every tenth of a step.
    """
    if _is_watched():
        return _status_line.show
    if _wants_counts():
        return _print_counts
    announce = cache(lambda step: print(f"{step}...", file=sys.stderr, flush=True))
    return lambda step, done, total: announce(step)


def _wants_counts() -> bool:
    return os.environ.get("RANVIER_PROGRESS") == "counts"


def _is_watched() -> bool:
    can_redraw = sys.stderr.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")
    return can_redraw and not _wants_counts()


def _new_display(step: str) -> rich.Progress:
    from rich import progress as rich
    from rich.console import Console

    display = rich.Progress(
        rich.SpinnerColumn(),
        rich.TextColumn("{task.description}", markup=False),
        rich.TimeElapsedColumn(),
        console=Console(file=unguarded(sys.stderr)),
        transient=True,
        redirect_stdout=False,
    )
    display.add_task(step, total=None)
    display.start()
    return display


def _print_counts(step: str, done: int, total: int) -> None:
    if done == 0 or done * 10 // total > (done - 1) * 10 // total:
        print(f"{step}: {done}/{total}", file=sys.stderr, flush=True)
