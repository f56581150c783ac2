"""Tables as files for spreadsheets, in which users' text must stay text."""

import io
from collections.abc import Callable

import polars as pl
import polars.selectors as cs
import xlsxwriter
from xlsxwriter.worksheet import Worksheet

from warehouse.axes import without_stand_ins
from warehouse.errors import UserError

EXCEL_MAX_ROWS = 1_048_575


def to_csv(table: pl.DataFrame) -> str:
    """The table as CSV. Text that a spreadsheet would run as a formula gets a leading
    apostrophe."""
    flat = _flat(table)
    header = _escape_formulas(pl.col("name"))
    names = pl.DataFrame({"name": flat.columns}).select(header).to_series()
    safe = flat.with_columns(
        _escape_formulas(pl.nth(i)) for i, dtype in enumerate(flat.dtypes) if dtype == pl.String
    )
    return safe.rename(dict(zip(flat.columns, names, strict=True))).write_csv()


def to_excel(
    table: pl.DataFrame, lay_out: Callable[[xlsxwriter.Workbook, Worksheet], None] | None = None
) -> bytes:
    """The table as an Excel workbook. `lay_out` may change the sheet's widths and formats."""
    if table.height > EXCEL_MAX_ROWS:
        raise UserError("This table has more rows than Excel can hold. Download it as CSV.")
    flat, file = _flat(table), io.BytesIO()
    options = {"in_memory": True, "default_date_format": "yyyy-mm-dd", "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(file, options) as workbook:
        sheet = workbook.add_worksheet()
        # By default, `write` turns text into formulas, array formulas and links.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.write_row(0, 0, flat.columns, workbook.add_format({"bold": True}))
        for line, row in enumerate(flat.iter_rows(), start=1):
            sheet.write_row(line, 0, row)
        sheet.freeze_panes(1, 0)
        sheet.autofit(400)
        if lay_out:
            lay_out(workbook, sheet)
    return file.getvalue()


def _escape_formulas(text: pl.Expr) -> pl.Expr:
    return text.str.replace(r"^(\s*[=+\-@]|[\t\r])", "'${1}")


def _flat(table: pl.DataFrame) -> pl.DataFrame:
    """The table with lists, stand-in dates and other values that fit no cell converted to text."""
    table = without_stand_ins(table)
    others = table.select(~(cs.numeric() | cs.boolean() | cs.string() | cs.date() | cs.datetime()))
    return table.with_columns(
        pl.Series(column.name, [None if v is None else str(v) for v in column.to_list()], pl.String)
        for column in others
    )
