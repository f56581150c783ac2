"""Opens the files, folders and databases that a load is given, as sheets."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from etl.mapping.column_map import ColumnMap
from etl.mapping.database_tables import is_named, suggest_tables
from etl.mapping.remembered import Memory
from etl.reading.database_urls import location_of
from etl.reading.sheets import FORMATS, Sheet, find_files, is_sqlite, read_sheets
from warehouse.errors import InputError, UserError
from warehouse.store.steps import thread_pool

TABLES_LISTED = 30


@dataclass(frozen=True, repr=False)
class Sources:
    locations: tuple[str | Path, ...]
    """Absolute paths, and URLs, which may hold a password."""
    schema: str | None = None
    tables: tuple[str, ...] = ()
    """Names or patterns of the database tables to read. If it is empty, Ranvier chooses them."""

    @classmethod
    def of(
        cls,
        given: str | Path | Iterable[str | Path],
        schema: str | None = None,
        tables: Iterable[str] = (),
    ) -> "Sources":
        locations = map(location_of, [given] if isinstance(given, str | Path) else given)
        patterns = [tables] if isinstance(tables, str) else tables
        return cls(tuple(dict.fromkeys(locations)), schema, tuple(patterns))


def open_sheets(
    read: Callable[[str | None], list[Sheet]], stated: str | None, remembered: str | None
) -> tuple[list[Sheet], str | None]:
    """A file's sheets, and the encoding that was named for them. The cohort's remembered encoding
    is used only if none is stated and the file is not Unicode."""
    sheets = read(stated)
    return (
        (read(remembered), remembered)
        if remembered and sheets[0].assumed_encoding
        else (sheets, stated)
    )


def read_sources(
    sources: Sources, table: str | None, given: ColumnMap | None, memory: Memory
) -> tuple[list[Sheet], list[str]]:
    """The sheets, and why a folder's other files and a database's other tables are skipped."""
    urls = [each for each in sources.locations if isinstance(each, str)]
    files, others = find_files(each for each in sources.locations if isinstance(each, Path))
    databases: list[str | Path] = [*filter(is_sqlite, files), *urls]
    if (sources.schema and not urls) or (sources.tables and not databases):
        raise UserError("--schema is for a database URL, and --source-table for any database.")
    stated = given.encoding if given else None
    with thread_pool(os.cpu_count()) as pool:
        readers = (partial(read_sheets, path) for path in files if not is_sqlite(path))
        opened = pool.map(partial(open_sheets, stated=stated, remembered=memory.encoding), readers)
        sheets = [sheet for own, _ in opened for sheet in own]
    unread = [f"{path.name} is not a {FORMATS} file." for path in others]
    for location in databases:
        from etl.reading.databases import open_database  # SQLAlchemy is slow to import.

        with open_database(location, sources.schema) as database:
            headers = database.headers()
            names = [str(sheet.name) for sheet in headers]
            if sources.tables:
                chosen = [name for name in names if any(is_named(name, p) for p in sources.tables)]
            else:
                chosen = suggest_tables(headers, table, given, memory)
            if not chosen:
                raise InputError(
                    f"It has no table named {' or '.join(sources.tables)}."
                    if sources.tables
                    else "None of its tables is named like one of Ranvier's, or has its columns.",
                    f"Choose with --source-table from: {_listed(names)}.",
                )
            sheets += map(database.read, chosen)
        if not sources.tables and (rest := [name for name in names if name not in chosen]):
            unread.append(
                f"These tables of {database.file} were not read: {_listed(rest)}. To choose the "
                "tables yourself, name each with --source-table."
            )
    for pattern in sources.tables:
        if not any(
            sheet.is_of_a_database and is_named(str(sheet.name), pattern) for sheet in sheets
        ):
            raise InputError(f"The database has no table or view named {pattern}.")
    return sheets, unread


def _listed(names: Sequence[str]) -> str:
    more = len(names) - TABLES_LISTED
    return ", ".join(names[:TABLES_LISTED]) + (f" and {more:,} more" if more > 0 else "")
