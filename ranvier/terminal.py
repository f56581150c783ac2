"""Keeps users' text from acting on the terminal that it is printed to."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

# Control characters other than tab and line feed, and those that reverse the direction of text.
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """The text with each control character written out, as Python would write it."""
    return CONTROLS.sub(lambda control: control[0].encode("unicode_escape").decode(), text)


class GuardedStream:
    """A stream that writes control characters out, and is otherwise the one that it wraps."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        self.stream.write(visible(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


@contextmanager
def guarded_output() -> Iterator[None]:
    """Guards both output streams, so that no command has to remember which text is a user's."""
    out, err = (cast(TextIO, GuardedStream(stream)) for stream in (sys.stdout, sys.stderr))
    with redirect_stdout(out), redirect_stderr(err):
        yield


def unguarded(stream: TextIO | GuardedStream) -> TextIO:
    """The stream itself, for Ranvier's own styling and for data that must stay exact."""
    return stream.stream if isinstance(stream, GuardedStream) else stream
