"""How a long job reports its progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Progress = Callable[[str, int, int], None]
"""A function that is told the name of a step, how much of it is done, and how much there is."""

StepListener = Callable[[str | None], None]
"""A function that is told the name of the step in progress, or None when there is none."""

_listener: ContextVar[StepListener] = ContextVar("listener", default=lambda _: None)
_current_step: ContextVar[str | None] = ContextVar("current_step", default=None)


def silently(step: str, done: int, total: int) -> None:
    """The progress display of a job that nobody is watching."""


@contextmanager
def named_step(name: str | None) -> Iterator[None]:
    """Name a block or a function for whoever is waiting on it. None hides the enclosing step."""
    enclosing = _current_step.get()
    token = _current_step.set(name)
    try:
        _listener.get()(name)
        yield
    finally:
        _current_step.reset(token)
        _listener.get()(enclosing)


@contextmanager
def listening_to_steps(listener: StepListener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
