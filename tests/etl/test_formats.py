"""Workbooks, statistics packages and code pages; and files that would stop the server."""

import io
import subprocess
import sys
import zipfile
from datetime import date

import polars as pl
import pyarrow.parquet
import pyreadstat
import pytest
import xlwt

from tests.support.commands import COMMAND, ROOT
from tests.support.exports import batch_of, delivered, lines_of, refusal, workbook_of


def test_a_merged_cell_stands_for_each_of_its_rows():
    def fill(sheet, _):
        sheet.merge_range("A1:C1", "Visits in 2020")
        sheet.write_row("A2", ("id", "date", "edss"))
        sheet.merge_range("A3:A5", "a")
        sheet.write_column("B3", [date(2020, month, 20) for month in (1, 2, 3)])
        sheet.write_column("C3", [1, 1.5, 2])

    delivery = delivered({"visits.xlsx": workbook_of(fill)})
    assert lines_of(delivery, "visits", "patient_id", "edss") == ["a,1.0", "a,1.5", "a,2.0"]


def test_a_header_of_two_rows_is_read_as_one_in_a_workbook_and_saved_as_csv():
    def fill(sheet, _):
        for cells, text in (
            ("A1:A2", "ID"),
            ("B1:B2", "Date"),
            ("C1:D1", "CSF"),
            ("E1:F1", "Serum"),
        ):
            sheet.merge_range(cells, text)
        sheet.write_row("C2", ("IgG", "Albumin", "IgG (mg/dL)", "Albumin"))
        sheet.write_row("A3", ("a", date(2020, 1, 20), 40, 200, 1100, 41))

    text = "ID,Date,CSF,,Serum,\n,,IgG,Albumin,IgG (mg/dL),Albumin\na,2020-01-20,40,200,1100,41"
    for files in ({"csf.xlsx": workbook_of(fill)}, {"csf": text}):
        proteins = ("csf_igg", "csf_albumin", "serum_igg", "serum_albumin")
        assert lines_of(delivered(files), "csf", *proteins) == ["40.0,200.0,11.0,41.0"]


def test_error_cells_are_reported_and_hidden_sheets_are_named_and_left_out():
    def fill(sheet, workbook):
        old = workbook.add_worksheet("old")
        for each, patient in ((sheet, "a"), (old, "z")):
            each.write_row("A1", ("id", "date", "edss", "site"))
            each.write_row("A2", (patient, "2020"))
        sheet.write_formula("C2", "=NA()", None, "#N/A")
        sheet.write_formula("D2", "=1/0", None, "#DIV/0!")
        old.hide()

    delivery = delivered({"visits.xlsx": workbook_of(fill)})
    assert lines_of(delivery, "visits", "patient_id", "edss", "site") == ["a,,"]
    assert batch_of(delivery, "visits").problems["value"].to_list() == ["#N/A", "#DIV/0!"]
    assert delivery.notes == ["visits.xlsx: the sheet 'old' is hidden, so it is left out."]


def open_document(*rows):
    """From the XML of its rows."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        table = f'<table:table table:name="visits">{"".join(rows)}</table:table>'
        archive.writestr(
            "content.xml", f"<office:document-content>{table}</office:document-content>"
        )
    return content.getvalue()


def document_row(*texts, gap=0):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    empty = f'<table:table-cell table:number-columns-repeated="{gap}"/>' if gap else ""
    return f"<table:table-row>{empty}{''.join(map(cell.format, texts))}</table:table-row>"


def test_an_open_document_and_a_workbook_with_an_empty_sheet_are_read():
    def fill(_, workbook):
        second = workbook.add_worksheet("visits")
        second.write_row("A1", ("id", "date"))
        second.write_row("A2", ("a", "2020-01-20"))

    document = open_document(document_row("id", "date"), document_row("a", "2020-01-20"))
    for files in ({"x.ods": document}, {"x.xlsx": workbook_of(fill)}):
        assert lines_of(delivered(files), "visits", "patient_id", "date") == ["a,2020-01-20"]


def test_a_merged_cell_of_an_open_document_stands_for_each_of_its_rows():
    def covered(day):
        return document_row(day).replace("row>", "row><table:covered-table-cell/>", 1)

    def after_a_gap(row):
        return row.replace("row>", 'row><table:table-cell table:number-columns-repeated="2"/>', 1)

    merged = document_row("a", "2020-01-20").replace(
        "cell ", 'cell table:number-rows-spanned="3" ', 1
    )
    rows = (document_row("id", "date"), merged, covered("2020-02-20"), covered("2020-03-20"))
    blank = '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
    document = open_document(blank, *map(after_a_gap, (*rows, covered("2020-04-20"))))
    assert lines_of(delivered({"x.ods": document}), "visits", "patient_id", "date") == [
        *("a,2020-01-20", "a,2020-02-20", "a,2020-03-20")
    ]


VISITS = pl.DataFrame(
    {"id": [7.0, 8.0], "date": [date(2018, 1, 20), date(2019, 2, 3)], "edss": [2.5, 99.0]}
)


@pytest.mark.parametrize("suffix", ["sav", "dta", "xpt"])
def test_a_statistics_packages_file_is_read_or_refused_if_cut_short(tmp_path, suffix):
    file = tmp_path / f"visits.{suffix}"
    getattr(pyreadstat, f"write_{suffix.replace('xpt', 'xport')}")(VISITS, file)
    delivery = delivered({file.name: file.read_bytes()})
    assert lines_of(delivery, "visits", "patient_id", "date", "edss") == [
        "7,2018-01-20,2.5",
        "8,2019-02-03,",
    ]
    assert "not a readable" in refusal({file.name: file.read_bytes()[:90]}).cause


def test_value_labels_and_declared_missing_values_are_honoured(tmp_path):
    file = tmp_path / "cis.sav"
    pyreadstat.write_sav(
        pl.DataFrame({"id": ["a", "b"], "vep": [1, 2], "age": [30, 99], "initial_edss": [2, 77]}),
        file,
        variable_value_labels={
            "vep": {1: "no", 2: "yes"},
            "initial_edss": {2: "mild", 77: "unknown"},
        },
        missing_ranges={"age": [99]},
    )
    delivery = delivered({file.name: file.read_bytes()})
    assert lines_of(delivery, "cis", "vep", "age", "initial_edss") == ["false,30.0,2.0", "true,,"]
    assert delivery.batches[0].problems.is_empty()
    coded = delivered({file.name: file.read_bytes()}, 'cis.vep.codes = { 1 = "yes", 2 = "no" }')
    assert coded.batches[0].rows["vep"].to_list() == [True, False]


def test_an_assumed_code_page_is_shown_by_stored_words_and_never_by_a_name():
    text = "id,name,date,site\na,Żak,2020,Łódź"
    [note] = delivered({"visits": text.encode("cp1250")}).notes
    assert "'£ódŸ'" in note and "encoding" in note and "ak'" not in note
    assert delivered({"visits": text.encode("cp1250")}, 'encoding = "cp1250"').notes == []
    assert delivered({"visits": text}).notes == []


def stray_cell(cell):
    def fill(sheet, _):
        sheet.write_row("A1", ("id", "date"))
        sheet.write(cell, "x")

    return lambda path: path.write_bytes(workbook_of(fill))


def stray_cell_in_a_document(columns):
    gap = document_row(gap=1).replace(">", ' table:number-rows-repeated="1000000">', 1)
    content = open_document(document_row("id", "date"), gap, document_row("x", gap=columns))
    return lambda path: path.write_bytes(content)


def repeated_text(**options):
    """1.5 GB of it."""
    indices = pyarrow.repeat(pyarrow.scalar(0, pyarrow.int32()), 100_000)
    ids = pyarrow.DictionaryArray.from_arrays(indices, ["x" * 15_000])
    return lambda path: pyarrow.parquet.write_table(pyarrow.table({"id": ids}), path, **options)


def repeated_text_in_a_workbook(path):
    """1.5 GB of it."""
    cells = ["x" * 32_000] * 47_000
    path.write_bytes(workbook_of(lambda sheet, _: sheet.write_column("A1", cells)))


def repeated_text_in_a_document(path):
    row = document_row("x" * 15_000).replace(">", ' table:number-rows-repeated="100000">', 1)
    path.write_bytes(open_document(document_row("id"), row))


def merged_text(path):
    """1.5 GB of it."""

    def fill(sheet, _):
        sheet.merge_range("A1:A47000", "x" * 32_000)
        sheet.write("B47000", "x")

    path.write_bytes(workbook_of(fill))


def old_workbook_of(fill, sheets=1):
    workbook, file = xlwt.Workbook(), io.BytesIO()
    for number in range(sheets):
        fill(workbook.add_sheet(f"Sheet{number + 1}"))
    workbook.save(file)
    return file.getvalue()


def stray_cells_in_an_old_workbook(path):
    """Each sheet would take half a gigabyte."""

    def fill(sheet):
        sheet.write(0, 0, "id")
        sheet.write(65_535, 255, "x")

    path.write_bytes(old_workbook_of(fill, sheets=4))


def repeated_text_in_an_old_workbook(path):
    """1.5 GB of it."""

    def fill(sheet):
        text = "語" * 32_000
        for cell in range(16_000):
            sheet.write(*divmod(cell, 200), text)

    path.write_bytes(old_workbook_of(fill))


def test_an_old_workbook_is_read_or_refused_if_cut_short():
    def fill(sheet):
        for position, cell in enumerate(("id", "date", "edss")):
            sheet.write(0, position, cell)
        sheet.write_merge(1, 2, 0, 0, "Åsa")
        for row in (1, 2):
            sheet.write(row, 1, date(2020, row, 20), xlwt.easyxf(num_format_str="DD/MM/YYYY"))
            sheet.write(row, 2, row + 0.5)

    content = old_workbook_of(fill)
    lines = lines_of(delivered({"visits.xls": content}), "visits", "patient_id", "date", "edss")
    assert lines == ["Åsa,2020-01-20,1.5", "Åsa,2020-02-20,2.5"]
    assert "not a readable" in refusal({"visits.xls": content[:900]}).cause


def columns(count):
    header = ",".join(["id", "date", *(f"c{n}" for n in range(count - 2))])
    return lambda path: path.write_text(f"{header}\na,2020{',1' * (count - 2)}\n")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap on memory.")
@pytest.mark.parametrize(
    ("name", "make", "outcome"),
    [
        ("visits.xlsx", stray_cell("XFD1048576"), "stray cell"),
        ("visits.xlsx", stray_cell("S1048576"), "stray cell"),
        ("visits.ods", stray_cell_in_a_document(16_000), "stray cell"),
        ("visits.ods", stray_cell_in_a_document(90), "stray cell"),
        ("visits.parquet", repeated_text(), "Unpacked, it is"),
        ("visits.parquet", repeated_text(store_schema=False), "Unpacked, it is"),
        ("visits.xlsx", repeated_text_in_a_workbook, "Unpacked, it is"),
        ("visits.ods", repeated_text_in_a_document, "Unpacked, it is"),
        ("visits.xlsx", merged_text, "merged cells filled in"),
        ("visits.xls", stray_cells_in_an_old_workbook, "stray cell"),
        ("visits.xls", repeated_text_in_an_old_workbook, "Unpacked, it is"),
        ("visits.csv", columns(20_000), "20,000 columns, over the limit"),
        ("visits.csv", columns(5_000), "1 added"),
    ],
)
def test_no_small_file_takes_much_memory_or_time(tmp_path, name, make, outcome):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1024**3, 1024**3))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    make(tmp_path / name)
    assert (tmp_path / name).stat().st_size < 400_000
    command = [*COMMAND, "load", tmp_path / name, "--cohort", "c"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, preexec_fn=cap)
    assert outcome in done.stdout + done.stderr
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr
