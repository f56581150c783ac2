"""Opens CSV, Excel and Parquet files as grids of text, each row with its line number."""

import csv
import hashlib
import io
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import fastexcel
import polars as pl
import polars.selectors as cs
from bs4 import UnicodeDammit

from warehouse.errors import UserError

PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\u200b\ufeff"
"""Spaces, and the invisible characters that fixed-width exports and pasting leave."""
MAX_BYTES = 1024**3
"""Ten times a national registry's largest file is about a tenth of this."""
HEADER_SEARCH_ROWS = 50

TEXT_SUFFIXES = {".csv", ".tsv", ".txt"}
WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}
SUFFIXES = TEXT_SUFFIXES | WORKBOOK_SUFFIXES | {".parquet"}


@dataclass(frozen=True)
class Sheet:
    file: str
    name: str | None
    sha256: str
    cells: pl.DataFrame
    """`line`, then text columns named `0`, `1`, ...; trimmed, and without blank rows."""
    widths: pl.Series | None = None
    """For a text file, the number of cells on each line, empty ones included."""

    def __str__(self) -> str:
        return f"{self.file} (sheet '{self.name}')" if self.name else self.file


def find_files(paths: Iterable[Path]) -> list[Path]:
    """The given files, and the data files directly inside the given folders."""
    files = []
    for path in paths:
        if not path.exists():
            raise UserError(f"There is no file or folder {path}.")
        found = [f for f in sorted(path.iterdir()) if _is_data(f)] if path.is_dir() else [path]
        if not found:
            raise UserError(f"{path} holds no CSV, Excel or Parquet file.")
        files += found
    return list(dict.fromkeys(files))


def read_sheets(path: Path, encoding: str | None = None) -> list[Sheet]:
    _refuse_if_too_large(path.name, path.stat().st_size)
    return parse_sheets(path.name, path.read_bytes(), encoding)


def parse_sheets(file: str, content: bytes, encoding: str | None = None) -> list[Sheet]:
    suffix = Path(file).suffix.lower()
    if suffix not in SUFFIXES:
        raise UserError(f"{file} is not a CSV, Excel or Parquet file.")
    grids: dict[str | None, pl.DataFrame]
    widths = None
    try:
        if suffix in WORKBOOK_SUFFIXES:
            grids = _read_workbook(file, content)
        elif suffix in TEXT_SUFFIXES:
            grid, widths = _read_text(content, encoding)
            grids = {None: grid}
        else:
            grids = {None: _read_parquet(content)}
    except (
        fastexcel.FastExcelError,
        pl.exceptions.PolarsError,
        zipfile.BadZipFile,
        csv.Error,
    ) as e:
        cause = str(e).splitlines()[0]
        hint = " Look for a stray or unclosed quote." if suffix in TEXT_SUFFIXES else ""
        raise UserError(f"{file} is not a readable {suffix} file ({cause}).{hint}") from e
    digest = hashlib.sha256(content).hexdigest()
    sheets = [Sheet(file, name, digest, _tidy(grid), widths) for name, grid in grids.items()]
    if not (sheets := [sheet for sheet in sheets if sheet.cells.height]):
        raise UserError(f"{file} is empty.")
    return sheets


def _is_data(path: Path) -> bool:
    is_hidden_or_lock = path.name.startswith((".", "~$"))
    is_note = path.stem.lower() == "readme"
    return path.suffix.lower() in SUFFIXES and not is_hidden_or_lock and not is_note


def _refuse_if_too_large(what: str, size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(
            f"{what} is {size / 1024**3:.1f} GiB, over the limit of {MAX_BYTES / 1024**3:g} GiB. "
            "Split it into several files."
        )


def _read_workbook(name: str, content: bytes) -> dict[str | None, pl.DataFrame]:
    if zipfile.is_zipfile(io.BytesIO(content)):
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        _refuse_if_too_large(f"{name}, unpacked,", sum(member.file_size for member in members))
    workbook = fastexcel.read_excel(content)
    return {
        sheet: workbook.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")
        .to_polars()
        .with_row_index("line", offset=1)
        for sheet in workbook.sheet_names
    }


def _read_text(content: bytes, encoding: str | None) -> tuple[pl.DataFrame, pl.Series | None]:
    encodings = [encoding] if encoding else ["utf-8", "windows-1252"]
    text = UnicodeDammit(content, user_encodings=encodings).unicode_markup or ""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    opening = text.split("\n", HEADER_SEARCH_ROWS)[:HEADER_SEARCH_ROWS]
    widths = {
        separator: sorted(len(row) for row in csv.reader(opening, delimiter=separator) if row)
        for separator in "\t;|,"
    }
    if not widths[","]:
        return pl.DataFrame(schema={"line": pl.Int64}), None
    separator = max(widths, key=lambda candidate: _regularity(widths[candidate]))
    # The spare column shows rows that have more cells than the header.
    names = [str(position) for position in range(widths[separator][-1] + 1)]
    grid = pl.read_csv(
        text.encode(),
        has_header=False,
        separator=separator,
        schema=dict.fromkeys(names, pl.String),
        truncate_ragged_lines=True,
        missing_columns="insert",
    )
    lines_spanned = 1 + pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
    grid = grid.select((lines_spanned.cum_sum() - lines_spanned + 1).alias("line"), pl.all())
    _refuse_swallowed_rows(grid, separator, _regularity(widths[separator])[1])
    unquoted = pl.Series([text]).str.split("\n").explode().str.replace_all('"[^"]*("|$)', "")
    return grid, unquoted.str.count_matches(separator, literal=True) + 1


def _refuse_swallowed_rows(grid: pl.DataFrame, separator: str, width: int) -> None:
    """Two stray quotes, such as ditto marks, make one cell of all the rows between them."""
    whole_row = rf"\n([^\n{separator}]*[{separator}]){{{max(width - 1, 1)}}}"
    swallowing = grid.filter(pl.any_horizontal(pl.exclude("line").str.contains(whole_row)))
    if swallowing.height:
        raise csv.Error(f"a cell on line {swallowing['line'][0]} runs on over whole rows")


def _regularity(widths: list[int]) -> tuple[int, int]:
    """The true separator splits the most rows, header included, into equally many cells."""
    return max(((widths.count(width), width) for width in widths if width > 1), default=(0, 0))


def _read_parquet(content: bytes) -> pl.DataFrame:
    typed = pl.read_parquet(content).drop(cs.nested() | cs.binary() | cs.duration())
    # pandas stores whole numbers, ids among them, as floats as soon as one is missing.
    rows = typed.with_columns(cs.float().cast(pl.String).str.strip_suffix(".0")).cast(pl.String)
    header = pl.DataFrame([rows.columns], schema=rows.schema, orient="row")
    grid = pl.concat([header, rows])
    return grid.rename({name: str(i) for i, name in enumerate(grid.columns)}).with_row_index(
        "line", offset=1
    )


def _tidy(grid: pl.DataFrame) -> pl.DataFrame:
    cells = [
        pl.col(name).cast(pl.String).str.strip_chars(PADDING).replace("", None).alias(str(position))
        for position, name in enumerate(grid.columns[1:])
    ]
    tidy = grid.select(pl.col("line").cast(pl.Int64), *cells)
    return tidy.filter(pl.any_horizontal(False, pl.exclude("line").is_not_null()))
