"""Reading files as a load does, without a warehouse."""

import io
from dataclasses import replace

import pytest
import xlsxwriter

from etl.checking.delivery import deliver
from etl.mapping.map_files import parse_map, to_toml
from etl.mapping.suggest import suggest_maps
from etl.mapping.whole_map import one_map_for
from etl.reading.sheets import parse_sheets
from warehouse.errors import InputError


def sheets_of(files, encoding=None):
    """From texts or bytes, by file name. A name without a suffix is a CSV file's."""
    return [
        sheet
        for name, content in files.items()
        for sheet in parse_sheets(
            name if "." in name else f"{name}.csv",
            content if isinstance(content, bytes) else content.encode(),
            encoding,
        )
    ]


def delivered(files, settings="", table=None):
    """Every map is also written and read back, and the whole map must read the files alike."""
    column_map = parse_map(settings)
    assert _by_table(parse_map(to_toml(column_map))) == _by_table(column_map)
    sheets = sheets_of(files, column_map.encoding)
    delivery = deliver(suggest_maps(sheets, table, column_map))
    skipped = tuple(each.sheet for each in delivery.suggestions if each.is_skipped)
    whole = parse_map(to_toml(one_map_for(delivery.whole_maps(), skipped)))
    assert _rows(deliver(suggest_maps(sheets, given=whole))) == _rows(delivery)
    return delivery


def _rows(delivery):
    return {batch.table.name: batch.rows.to_dicts() for batch in delivery.batches}


def _by_table(column_map):
    return replace(column_map, blocks=sorted(column_map.blocks, key=lambda block: block.table))


def refusal(files, settings="", table=None):
    with pytest.raises(InputError) as raised:
        delivered(files, settings, table)
    return raised.value


def batch_of(delivery, table):
    return next(batch for batch in delivery.batches if batch.table.name == table)


def lines_of(delivery, table, *columns):
    """These columns of a table's rows, as sorted lines of CSV."""
    rows = batch_of(delivery, table).rows.select(columns)
    return sorted(rows.write_csv(include_header=False).splitlines())


def workbook_of(fill):
    """The bytes of a workbook whose first sheet `fill(sheet, workbook)` writes."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "yyyy-mm-dd"}) as workbook:
        fill(workbook.add_worksheet(), workbook)
    return content.getvalue()


def workbook_with(*rows):
    return workbook_of(lambda sheet, _: [sheet.write_row(n, 0, row) for n, row in enumerate(rows)])
