"""How a long job reports its progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""A function that is told the name of a step, how much of it is done, and how much there is."""


def silently(step: str, done: int, total: int) -> None:
    """The progress display of a job that nobody is watching."""
