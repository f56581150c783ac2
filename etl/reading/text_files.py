"""Opens CSV files, whatever their separator."""

import codecs
import csv
import io
import re

import polars as pl
from bs4 import UnicodeDammit

from etl.reading.grids import HEADER_SEARCH_ROWS, Grid, cell_too_long, limit_shape
from warehouse.errors import InputError

QUOTE_ADVICE = "Look for a stray or unclosed quote."


def read_text(content: bytes, encoding: str | None) -> list[Grid]:
    decoded = UnicodeDammit(
        content, user_encodings=[encoding] if encoding else ["utf-8", "windows-1252"]
    )
    used = decoded.original_encoding or "utf-8"
    text = (decoded.unicode_markup or "").replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip("\n"):
        return []
    if encoding and not _was_read_as(encoding, decoded):
        raise InputError(
            f"It is not written in the stated encoding, {encoding}.",
            "State the encoding in which it was saved, such as cp1252, or state none.",
        )
    try:
        cells, widths = _split(text)
    except csv.Error as error:  # Without `strict`, csv objects only to an oversized cell.
        raise cell_too_long() from error
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"It cannot be read ({str(error).splitlines()[0]}).", QUOTE_ADVICE
        ) from error
    is_assumed = not encoding and not used.startswith("utf")
    return [Grid(cells, widths=widths, assumed_encoding=used if is_assumed else None)]


def _was_read_as(encoding: str, decoded: UnicodeDammit) -> bool:
    """Whether the text was decoded without loss, in this encoding or that of its byte order mark.

    UnicodeDammit goes on to other encodings when one fails, so its choice must be checked.
    """
    stated = {codecs.lookup(e).name for e in (encoding, decoded.detector.sniffed_encoding) if e}
    used = codecs.lookup(decoded.original_encoding or encoding).name
    return used in stated and not decoded.contains_replacement_characters


def _split(text: str) -> tuple[pl.DataFrame, pl.Series]:
    """The cells, and how many each line has."""
    opening = text.lstrip("\n").split("\n", HEADER_SEARCH_ROWS)[:HEADER_SEARCH_ROWS]
    # Counted roughly first, because the csv module would take a vast line for one vast cell.
    limit_shape(1, max(line.count(separator) for line in opening for separator in "\t;|,") + 1)
    widths = {
        separator: sorted(len(row) for row in csv.reader(opening, delimiter=separator) if row)
        for separator in "\t;|,"
    }
    separator = max(widths, key=lambda candidate: _regularity(widths[candidate]))
    limit_shape(text.count("\n") + 1, widths[separator][-1])
    text = _with_standard_quotes(text, separator)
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
    lines = pl.Series([text]).str.split("\n").explode()
    counts = lines.str.replace_all('"[^"]*("|$)', "").str.count_matches(separator, literal=True) + 1
    runs_on = lines.str.count_matches('"', literal=True) % 2 == 1
    return grid, counts.set(runs_on, None)


def _with_standard_quotes(text: str, separator: str) -> str:
    """The text with its inner quotes doubled, where R or MySQL put a backslash before them.

    A cell may also end in a backslash, so the text changes only if that mends its quoting.
    """
    if '\\"' not in text or _is_well_quoted(text, separator):
        return text
    doubled = re.sub(r'\\(")|\\(\\)', r"\1\1\2", text)
    return doubled if _is_well_quoted(doubled, separator) else text


def _is_well_quoted(text: str, separator: str) -> bool:
    try:
        for _ in csv.reader(io.StringIO(text), delimiter=separator, strict=True):
            pass
    except csv.Error:
        return False
    return True


def _refuse_swallowed_rows(grid: pl.DataFrame, separator: str, width: int) -> None:
    """Refuse a cell that holds whole rows, as happens between two stray quotes such as ditto
    marks."""
    # A hundred separators show a row as well as more would, and keep the pattern small.
    whole_row = rf"\n([^\n{separator}]*[{separator}]){{{min(max(width - 1, 1), 100)}}}"
    spanning = grid.filter(pl.col("line").diff(-1).fill_null(0) != -1)
    cells = spanning.unpivot(index="line").filter(pl.col("value").str.contains(whole_row))
    if cells.height:
        raise InputError(
            "A cell runs on over whole rows.", QUOTE_ADVICE, line=cells["line"].sort()[0]
        )


def _regularity(widths: list[int]) -> tuple[int, int]:
    """How many rows have the commonest width, and that width. The true separator scores highest."""
    return max(((widths.count(width), width) for width in widths if width > 1), default=(0, 0))
