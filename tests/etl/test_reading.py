"""However a file is saved, it gives the same rows, or a message that names the cause."""

import csv
import io
import zipfile
from datetime import date

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from etl.checking.delivery import deliver, read_delivery
from etl.mapping.column_map import Block, ColumnMap, ColumnSource
from etl.mapping.suggest import suggest_maps
from etl.reading import grids, sheets
from tests.support.commands import ranvier, refused, sql
from tests.support.files import stored, write
from warehouse.errors import UserError

CLEAN = "patient_id,date,edss,course,site\n007,2015-03-14,2.5,RRMS,Malmö\n7,2016-11-02,,SPMS,Umeå\n"


def read(text, table="visits", encoding="utf-8", **settings):
    [sheet] = sheets.parse_sheets(f"{table}.csv", text.encode(encoding))
    [batch] = deliver(suggest_maps([sheet], None, ColumnMap(**settings))).batches
    return batch


def values(batch):
    return batch.rows.drop("part", "line")


def column(name, *cells, table="visits", **settings):
    """Read cells as one column of a table that is otherwise clean."""
    dated = table == "visits" and name != "date"
    lines = [f"p{i};{cell}" + ";2020-01-01" * dated for i, cell in enumerate(cells)]
    text = "\n".join([f"patient_id;{name}" + ";date" * dated, *lines])
    return read(text, table, **settings).rows[name].to_list()


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", ";").replace("2.5", "2,5"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("2.5", '"2,5"'),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,,,\n"),
        CLEAN.replace("patient_id,date,edss", " Patient ID ,DATE,Edss"),
        "Export of visits, March\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN + "\nTotal,,2.5\nEDSS = Expanded Disability Status Scale\n",
        CLEAN.replace("RRMS", "rr-ms").replace("SPMS", "SP"),
        *(CLEAN.replace(",,", f",{mark},") for mark in ("NA", "-", " ", "n/a")),
        CLEAN.replace("2015-03-14", "14/03/2015").replace("2016-11-02", "02/11/2016"),
        CLEAN.replace("2015-03-14", "3/14/2015").replace("2016-11-02", "11/2/2016"),
        CLEAN.replace("2015-03-14", "14.3.15").replace("2016-11-02", "2.11.16"),
        CLEAN.replace("2015-03-14", "14 Mar 2015").replace("2016-11-02", '"November 2nd, 2016"'),
        CLEAN.replace("2015-03-14", "42077").replace("2016-11-02", "20161102"),
        CLEAN.replace("2015-03-14", "2015-03-14T09:30:00Z").replace(
            "2016-11-02", "2016/11/02 0:00"
        ),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(saved):
    assert values(read(saved)).equals(values(read(CLEAN)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_every_common_encoding_gives_the_same_text(encoding):
    assert read(CLEAN, encoding=encoding).rows["site"].to_list() == ["Malmö", "Umeå"]


def test_another_code_page_is_named_in_the_map(tmp_path):
    file = write(tmp_path / "visits.csv", CLEAN.replace("Umeå", "Šiaulių"), "cp1257")
    [batch] = read_delivery([file], None, ColumnMap(encoding="cp1257")).batches
    assert batch.rows["site"].to_list() == ["Malmö", "Šiaulių"]


def test_excel_and_parquet_give_the_same_warehouse_as_csv(tmp_path):
    typed = pl.read_csv(CLEAN.encode(), schema_overrides={"patient_id": pl.String, "date": pl.Date})
    typed.write_parquet(tmp_path / "visits.parquet")
    with xlsxwriter.Workbook(tmp_path / "export.xlsx") as workbook:
        workbook.add_worksheet("Codebook").write_row(0, 0, ["RRMS", "relapsing"])
        typed.write_excel(workbook, "Visits", position="B3")
    write(tmp_path / "visits.csv", CLEAN)
    for file in ("visits.csv", "visits.parquet", "export.xlsx"):
        printed = ranvier("load", tmp_path / file, "--cohort", file)
        assert stored("visits", file).equals(stored("visits", "visits.csv"))
        assert stored("patients", file)["patient_id"].to_list() == ["007", "7"]
    assert "Skipped" in printed and "Codebook" in printed
    assert sql("SELECT line FROM visits WHERE cohort = 'export.xlsx' ORDER BY 1")[
        "line"
    ].to_list() == [4, 5]


def test_a_month_or_a_year_is_stored_as_its_midpoint_with_its_precision():
    rows = read("patient_id,date\na,2015\nb,2015-03\nc,03/2015\nd,Mar 2015\n").rows
    assert rows["date"].to_list() == [date(2015, 7, 2), *[date(2015, 3, 16)] * 3]
    assert rows["date_precision"].to_list() == ["year", "month", "month", "month"]


def test_an_ambiguous_date_order_is_never_guessed():
    with pytest.raises(
        UserError, match=r"'01/02/2020' could be day-first or month-first.*date_order"
    ):
        column("date", "01/02/2020", "03/04/2020")
    with pytest.raises(UserError, match="is day-first but"):
        column("date", "13/02/2020", "02/13/2020")
    assert column("date", "01/02/2020", date_order="day-first") == [date(2020, 2, 1)]
    assert column("date", "01/02/2020", date_order="month-first") == [date(2020, 1, 2)]


def test_a_two_digit_birth_year_is_read_only_if_one_century_fits():
    assert column("birth_date", "25.12.71", table="patients") == [date(1971, 12, 25)]
    with pytest.raises(UserError, match="1921 or 2021"):
        column("birth_date", "25.12.21", table="patients")


def test_a_comma_before_three_digits_is_never_misread():
    header = "patient_id;date;csf_igg;csf_rbc\n"

    def red_cells(igg, cells, **settings):
        return read(f"{header}a;2020-01-01;{igg};{cells}", "csf", **settings).rows["csf_rbc"][0]

    with pytest.raises(UserError, match=r"'1,234'.*decimals or thousands.*decimal ="):
        red_cells("30", "1,234")
    with pytest.raises(UserError, match="decimals or thousands"):
        red_cells("30,5", "1.234")
    assert red_cells("30.5", "1,234") == 1234
    assert red_cells("30,5", "1,234") == 1.234
    assert red_cells("30", "1,234", decimal=".") == 1234
    assert red_cells("30,5", "1.234", decimal=",") == 1234
    assert red_cells("30,5", "1 234,5") == 1234.5


def test_yes_no_and_sex_are_read_in_their_usual_spellings_and_unknown_is_not_no():
    answers = column(
        "vep", "yes", "Y", "1", "TRUE", "1.0", "no", "n", "0", "false", "unknown", table="cis"
    )
    assert answers == [True] * 5 + [False] * 4 + [None]
    assert (
        column("sex", "F", "female", "M", "Male", table="patients") == ["female"] * 2 + ["male"] * 2
    )


@pytest.mark.parametrize(("name", "table"), [("vep", "cis"), ("sex", "patients")])
def test_a_column_coded_one_and_two_is_refused_rather_than_half_read(name, table):
    with pytest.raises(UserError, match="column map can translate codes"):
        column(name, *"1111122", table=table)


def test_bad_values_and_rows_are_kept_as_problems_with_their_lines():
    batch = read(
        'patient_id,date,edss,site\na,2020-01-01,3.2,"two\nlines"\n,2020-01-01,1,x\n'
        "b,never,1,x\nc,2020-01-01,2,5,x\nd,2020-01-01,1,x\ne,2020-01-01,1,x\n"
    )
    assert batch.rows.select("patient_id", "edss", "line").rows() == [
        ("a", None, 2),
        ("d", 1, 7),
        ("e", 1, 8),
    ]
    assert batch.problems.select("line", "action").rows() == [
        (2, "value made missing"),
        *((line, "row set aside") for line in (4, 5, 6)),
    ]


def test_a_sparse_last_row_is_a_patient_not_a_legend():
    batch = read(
        "patient_id,sex,site\nipt 01,F,A\nipt 02,M,B\nipt 03,,\nipt 104,,\nSex: F = female\n",
        "patients",
    )
    assert batch.rows["patient_id"].to_list() == ["ipt 01", "ipt 02", "ipt 03", "ipt 104"]
    assert batch.problems.select("line", "value").rows() == [(6, "Sex: F = female")]


def test_two_scores_on_one_day_give_one_result_in_either_order():
    rows = ["a,2020-01-01,2,X", "a,2020-01-01,4,"]
    one, other = (read("\n".join(["patient_id,date,edss,site", *r])) for r in (rows, rows[::-1]))
    assert values(one).equals(values(other))
    assert one.rows.select("edss", "site").rows() == [(None, "X")]
    assert one.problems["line"].to_list() == [2, 3]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("visits.csv", b"", "is empty"),
        ("visits.csv", b"patient_id,date\n", "no usable rows"),
        ("visits.csv", b"patient_id,edss\na,1\n", "no column 'date'"),
        ("visits.csv", b"patient_id,date,date\na,2020,2021\n", "could be date"),
        ("visits.csv", b"patient_id,date,edss\na,2020,x\nb,2020,y\nc,2020,1\n", "2 of 3 values"),
        ("visits.csv", b'patient_id,date\na,"2020\nb,2021\n', "quote"),
        ("visits.csv", bytes(range(256)) * 9, "visits.csv"),
        ("visits.xlsx", b"not a workbook", "not a readable .xlsx"),
        ("visits.parquet", b"not parquet", "not a readable .parquet"),
        ("visits.pdf", b"%PDF", "not a CSV, Excel, Parquet"),
        ("export.csv", b"patient_id,date\na,2020\n", "--table"),
    ],
)
def test_a_bad_file_gets_one_message_and_changes_nothing(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert cause in refused("load", tmp_path / name, "--cohort", "c")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "visits.csv").open("wb") as sparse:
        sparse.truncate(grids.MAX_BYTES + 1)
    assert "over the limit" in refused("load", tmp_path / "visits.csv", "--cohort", "c")


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(grids, "MAX_BYTES", 100_000)
    with zipfile.ZipFile(tmp_path / "visits.xlsx", "w", zipfile.ZIP_DEFLATED) as workbook:
        workbook.writestr("xl/worksheets/sheet1.xml", " " * 200_000)
    assert "Unpacked" in refused("load", tmp_path / "visits.xlsx", "--cohort", "c")


visits = st.lists(
    st.tuples(
        st.from_regex(r"[0-9]{1,4}|[A-Zåö][0-9;,'\"]{0,3}[0-9]", fullmatch=True),
        st.dates(date(1975, 1, 1), date(2024, 1, 1)),
        st.sampled_from([None, 0.0, 1.5, 6.5, 10.0]),
    ),
    min_size=1,
    max_size=8,
    unique_by=lambda visit: visit[:2],
)
date_styles = {
    "%Y-%m-%d": None,
    "%d %b %Y": None,
    "%Y%m%d": None,
    "%d/%m/%Y": "day-first",
    "%d.%m.%Y": "day-first",
    "%m/%d/%Y": "month-first",
}


@given(
    visits,
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
    st.sampled_from(list(date_styles)),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["", "NA", "-", " "]),
    st.sampled_from(["", "Clinic export\n\n"]),
    st.permutations(range(3)),
)
def test_any_mix_of_habits_reads_back_exactly(
    rows, separator, mark, style, encoding, gap, title, order
):
    text = io.StringIO(title)
    text.seek(len(title))
    cells = [
        (id_, day.strftime(style), gap if edss is None else str(edss).replace(".", mark))
        for id_, day, edss in rows
    ]
    table = [("Patient ID", "Visit date", "EDSS"), *cells]
    csv.writer(text, delimiter=separator).writerows([row[i] for i in order] for row in table)
    batch = read(text.getvalue(), encoding=encoding, date_order=date_styles[style])
    assert batch.rows.select("patient_id", "date", "edss").rows() == rows


@given(visits, st.sampled_from(["%d/%m/%Y", "%m/%d/%Y"]))
def test_dates_in_an_unstated_order_are_right_or_refused(rows, style):
    days = [day for _, day, _ in rows]
    try:
        assert column("date", *(day.strftime(style) for day in days)) == days
    except UserError as error:
        assert "date_order" in str(error)
        assert sum(day.day > 12 for day in set(days)) < len(set(days)) / 3


@given(
    st.lists(
        st.lists(st.sampled_from(["a", "b", "", "2020", "x y", "1.5", "Total"]), max_size=4),
        max_size=8,
    )
)
def test_every_row_is_loaded_or_reported(rows):
    lines = ["patient_id,date,edss", "z,2019,1", *map(",".join, rows)]
    try:
        batch = read("\n".join(lines))
    except UserError:
        return
    filled = {number for number, line in enumerate(lines, start=1) if line.strip(",")} - {1}
    unaccounted = filled - {*batch.rows["line"], *batch.problems["line"]}
    # Rows with one key that agree become one row.
    keys = {tuple(lines[n - 1].split(",")[:2]) for n in batch.rows["line"]}
    assert all(tuple(lines[n - 1].split(",")[:2]) in keys for n in unaccounted)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (("15-03-04", "19-11-20", "21-01-12"), "day-first or year-first"),
        (("01/02/2020", "01/03/2020", "01/04/2020", "01/13/2020"), "month-first or day-first"),
    ],
)
def test_dates_that_only_seem_to_show_their_order_are_refused(cells, cause):
    with pytest.raises(UserError, match=cause):
        column("date", *cells)


def test_a_two_digit_year_may_come_first():
    assert column("date", "15-03-04", date_order="year-first") == [date(2015, 3, 4)]
    assert column("date", "99-03-04", "15-03-04") == [date(1999, 3, 4), date(2015, 3, 4)]


def test_a_code_for_unknown_is_not_a_date():
    born = column("birth_date", "1970", "1980", "9999", table="patients")
    assert born == [date(1970, 7, 2), date(1980, 7, 2), None]


def test_a_minus_beside_a_plus_is_no():
    assert column("vep", "+", "-", "", table="cis") == [True, False, None]
    assert column("vep", "yes", "-", table="cis") == [True, None]


def test_codes_keep_their_signs_and_all_their_digits():
    codes = {
        "vep": ColumnSource(("vep",), {"VEP+": "yes", "VEP-": "no"}),
        "site": ColumnSource(("site",), {"1000001": "A", "1000002": "B"}),
    }
    batch = read(
        "patient_id,vep,site\na,vep+,1000001.0\nb,vep-,1000002",
        "cis",
        blocks=(Block("cis", codes),),
    )
    assert batch.rows.select("vep", "site").rows() == [(True, "A"), (False, "B")]


@pytest.mark.parametrize(("name", "cells"), [("vep", "11111229"), ("sex", "MMMMHH")])
def test_a_column_that_reads_as_only_one_of_two_values_is_refused(name, cells):
    with pytest.raises(UserError, match="translate codes"):
        read(
            "\n".join([f"patient_id,baep,{name}", *(f"{i},no,{c}" for i, c in enumerate(cells))]),
            "cis",
        )


def test_a_shifted_row_is_set_aside_unquoted_even_if_its_last_cell_is_empty():
    batch = read(
        "patient_id,name,site,note\n1,Smith, John,Lund,\n2,Ek,Lund,\n3,Ås,Lund,x\n", "patients"
    )
    assert batch.rows["site"].to_list() == ["Lund", "Lund"]
    assert batch.problems.select("line", "patient_id", "value").rows() == [(2, None, None)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            'patient_id,date,note\na,2020,x\nb,2020,"\nc,2020,"\nd,2020,y\n',
            "line 3: A cell runs on",
        ),
        ("ID,Subject code,date\n1,a,2020\n2,a,2021\n", "could be patient_id"),
    ],
)
def test_a_file_that_would_lose_or_split_patients_is_refused(text, cause):
    with pytest.raises(UserError, match=cause):
        read(text)


def test_a_mistyped_end_never_makes_a_treatment_ongoing_and_a_drug_may_begin_with_total():
    batch = read(
        "patient_id,drug,start_date,end_date\na,x,2015,2016-02-31\nb,x,2015,2016\nd,x,2015,2017\n"
        "c,Total lymphoid irradiation,2015,ongoing",
        "treatments",
    )
    assert batch.rows["patient_id"].to_list() == ["b", "d", "c"]


def test_parquet_ids_stored_as_floats_are_whole(tmp_path):
    rows = pl.DataFrame(
        {"patient_id": [1.0, 20.0], "date": "2020", "edss": [2.5, 0.0], "tags": [[1], [2]]}
    )
    rows.write_parquet(tmp_path / "visits.parquet")
    [batch] = read_delivery([tmp_path / "visits.parquet"]).batches
    assert batch.rows.select("patient_id", "edss").rows() == [("1", 2.5), ("20", 0.0)]


def test_invisible_padding_and_full_width_digits_change_nothing():
    padded = CLEAN.replace("007,", "007\0,").replace("\n7,", "\n\u200b7\u00a0,")
    wide = padded.replace("2.5", "\uff12\uff0e\uff15").replace("2015", "\uff12015")
    assert values(read(wide)).equals(values(read(CLEAN)))
    assert column("site", "St Anne", "St\u00a0Anne") == ["St Anne"] * 2
    assert column("site", "Malmö", "Malmo\u0308") == ["Malmö"] * 2
    assert column("edss", "2¹", "1", "2") == [None, 1, 2]
