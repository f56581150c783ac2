"""Opens files as sheets of text, each row with its line number."""

import hashlib
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl
from pyarrow import ArrowException
from pyreadstat import PyreadstatError, ReadstatError
from python_calamine import CalamineError

from etl.reading.grids import Grid, limit_bytes, limit_cell_length
from etl.reading.redcap import (
    RedcapExport,
    missing_data_labels,
    recognise_redcap,
    without_unanswered_boxes,
)
from etl.reading.text_files import read_text
from etl.reading.typed_files import STATISTICS_READERS, read_parquet, read_statistics_file
from etl.reading.workbooks import read_workbook
from warehouse.errors import InputError, UserError, located

PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\x1a\u200b\ufeff"
"""Spaces, and the invisible characters that fixed-width exports and pasting leave."""

TEXT_SUFFIXES = {".csv", ".tsv", ".txt"}
WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}
SUFFIXES = TEXT_SUFFIXES | WORKBOOK_SUFFIXES | {".parquet", *STATISTICS_READERS}
SQLITE_SUFFIXES = {".sqlite", ".sqlite3", ".db"}
FORMATS = "CSV, Excel, Parquet, SPSS, Stata, SAS or SQLite"
DAMAGE = (
    *(CalamineError, zipfile.BadZipFile, zlib.error),
    *(pl.exceptions.PolarsError, ArrowException, OSError),
    *(PyreadstatError, ReadstatError, UnicodeDecodeError, OverflowError),
)


@dataclass(frozen=True, eq=False)
class Sheet:
    file: str
    name: str | None
    sha256: str
    cells: pl.DataFrame
    """`line`, then text columns named `0`, `1`, ...; trimmed, and without blank rows."""
    widths: pl.Series | None = None
    """The number of cells on each line of a text file; null where a quoted cell spans lines."""
    labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Each column's value labels by their codes, from REDCap or a statistics package."""
    assumed_encoding: str | None = None
    """The encoding that was guessed, if a text file is not Unicode and none was stated."""
    hidden_sheets: tuple[str, ...] = ()
    """The names of the workbook's hidden sheets, which are never read."""
    redcap: RedcapExport | None = None
    is_of_a_database: bool = False

    @property
    def title(self) -> str:
        """The names of the sheet and of its file, which may say what table it holds."""
        return f"{self.name or ''} {Path(self.file).stem}"

    @property
    def lacks_final_line_break(self) -> bool:
        return self.widths is not None and self.cells["line"][-1] == len(self.widths)

    @property
    def has_a_short_last_row(self) -> bool:
        """Whether a text file's last row has fewer cells than its first."""
        first, last = self.cells["line"][0] - 1, self.cells["line"][-1] - 1
        return self.widths is not None and (self.widths[last] or 0) < (self.widths[first] or 0)

    def __str__(self) -> str:
        return f"{self.file} (sheet '{self.name}')" if self.name else self.file


def find_files(paths: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """Two lists: the given files with the data files directly inside the given folders, and the
    other files in those folders."""
    files, others = [], []
    for path in paths:
        if not path.exists():
            raise UserError(f"There is no file or folder {path}.")
        inside = list(filter(_may_be_data, sorted(path.iterdir()))) if path.is_dir() else []
        # In a folder, a .db file is likelier to be Windows' thumbnails.
        known = SUFFIXES | SQLITE_SUFFIXES - {".db"}
        found = [f for f in inside if f.suffix.lower() in known] if path.is_dir() else [path]
        if not found:
            raise UserError(f"{path} holds no {FORMATS} file.")
        files += found
        others += [file for file in inside if file not in found]
    return list(dict.fromkeys(files)), others


def is_sqlite(file: Path | str) -> bool:
    return Path(file).suffix.lower() in SQLITE_SUFFIXES


def read_sheets(path: Path, encoding: str | None = None) -> list[Sheet]:
    with located(path.name):
        limit_bytes(path.stat().st_size)
    return parse_sheets(path.name, path.read_bytes(), encoding)


def parse_sheets(file: str, content: bytes, encoding: str | None = None) -> list[Sheet]:
    """The file's visible sheets that hold something."""
    with located(file):
        grids = _read_grids(Path(file).suffix.lower(), content, encoding)
        for grid in grids:
            if grid.cells.height:
                limit_cell_length(grid.cells)
    return sheets_of(file, grids, hashlib.sha256(content).hexdigest())


def sheets_of(file: str, grids: list[Grid], digest: str) -> list[Sheet]:
    hidden = tuple(str(grid.name) for grid in grids if grid.is_hidden)
    sheets = []
    for grid in grids:
        if grid.cells.height and (cells := _tidy(grid.cells)).height:
            redcap = recognise_redcap(cells)
            cells = without_unanswered_boxes(cells, redcap) if redcap else cells
            labels = _with_redcaps_codes(grid, cells) if redcap else grid.labels
            known = (grid.widths, labels, grid.assumed_encoding, hidden, redcap)
            sheets.append(Sheet(file, grid.name, digest, cells, *known))
    if not sheets:
        raise InputError("It is empty.", file=file)
    return sheets


def _with_redcaps_codes(grid: Grid, cells: pl.DataFrame) -> dict[str, dict[str, str]]:
    """The grid's own labels, and those of REDCap's missing-data codes."""
    codes = missing_data_labels(cells)
    return {p: {**grid.labels.get(p, {}), **codes.get(p, {})} for p in {*grid.labels, *codes}}


def _may_be_data(path: Path) -> bool:
    is_hidden_or_lock = path.name.startswith((".", "~$"))
    is_note_or_map = path.stem.lower() == "readme" or path.suffix == ".toml"
    return path.is_file() and not is_hidden_or_lock and not is_note_or_map


def _read_grids(suffix: str, content: bytes, encoding: str | None) -> list[Grid]:
    if suffix not in SUFFIXES:
        raise InputError(f"It is not a {FORMATS} file.")
    try:
        if suffix in TEXT_SUFFIXES:
            return read_text(content, encoding)
        if suffix in WORKBOOK_SUFFIXES:
            return read_workbook(content, is_ods=suffix == ".ods")
        if suffix in STATISTICS_READERS:
            return read_statistics_file(suffix, content)
        return read_parquet(content)
    except DAMAGE as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"It is not a readable {suffix} file ({cause}).") from error


def _tidy(grid: pl.DataFrame) -> pl.DataFrame:
    cells = pl.exclude("line")
    tidy = grid.select(
        pl.col("line").cast(pl.Int64), cells.str.strip_chars(PADDING).replace("", None)
    )
    return tidy.filter(pl.any_horizontal(False, cells.is_not_null()))
