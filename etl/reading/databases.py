"""Reads a database's tables and views as sheets, in one read-only transaction."""

import hashlib
import re
import sqlite3
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy.engine.interfaces import ReflectedColumn
from sqlalchemy.engine.reflection import ObjectKind

from etl.reading.database_urls import EXAMPLE, hide_passwords, parse_url, with_password
from etl.reading.grids import MAX_CELL_CHARACTERS, Grid, grid_of, limit_bytes, limit_shape
from etl.reading.sheets import Sheet, sheets_of
from warehouse.errors import InputError, located

ROWS_AT_A_TIME = 10_000
CONNECT_SECONDS, LOCK_SECONDS = 30, 600
"""How long to wait for a server, and for a locked table, so that a nightly job ends."""


@dataclass(frozen=True)
class Dialect:
    driver: str
    extra: str
    """The extra of this package that installs the driver."""
    begin: tuple[str, ...]
    """Statements that start a read-only transaction, which sees every table as of one moment."""
    settings: Mapping[str, str] = field(default_factory=dict)
    writes_text: bool = False
    """Whether the server writes every type as plain text, even a date that Python cannot hold."""


SQLITE = Dialect("pysqlite", "", ("PRAGMA query_only = ON", "BEGIN"))
MYSQL = Dialect(
    "pymysql",
    "mysql",
    (
        f"SET SESSION lock_wait_timeout = {LOCK_SECONDS}",
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
    ),
    {"connect_timeout": str(CONNECT_SECONDS)},
)
POSTGRESQL = Dialect(
    "psycopg",
    "postgresql",
    (
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
        "SET LOCAL datestyle = ISO",
        f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s'",
    ),
    {"connect_timeout": str(CONNECT_SECONDS), "client_encoding": "utf8"},
    writes_text=True,
)
SERVERS = {"postgresql": POSTGRESQL, "mysql": MYSQL, "mariadb": MYSQL}


class SourceDatabase:
    """The tables and views of one schema."""

    def __init__(
        self, file: str, connection: sa.Connection, dialect: Dialect, schema: str | None
    ) -> None:
        self.file, self._connection, self._dialect, self._schema = file, connection, dialect, schema
        self._catalogue = sa.inspect(connection)
        self._errors: dict[str, Exception] = {}
        if not (schema or self._catalogue.default_schema_name):
            raise InputError("The URL names no database.", f"Write it like {EXAMPLE}.")
        self._columns = self._list_columns()
        if not any(self._columns.values()):
            schemas = ", ".join(self._catalogue.get_schema_names())
            raise InputError(
                f"It has no table in the schema '{schema or self._catalogue.default_schema_name}'.",
                "" if dialect is SQLITE else f"Choose with --schema from: {schemas}.",
            )

    def headers(self) -> list[Sheet]:
        """A sheet without rows for each table, from the catalogue alone."""
        return [self._sheet(name, []) for name, columns in self._columns.items() if columns]

    def read(self, name: str) -> Sheet:
        if name in self._errors:
            raise self._errors[name]
        columns, table = self._columns[name], sa.table(name, schema=self._schema)
        # Columns without a type, because SQLite lets any column hold any value.
        cells: list[sa.ColumnElement[Any]] = [sa.column(column) for column in columns]
        if self._dialect.writes_text:
            cells = [sa.cast(cell, sa.Text).label(None) for cell in cells]
        # Sorted by their key, the same rows always give the same lines and digest.
        key = self._catalogue.get_pk_constraint(name, self._schema)["constrained_columns"]
        query = sa.select(*cells).select_from(table).order_by(*map(sa.column, key))
        parts, count, size = [], 0, 0
        with (
            located(f"{self.file} (sheet '{name}')"),
            self._connection.execute(query.execution_options(yield_per=ROWS_AT_A_TIME)) as result,
        ):
            for rows in result.partitions():
                texts = map(_texts, zip(*rows, strict=True))
                parts.append(pl.DataFrame(dict(zip(columns, texts, strict=True))))
                count, size = count + len(rows), size + int(parts[-1].estimated_size())
                limit_shape(count, len(columns))
                limit_bytes(size)
        return self._sheet(name, parts)

    def _list_columns(self) -> dict[str, list[str]]:
        """The column names of each table and view. A broken or forbidden view is listed too, and
        its error is raised only if it is read."""
        catalogue, schema, found = self._catalogue, self._schema, {}
        with suppress(sa.exc.OperationalError):  # One query for all tables is much quicker.
            every = catalogue.get_multi_columns(schema, kind=ObjectKind.ANY)
            found = {name: _without_binary(columns) for (_, name), columns in every.items()}
        names = {*catalogue.get_table_names(schema), *catalogue.get_view_names(schema)}
        for name in names - found.keys():
            try:
                found[name] = _without_binary(catalogue.get_columns(name, schema))
            except sa.exc.SQLAlchemyError as error:
                found[name], self._errors[name] = ["unknown"], error
        return dict(sorted(found.items()))

    def _sheet(self, name: str, parts: list[pl.DataFrame]) -> Sheet:
        header = pl.DataFrame(schema=dict.fromkeys(self._columns[name], pl.String))
        cells = grid_of(pl.concat([header, *parts], rechunk=True))
        digest = hashlib.sha256(cells.write_csv().encode()).hexdigest()
        [sheet] = sheets_of(self.file, [Grid(cells, name)], digest)
        return replace(sheet, is_of_a_database=True)


@contextmanager
def open_database(location: str | Path, schema: str | None) -> Iterator[SourceDatabase]:
    """Open a database URL or a SQLite file, read-only."""
    if isinstance(location, Path):
        address = f"{location.as_uri()}?mode=ro"
        engine = _sqlite(lambda: sqlite3.connect(address, LOCK_SECONDS, uri=True))
        with _reading(location.name, engine, SQLITE, None) as database:
            yield database
    else:
        engine, dialect = _server(with_password(parse_url(location)))
        with _reading(engine.url.database or "database", engine, dialect, schema) as database:
            yield database


@contextmanager
def open_uploaded_database(file: str, content: bytes) -> Iterator[SourceDatabase]:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(":memory:")
        # Two bytes of the header may ask for a write-ahead log, which memory cannot have.
        connection.deserialize(b"".join([content[:18], b"\1\1", content[20:]]))
        return connection

    with _reading(file, _sqlite(connect), SQLITE, None) as database:
        yield database


def _sqlite(connect: Callable[[], sqlite3.Connection]) -> sa.Engine:
    return sa.create_engine("sqlite://", creator=connect, poolclass=sa.NullPool)


def _server(url: sa.URL) -> tuple[sa.Engine, Dialect]:
    kind = url.get_backend_name()
    if (dialect := SERVERS.get(kind)) is None:
        raise InputError(
            f"A database URL must begin with one of: {', '.join(f'{s}://' for s in SERVERS)}.",
            "From any other database, export files.",
        )
    url = url.set(drivername=f"{kind}+{dialect.driver}", query={**dialect.settings, **url.query})
    # PyMySQL would encode a password as Latin-1, and servers expect UTF-8.
    login = {"password": url.password.encode()} if dialect is MYSQL and url.password else {}
    try:
        return sa.create_engine(url, connect_args=login, poolclass=sa.NullPool), dialect
    except ImportError:
        raise InputError(
            f"The driver for {kind} is not installed.",
            f"Install Ranvier with the extra '{dialect.extra}', which adds {dialect.driver}: in "
            f'Ranvier\'s folder, run pip install -e ".[{dialect.extra}]".',
        ) from None
    except (sa.exc.SQLAlchemyError, ValueError) as error:
        raise _unreadable(error, url) from None


@contextmanager
def _reading(
    file: str, engine: sa.Engine, dialect: Dialect, schema: str | None
) -> Iterator[SourceDatabase]:
    with located(file), warnings.catch_warnings():
        warnings.simplefilter("ignore", sa.exc.SAWarning)  # It warns of unknown column types.
        try:
            connection = engine.connect()
        except Exception as error:  # Drivers raise all kinds of errors for a wrong setting.
            raise _unreadable(error, engine.url) from None
        try:
            with connection:
                for statement in dialect.begin:
                    connection.exec_driver_sql(statement)
                yield SourceDatabase(file, connection, dialect, schema)
        except sa.exc.SQLAlchemyError as error:
            raise _unreadable(error, engine.url) from None


def _unreadable(error: Exception, url: sa.URL) -> InputError:
    """The first line of the driver's error. Raise it `from None`: the cause may hold a password."""
    message = hide_passwords(str(getattr(error, "orig", error)), url).strip()
    # SQLite quotes a cell that it cannot decode, which may be a clinician's note.
    cause = re.split(r"\n| with text '", message)[0]
    return InputError(f"The database could not be read: {' '.join(cause.split()).rstrip('.')}.")


def _without_binary(columns: list[ReflectedColumn]) -> list[str]:
    kinds = {column["name"]: type(column["type"]).__name__ for column in columns}
    return [name for name, kind in kinds.items() if not kind.endswith(("BLOB", "BYTEA"))]


def _texts(values: Sequence[Any]) -> pl.Series:
    if not set(map(type, values)) <= {str, type(None)}:
        texts = {value: _text(value) for value in set(values)}
        values = list(map(texts.get, values))
    # Nobody can shorten a clinician's long note in the database, and no column stores one.
    return pl.Series(values, dtype=pl.String).str.head(MAX_CELL_CHARACTERS)


def _text(value: object) -> str | None:
    match value:
        case None | str():
            return value
        case float():
            return str(value).removesuffix(".0")
        case bytes():  # MySQL's BIT(1) is one byte. Other bytes are reported if they are matched.
            return str(value[0]) if value in (b"\0", b"\1") else value.decode(errors="replace")
    return str(value)
