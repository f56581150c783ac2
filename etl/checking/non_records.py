"""Finds rows that are not records: repeated headers, footers, and rows whose cells are shifted."""

import polars as pl

from etl.mapping.layout import Layout
from etl.reading.values import Values
from warehouse.errors import InputError
from warehouse.schema.inputs import Text

SUMMARY_WORDS = r"(?i)^(grand )?(totals?|sum|summ[ae]|mean|median|average|count)\b\D*$"
MOST_LABEL_ROWS = 2


def any_of(frame: pl.DataFrame, *conditions: pl.Series) -> pl.Series:
    result = pl.repeat(False, frame.height, eager=True)
    for condition in conditions:
        result |= condition.fill_null(False)
    return result


def is_header_again(layout: Layout, body: pl.DataFrame) -> pl.Series:
    return ~any_of(body, *(body[p].ne_missing(layout.headers[p]) for p in layout.positions))


def is_label_row(layout: Layout, body: pl.DataFrame, values: dict[str, Values]) -> pl.Series:
    """Whether each row is a description under the header, such as "Sex of the patient"."""
    typed, read, rejected = _typed_cells(layout, body, values)
    ids = values["patient_id"].read if "patient_id" in values else None
    if ids is not None:
        is_odd = _is_unlike(ids.head(MOST_LABEL_ROWS), ids.slice(MOST_LABEL_ROWS, 1000))
        rejected += (
            is_odd.fill_null(False).extend_constant(False, len(ids) - len(is_odd)).cast(pl.Int64)
        )
    is_data = (read > 0) | (rejected < min(2, len(typed) + 1))
    return (is_data.cum_sum() == 0) & is_data.head(MOST_LABEL_ROWS + 1).any()


def is_footer(layout: Layout, body: pl.DataFrame, values: dict[str, Values]) -> pl.Series:
    """Whether each row is in the footer: the last run of rows that read as remarks and not as data.

    In a sheet without ids, a total would be loaded as a patient. So there it counts as footer
    wherever it stands, even if the sheet was sorted.
    """
    typed, read, rejected = _typed_cells(layout, body, values)
    if "patient_id" not in values:
        is_nobody = any_of(body, body["0"].str.contains(SUMMARY_WORDS), read == 0)
        looks_like_words = is_nobody | (rejected > read)
    else:
        is_nobody = any_of(body)
        ids = values["patient_id"].read
        gaps = ids.str.count_matches(r"[\s=:]")
        is_sentence = gaps > (gaps.filter(read > 0).max() or 0)
        is_alone = body.select(pl.sum_horizontal(pl.exclude("line").is_not_null()) == 1).to_series()
        has_its_key = any_of(
            body, *(v.read.is_not_null() for n, v in typed.items() if n in layout.table.key)
        )
        looks_like_words = any_of(
            body,
            ids.is_null() & ~has_its_key,
            ids.str.contains(SUMMARY_WORDS),
            is_sentence & (read == 0),
            is_alone & _is_unlike(ids, ids.filter(~is_alone)) if is_alone.any() else is_alone,
        )
    is_data = ~looks_like_words.fill_null(False)
    return ((is_data.cum_sum(reverse=True) == 0) | is_nobody) & is_data.any()


def has_more_cells(layout: Layout, body: pl.DataFrame) -> pl.Series:
    """Whether each row of a text file has more cells than the header, and so may be shifted.

    A workbook's cells cannot shift, so an extra cell there is taken for a remark.
    """
    widths = layout.sheet.widths
    if widths is None or body.is_empty():
        return any_of(body)
    past_header = body.columns[_header_width(layout) + 1 :]
    own_widths = widths.gather(body["line"] - 1)
    # Some programs end every row, but not the header, with a separator.
    usual = max(widths[layout.header_line - 1] or 0, own_widths.sort()[(body.height - 1) // 2] or 0)
    shifted = any_of(
        body,
        own_widths > max(usual, _header_width(layout)),
        *(body[p].is_not_null() for p in past_header),
    )
    _refuse_if_many(
        body,
        shifted,
        "more",
        "Give every column a header, and put quotes round any value that holds the separator, "
        "such as a decimal comma.",
    )
    return shifted


def has_fewer_cells(
    layout: Layout, body: pl.DataFrame, values: dict[str, Values], in_footer: pl.Series
) -> pl.Series:
    """Whether each row of a text file has fewer cells than the header, and so may be shifted.

    Some programs leave out a row's last cells if they are empty. So where several short rows read
    correctly, only the short rows with an unreadable cell or an unusual id count as shifted.
    """
    if layout.sheet.widths is None:
        return any_of(body)
    widths, full = layout.sheet.widths.gather(body["line"] - 1), _header_width(layout)
    is_one_short = (
        (widths == full - 1)
        & (widths > 1)
        & ~body["0"].str.contains(SUMMARY_WORDS).fill_null(False)
    )
    short = any_of(body, (widths < full) & (~in_footer | is_one_short))
    if not short.any():
        return short
    signs = [column.rejected for column in values.values()]
    if "patient_id" in values:
        ids = values["patient_id"].read
        signs.append(_is_unlike(ids, ids.filter(~short)))
    suspect = short & any_of(body, *signs)
    is_a_habit = (short & ~suspect).sum() > 1
    shifted = suspect if is_a_habit else short
    _refuse_if_many(body, shifted, "fewer", "Write a separator for each empty cell too.")
    return shifted


def _typed_cells(
    layout: Layout, body: pl.DataFrame, values: dict[str, Values]
) -> tuple[dict[str, Values], pl.Series, pl.Series]:
    """The columns that are not text, and each row's numbers of read and rejected cells in them."""
    typed = {
        name: values[name]
        for name, match in layout.matches.items()
        if match.position and not isinstance(match.column.kind, Text)
    }
    zero = pl.zeros(body.height, pl.Int64, eager=True)
    rejected = sum((column.rejected.cast(pl.Int64) for column in typed.values()), zero)
    given = sum((column.given.cast(pl.Int64) for column in typed.values()), zero)
    return typed, given - rejected, rejected


def _header_width(layout: Layout) -> int:
    return max(map(int, layout.headers)) + 1


def _is_unlike(ids: pl.Series, others: pl.Series) -> pl.Series:
    """Whether each id's mix of digits, letters, spaces and symbols occurs in none of the
    `others`."""

    def make_up(texts: pl.Series) -> pl.Series:
        kinds = (r"\d", r"\p{L}", r"\s", r"[^\w\s#./-]")
        return pl.select(
            pl.concat_str(texts.str.contains(kind).alias(kind) for kind in kinds)
        ).to_series()

    known, distinct = make_up(others.drop_nulls().unique()).unique(), ids.drop_nulls().unique()
    unlike = distinct.filter(~make_up(distinct).is_in(known.implode()) & (len(known) > 0))
    return ids.is_in(unlike.implode())


def _refuse_if_many(body: pl.DataFrame, shifted: pl.Series, how: str, remedy: str) -> None:
    if shifted.sum() > max(body.height / 10, 2):
        raise InputError(
            f"{shifted.sum()} rows, of which this is the first, have {how} cells than the header.",
            remedy,
            line=body["line"].filter(shifted)[0],
        )
