"""Digests of the code and settings from which each recomputable table is made."""

import hashlib
import inspect
import re
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from warehouse.schema.derived import DerivedTable
from warehouse.settings import settings_path
from warehouse.store import checks
from warehouse.store.refresh import CHECKS, derived_tables
from warehouse.tables import input_tables

PACKAGE = Path(__file__).parents[1]
MACROS = PACKAGE / "outcomes" / "macros.sql"
IMPORTED = re.compile(r"^from warehouse\.([\w.]+) import", re.MULTILINE)


def definitions() -> str:
    """One digest of all definitions, which is quick enough to compare before every read."""
    settings = {name for table in derived_tables().values() for name in table.settings}
    return _digest([_shipped_definitions(), *_settings(settings)])


class Definition(NamedTuple):
    """The digests of a table's code and of its settings files. They are separate because a release
    is recomputed when the code changes, but not when the home's settings do."""

    code: str
    settings: str


def definition_of_each() -> dict[str, Definition]:
    """The definition of each derived table, and of the checks."""
    shared = _contents([MACROS, Path(inspect.getfile(DerivedTable))])
    tables = {
        name: Definition(_digest([*shared, *_code(table)]), _digest(_settings(table.settings)))
        for name, table in derived_tables().items()
    }
    checking = _contents(_files_behind(Path(checks.__file__)))
    return tables | {CHECKS: Definition(_digest([*shared, *checking]), "")}


def _code(table: DerivedTable) -> list[bytes]:
    source = table.source.func if isinstance(table.source, partial) else table.source
    if isinstance(source, str):
        code = [source.encode()]
    elif isinstance(source, Path):
        code = _contents([source])
    else:
        code = _contents(_files_behind(Path(inspect.getfile(source))))
    inputs = [input_tables()[name].stored_as for name in table.needs if name in input_tables()]
    return [*code, repr((table.finished_by, inputs)).encode()]


def _files_behind(module: Path) -> set[Path]:
    """The module, all that it imports from the warehouse, and the data files that these name."""
    found, waiting = set[Path](), [module]
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += _named_in(path) if path.suffix == ".py" else ()
    return found


@cache
def _named_in(module: Path) -> list[Path]:
    text = module.read_text("utf-8")
    named = [p for p in _files(module.parent) if p.stem == module.stem or f'"{p.name}"' in text]
    for dotted in IMPORTED.findall(text):
        imported = PACKAGE.joinpath(*dotted.split("."))
        named += _files(imported) if imported.is_dir() else [imported.with_suffix(".py")]
    return named


def _settings(names: Iterable[str]) -> list[bytes]:
    return _contents(filter(Path.exists, map(settings_path, names)))


@cache
def _shipped_definitions() -> bytes:
    return _digest(_contents(_files(PACKAGE))).encode()


@cache
def _files(package: Path) -> list[Path]:
    return [path for path in package.rglob("*.*") if path.parent.name != "__pycache__"]


def _contents(files: Iterable[Path]) -> list[bytes]:
    return [path.name.encode() + path.read_bytes() for path in sorted(files)]


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()
