import statistics

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.support.commands import attempt, ranvier, refused, scalar, sql
from tests.support.oct import HEADERS, emptied, grid_rows, load_rows
from warehouse.database import quoted
from warehouse.store.generations import read
from warehouse.studies.oct.zones import SHIPPED_MAP
from warehouse.tables.oct import SUMMARIES

pytestmark = pytest.mark.slow

ZONE_1 = [44, 45, 46, 47, 48, 54, 55, 56, 57, 58]
ZONE_6 = [51, 52, 61, 62, 71, 72, 73, 74, 81, 82, 83, 84]


def features(cohort="eyes"):
    names = ", ".join(SUMMARIES)
    return sql(f"SELECT {names}, gcipl_mean FROM oct_records WHERE cohort = '{cohort}'")


def test_zones_summarise_the_labelled_cells_of_either_eye_without_mirroring(tmp_path):
    load_rows(pl.concat([grid_rows(eye="OD"), grid_rows(eye="OS")]), tmp_path)
    right, left = features().to_dicts()
    assert right == left
    assert right["rnfl_zone1_mean"] == statistics.mean(ZONE_1)
    assert right["gcl_zone6_mean"] == pytest.approx(statistics.mean(ZONE_6) + 10)
    assert right["ipl_zone6_sd"] == pytest.approx(statistics.stdev(ZONE_6))
    assert right["irl_zone1_mean"] == 3 * statistics.mean(ZONE_1) + 30
    assert right["irl_zone1_sd"] == pytest.approx(3 * statistics.stdev(ZONE_1))
    assert right["gcipl_mean"] == 2 * 49.5 + 30


def test_millimetres_and_ready_made_summaries_give_the_same_features(tmp_path):
    load_rows(grid_rows(), tmp_path)
    load_rows(grid_rows().with_columns(pl.col(HEADERS) / 1000), tmp_path, cohort="mm")
    summaries = sql(
        f"SELECT patient_id, date, eye, {', '.join(SUMMARIES)} FROM oct_records LIMIT 1"
    )
    load_rows(summaries, tmp_path, cohort="ready")
    assert_frame_equal(features("mm"), features(), check_exact=True)
    assert_frame_equal(features("ready"), features(), check_exact=True)


def test_a_header_that_states_the_wrong_unit_is_refused(tmp_path):
    grid_rows().rename({h: f"{h} [mm]" for h in HEADERS}).write_csv(tmp_path / "oct.csv")
    assert "impossible in mm" in refused("load", tmp_path / "oct.csv", "--cohort", "eyes")


def test_a_grid_without_its_layer_is_refused(tmp_path):
    grid_rows().head(1).drop("Layer").write_csv(tmp_path / "oct.csv")
    assert "no layer column" in refused("load", tmp_path / "oct.csv", "--cohort", "eyes")


def test_other_layers_are_set_aside_and_a_devices_irl_is_not_taken_for_ours(tmp_path):
    others = grid_rows().with_columns(Layer=pl.Series(["IRL", "ONL", "Retina"]))
    assert "3 rows are set aside" in load_rows(pl.concat([grid_rows(), others]), tmp_path)
    assert features()["irl_zone1_mean"].item() == 3 * statistics.mean(ZONE_1) + 30


def test_empty_cells_are_left_out_of_a_zone_until_most_of_it_is_empty(tmp_path):
    load_rows(emptied(grid_rows(), ["4.4", "1.5", "1.6", "1.7", "1.8", "2.5"]), tmp_path)
    assert features()["rnfl_zone1_mean"].item() == pytest.approx(statistics.mean(ZONE_1[1:]))
    assert features()["rnfl_zone4_mean"].item() is None
    assert scalar("SELECT scored FROM oct_records")


def test_a_mostly_empty_grid_is_set_aside_with_the_reason(tmp_path):
    rows = emptied(grid_rows(group="MS"), HEADERS[:33], where=pl.col("Layer") == "GCL")
    assert "More than half of the grid's cells are empty" in load_rows(rows, tmp_path)
    assert sql("SELECT line, patient_id, action FROM problems").rows() == [
        (3, "A", "row set aside")
    ]
    assert sql("SELECT exclusion, scored FROM oct_records").rows() == [
        ("A layer is missing or mostly empty", False)
    ]


def test_names_and_birth_dates_are_stored_nowhere_even_from_misaligned_rows(tmp_path, home):
    rows = grid_rows().select(
        pl.lit("Quillfeather").alias("Lastname"),
        pl.lit("Zenobia").alias("Firstname"),
        pl.lit("1971-03-29").alias("Date of birth"),
        pl.all(),
    )
    header, line, *rest = rows.write_csv().splitlines()
    with_extra_comma = line.replace("Quillfeather", "Quillfeather, Jr")
    lines = [
        *(header, line, *rest),
        with_extra_comma,
        with_extra_comma.rpartition(",")[0],
        f"Dr,Mrs,{line}".rsplit(",", 2)[0],
        f"Prof,Dr,Mrs,{line}".rsplit(",", 3)[0],
        ",,,Checked for Zenobia Quillfeather born 1971-03-29",
    ]
    (tmp_path / "oct.csv").write_text("\n".join([*lines, *grid_lines_of_others(rows)]))
    report = ranvier("load", tmp_path / "oct.csv", "--cohort", "eyes")

    assert "columns not stored: Lastname, Firstname, Date of birth" in report
    assert scalar("SELECT count(DISTINCT line) FROM problems") == 5
    with read() as db:
        tables = db.frame("SELECT schema_name, table_name FROM duckdb_tables()").rows()
        stored = str([db.rows(f"FROM {quoted(schema)}.{quoted(name)}") for schema, name in tables])
    assert "Lastname" in stored
    assert not [word for word in ("Quillfeather", "Zenobia", "1971,", "1971-") if word in stored]
    content = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"Quillfeather" not in content


def grid_lines_of_others(rows):
    left_eyes = rows.with_columns(Eye=pl.lit("OS"))
    others = pl.concat(left_eyes.with_columns(pl.lit(id_).alias("Patient ID")) for id_ in "BC")
    return others.write_csv(include_header=False).splitlines()


def test_optic_neuritis_excludes_that_eye_from_then_on_and_unknown_stays_unknown(tmp_path):
    histories = [("OD", 2020, "no"), ("OD", 2021, "yes"), ("OD", 2022, ""), ("OS", 2022, "")]
    scans = [
        grid_rows(eye=eye, date=f"{year}-01-20", group="MS", optic_neuritis=history)
        for eye, year, history in histories
    ]
    load_rows(pl.concat(scans), tmp_path)
    found = sql("SELECT record_id, optic_neuritis, scored, exclusion IS NULL FROM oct_records")
    assert sorted(found.rows()) == [
        ("A|2020-01-20|right", False, True, True),
        ("A|2021-01-20|right", True, False, False),
        ("A|2022-01-20|left", None, True, True),
        ("A|2022-01-20|right", True, False, False),
    ]


def test_the_patients_table_gives_the_label_and_age_that_an_export_lacks(tmp_path):
    load_rows(pl.concat(grid_rows(patient) for patient in "ABCD"), tmp_path)
    (tmp_path / "patients.csv").write_text(
        "patient_id,course,birth_date\nA,RRMS,1983-04-05\nB,control,\nC,CIS,\nD,MS,\n"
    )
    ranvier("load", tmp_path / "patients.csv", "--cohort", "eyes")
    found = sql("SELECT label, round(age), scored FROM oct_records ORDER BY patient_id")
    assert found.rows() == [
        ("MS", 40, True),
        ("control", None, True),
        (None, None, True),
        ("MS", None, True),
    ]


def test_an_edited_zone_map_changes_the_features_and_a_broken_one_is_named(tmp_path, home):
    load_rows(grid_rows(), tmp_path)
    own = home / "settings" / SHIPPED_MAP.name
    own.write_text(SHIPPED_MAP.read_text().replace("5 5 2 1 1 1 1 1", "5 5 2 0 0 0 0 0"))
    assert features()["rnfl_zone1_mean"].item() == statistics.mean(ZONE_1[5:])

    own.write_text("1 2 3")
    result = attempt("sql", "FROM oct_records")
    assert result.code == 1
    assert "must have 8 lines of 8 numbers" in " ".join(result.err.split())
    own.unlink()
    assert features()["rnfl_zone1_mean"].item() == statistics.mean(ZONE_1)
