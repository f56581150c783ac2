"""The folder that holds all of Ranvier's state."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from platformdirs import user_data_path

OWNER_ONLY = 0o700
PATIENCE_SECONDS = 5
T = TypeVar("T")


def home() -> Path:
    chosen = os.environ.get("RANVIER_HOME")
    path = Path(chosen).expanduser() if chosen else user_data_path("ranvier", appauthor=False)
    path.mkdir(mode=OWNER_ONLY, parents=True, exist_ok=True)
    return path.resolve()


def folder(name: str) -> Path:
    """A folder in the home, private even when the home itself was made by someone else."""
    path = home() / name
    path.mkdir(mode=OWNER_ONLY, exist_ok=True)
    return path


def editable(shipped: Path) -> Path:
    """The user's own copy of a shipped data file if `settings/` has one, else the shipped file."""
    own = folder("settings") / shipped.name
    return own if own.exists() else shipped


def write_durably(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that a crash leaves the old content or the new."""
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(content)
    sync(partial)
    patiently(lambda: partial.replace(path))
    sync(path.parent)


def patiently(step: Callable[[], T]) -> T:
    """Windows refuses to replace a file while it is read, and to read it while it is replaced."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            return step()
        time.sleep(0.01)
    return step()


def sync(path: Path) -> None:
    if path.is_dir() and os.name != "posix":
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
