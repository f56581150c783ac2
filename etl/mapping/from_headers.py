"""Suggests blocks from a sheet's own name and headers, for a sheet to which no map applies."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from etl.mapping.column_map import Block, ColumnSource
from etl.mapping.headers import Headers, likeliest_header, opening_rows, source_at
from etl.mapping.shapes import blocks_for_tests, long_shape, wide_block
from etl.mapping.vocabulary import known_columns, known_names, own_date, table_hinted, table_named
from etl.reading.redcap import RedcapExport, forms_of
from etl.reading.sheets import Sheet
from etl.reading.spelling import plain
from warehouse.tables import input_table, input_tables

FOUND_ANYWHERE = {"patient_id", "date", "site", "sex", "age", "course", "optic_neuritis"}
"""Columns that say nothing about which table a sheet is."""
SHARED = ("patient_id", "date")
"""Columns whose header may serve several tables."""
IN_CSF_TOO = ("igg", "lymphocytes")


def table_of(sheet: Sheet) -> str | None:
    """The table that the sheet is named after. A sheet called "events" may hold anything, so it
    counts as the events table only if its headers agree."""
    if table := table_named(sheet):
        return table.name
    if "events" not in sheet.title.lower() or table_hinted(sheet.title) or sheet.redcap:
        return None
    row = header_row(sheet, "events")
    found = known_columns(input_table("events"), row)
    if not found.keys() >= {"date", "kind"}:
        return None
    fed = {block.table for block in blocks_from_headers(sheet, None, input_tables())}
    is_certain = "serious" in found or "adverse" in sheet.title.lower()
    return "events" if is_certain or fed <= {"events", "patients"} else None


def blocks_from_headers(sheet: Sheet, named: str | None, tables: Collection[str]) -> list[Block]:
    """The blocks for any of `tables`. `named` is the table that the sheet is known to be."""
    if sheet.redcap:
        blocks = _from_forms(sheet, sheet.redcap, named)
        return [block for block in blocks if block.table in tables]
    named = named or table_hinted(sheet.title)
    row = header_row(sheet, named)
    if long := [block for block in _long_blocks(sheet, row, named) if block.table in tables]:
        return long
    wide = [block for block in _wide_blocks(sheet, named) if block.table in tables]
    tests = _with_id_and_date(blocks_for_tests(row), row) if "assessments" in tables else []
    of_csf = known_columns(input_table("csf"), row).keys() - {*FOUND_ANYWHERE, "serum_igg"}
    if named == "csf" or any(name.startswith(("csf_", "ocb_")) for name in of_csf):
        # Beside a CSF sample, "IgG" and "Lymphocytes" are not the blood's.
        tests = [block for block in tests if block.sources["test"].value not in IN_CSF_TOO]
    others = set(tables) - {block.table for block in (*wide, *tests)}
    if tests and not of_csf and named != "csf":  # "Serum IgG" alone makes no CSF sample.
        others.discard("csf")
    if (wide or tests) and named != "events":
        others.discard("events")
    blocks = [*_plain_blocks(row, named, others), *wide, *tests]
    # A device's export identifies people by name and birth date, so no other table takes from it.
    return [block for block in blocks if block.declared.comes_with_names] or blocks


def header_row(sheet: Sheet, table: str | None) -> Headers:
    """The opening row that names the most of the table's columns, or else the likeliest header."""
    _, likeliest = likeliest_header(sheet)
    if table is None:
        return likeliest

    def count_known(row: Headers) -> int:
        return len(known_columns(input_table(table), row))

    # Matching is slow, and a row of data has too few words to name more columns.
    to_beat = count_known(likeliest)
    rivals = (
        row
        for row in opening_rows(sheet).values()
        if sum(any(map(str.isalpha, cell)) for cell in row.values()) > to_beat
    )
    return max((likeliest, *rivals), key=count_known)


def _wide_blocks(sheet: Sheet, named: str | None) -> list[Block]:
    """A block for each table whose columns repeat along the line, as `Date_2` and `EDSS_2` do."""
    _, row = likeliest_header(sheet)
    blocks = []
    for table in input_tables().values():
        block = wide_block(row, table, known_names)
        is_told = block and block.sources.keys() - FOUND_ANYWHERE and not table.has_common_headers
        if block and (table.name == named or is_told):
            blocks.append(Block(table.name, known_columns(table, row)).with_sources(block.sources))
    return blocks


def _long_blocks(sheet: Sheet, row: Headers, named: str | None) -> list[Block]:
    """A block for each known item of a long sheet, unless the sheet already has the form of the
    assessments table."""
    shape = long_shape(sheet)
    if not shape or (
        (named == "assessments" or plain(shape.header) == "test")
        and all(block.table == "assessments" for block in shape.blocks)
    ):
        return []
    return _with_id_and_date(shape.blocks, row)


def _with_id_and_date(blocks: list[Block], row: Headers) -> list[Block]:
    found = known_columns(input_table("visits"), row) | known_columns(
        input_table("assessments"), row
    )
    if not blocks or not found.keys() >= set(SHARED):
        return []
    shared = {name: found[name] for name in SHARED}
    return [replace(block, sources=shared | dict(block.sources)) for block in blocks]


def _from_forms(sheet: Sheet, export: RedcapExport, named: str | None) -> list[Block]:
    """The blocks for a REDCap export. Each form is matched as if it were a separate file."""
    _, row = likeliest_header(sheet)
    tables: dict[str, dict[str, ColumnSource]] = defaultdict(dict)
    for form in forms_of(sheet.cells):
        # A field's name must be unique in the project, so it often begins with its form's.
        fields = {p: text.removeprefix(f"{form.name}_") for p, text in form.fields.items()}
        positions = {text: position for position, text in reversed(fields.items())}
        for block in _plain_blocks(fields, named or table_hinted(form.name), input_tables()):
            own = {n: source_at(row, positions[s.headers[0]], s) for n, s in block.sources.items()}
            tables[block.table] = own | tables[block.table]
    return [
        Block(table, sources).with_sources(redcap_sources(export, table))
        for table, sources in tables.items()
    ]


def redcap_sources(export: RedcapExport, table: str) -> dict[str, ColumnSource]:
    """The sources that every REDCap export has: the record id is the patient, and the data access
    group is the site."""
    sources = {"patient_id": ColumnSource((export.id_header,))}
    if export.group_header and "site" in input_table(table).stored_as:
        sources["site"] = ColumnSource((export.group_header,))
    return sources


def _plain_blocks(row: Headers, named: str | None, wanted: Collection[str]) -> list[Block]:
    """A block for each wanted table that the headers give evidence of, in a sheet of one record a
    row.

    The tables claim headers in turn, the likeliest first. Only the id and the date may serve
    several tables.
    """
    tables = {name: table for name, table in input_tables().items() if name in wanted}
    found = {name: known_columns(table, row) for name, table in tables.items()}
    own_dates = {name: own for name in tables if (own := own_date(tables[name], row))}
    for name in own_dates.keys() - {named}:
        found[name]["date"] = own_dates[name]

    def is_told_by_its_date(name: str) -> bool:
        return tables[name].needs_own_date and name in own_dates

    def evidence(name: str) -> int:
        required = {c.name for c in tables[name].columns if c.required and not c.if_absent}
        is_complete = required - {"patient_id"} <= found[name].keys()
        return is_complete * (len(found[name].keys() - FOUND_ANYWHERE) + is_told_by_its_date(name))

    # The patients table takes what no table of events wants, such as sex beside a visit.
    order = sorted(
        tables, key=lambda n: (n != named, n == "patients", tables[n].needs_own_date, -evidence(n))
    )
    order.sort(key=lambda name: tables[name].has_common_headers and name != named)
    if named and (named == "patients" or input_table(named).needs_own_date):
        order = [name for name in order if name == named]
    blocks: list[Block] = []
    for name in order:
        used = {s.headers: column for block in blocks for column, s in block.sources.items()}
        free = {
            c: s
            for c, s in found[name].items()
            if s.headers not in used or used[s.headers] == c in SHARED
        }
        telling = free.keys() - ({"patient_id"} if name == "patients" else FOUND_ANYWHERE)
        borrows_a_date = (
            tables[name].needs_own_date and "date" in free and free["date"].headers in used
        )
        # A table with one row a patient, such as `cis`, cannot be part of a list of events.
        is_apart = named and name != "patients" and tables[name].one_row_per_patient
        is_told = (telling or is_told_by_its_date(name)) and (name == "patients" or evidence(name))
        belongs_to_another = tables[name].has_common_headers and any(
            block.table != "patients" for block in blocks
        )
        if name == named or (is_told and not (borrows_a_date or is_apart or belongs_to_another)):
            blocks.append(Block(name, free))
    return blocks
