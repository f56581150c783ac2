"""The folder that holds all of Ranvier's state."""

import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from platformdirs import user_data_path

from warehouse.errors import UserError

OWNER_ONLY = 0o700
RETRY_SECONDS = 5
T = TypeVar("T")
_opened: ContextVar[Path | None] = ContextVar("home", default=None)


def home() -> Path:
    chosen = _opened.get() or os.environ.get("RANVIER_HOME")
    path = Path(chosen).expanduser() if chosen else user_data_path("ranvier", appauthor=False)
    path.mkdir(mode=OWNER_ONLY, parents=True, exist_ok=True)
    return path.resolve()


def run_in_home(path: Path, work: Callable[[], T]) -> T:
    """Runs `work` in the given home, regardless of `RANVIER_HOME` and of other threads."""
    token = _opened.set(path)
    try:
        return work()
    finally:
        _opened.reset(token)


def folder(name: str) -> Path:
    """The named folder in the home. It is created private, even if the home itself is not."""
    path = home() / name
    path.mkdir(mode=OWNER_ONLY, exist_ok=True)
    return path


def writer_lock() -> FileLock:
    """The lock that one writer of the home holds at a time. The system frees it if its holder
    dies."""
    return FileLock(folder("warehouse") / "writer.lock", is_singleton=True)


def write_durably(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that a crash leaves the old content or the new."""
    partial = path.with_name(path.name + ".partial")
    try:
        if path.exists():  # A private file stays private.
            partial.touch(path.stat().st_mode | stat.S_IWUSR)
        partial.write_bytes(content)
        sync(partial)
        retry_while_locked(lambda: partial.replace(path))
    except BaseException:
        with suppress(OSError):
            partial.unlink()
        raise
    sync(path.parent)


def write_output(path: Path, content: str | bytes) -> None:
    """Write a file that the user named. If that fails, the previous file is left whole."""
    try:
        if path.exists():
            path.open("r+b").close()  # Replacing a file would ignore that it is read-only.
        write_durably(path.resolve(), content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise UserError(f"{path} could not be written: {error.strerror}.") from error


def retry_while_locked(step: Callable[[], T]) -> T:
    """Runs a file operation, and retries it for a few seconds while permission is denied.

    Windows refuses to replace a file while it is being read, and to read it while it is replaced.
    """
    deadline = time.monotonic() + RETRY_SECONDS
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
