"""The registry's own settings files: those in the home, or the copies that a release has."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.home import folder

FROZEN_SETTINGS = """SELECT name, content FROM store.releases LEFT JOIN store.release_settings
                     USING (cohort) WHERE cohort = $cohort"""
"""SQL for a release's settings files. It gives no row for an ordinary cohort, and one row of nulls
for a release that has no settings."""

_frozen: ContextVar[Mapping[str, bytes] | None] = ContextVar("frozen settings", default=None)


class SettingsFile(NamedTuple):
    path: Path
    content: bytes

    def __str__(self) -> str:
        return str(self.path)

    def toml(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.content.decode("utf-8-sig"))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise UserError(f"{self} cannot be read: {error}. Correct it, or remove it.") from error


def settings_path(name: str) -> Path:
    return folder("settings") / name


def shipped(path: Path) -> SettingsFile:
    return SettingsFile(path, path.read_bytes())


def own_settings(name: str) -> SettingsFile | None:
    """The registry's file of that name, if it has one."""
    path, frozen = settings_path(name), _frozen.get()
    if frozen is not None:
        return SettingsFile(path, frozen[name]) if name in frozen else None
    return SettingsFile(path, path.read_bytes()) if path.exists() else None


def editable(default: Path) -> SettingsFile:
    """The registry's own copy of a shipped file if it has one, and otherwise the shipped file."""
    return own_settings(default.name) or shipped(default)


@contextmanager
def frozen_settings(rows: list[tuple[Any, ...]]) -> Iterator[None]:
    """Uses the rows of `FROZEN_SETTINGS` in place of the home's settings files, within the
    block."""
    token = _frozen.set(dict(rows) if rows else None)
    try:
        yield
    finally:
        _frozen.reset(token)


@contextmanager
def settings_of(db: Database, cohort: str) -> Iterator[None]:
    with frozen_settings(db.frame(FROZEN_SETTINGS, cohort=cohort).rows()):
        yield
