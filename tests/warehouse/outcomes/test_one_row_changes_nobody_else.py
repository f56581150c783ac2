from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.support.registry import all_derived, derived, on, relapses, simulated_registry, visits
from warehouse.store.refresh import derived_tables
from warehouse.store.scratch import SCRATCH_COHORT, scratch

OUTCOMES = (
    *("worsening_by_confirmation", "patient_status", "patient_years", "year_ends"),
    *("treatment_starts", "milestones"),
)


def with_strays(tables, patients, day):
    strays = pl.DataFrame({"patient_id": patients, "date": day, "edss": 2.0})
    return tables | {"visits": pl.concat([tables["visits"], strays], how="diagonal")}


def extract_date(tables):
    return all_derived(tables, "extract_dates")[0]["extract_date"].item()


def test_a_mistyped_year_changes_nobody_elses_outcomes():
    tables = simulated_registry(150)
    mistyped = tables["visits"].sort("date")["patient_id"][-1]
    before = all_derived(tables, *OUTCOMES)
    after = all_derived(with_strays(tables, [mistyped], date(2026, 5, 1)), *OUTCOMES)
    assert not before[0]["confirmed"].all()
    others = pl.col("patient_id") != mistyped
    for then, now in zip(before, after, strict=True):
        assert_frame_equal(now.filter(others), then.filter(others))


@pytest.mark.parametrize(("patients", "strays"), [(8, 1), (30, 3), (300, 12)])
def test_a_few_strays_do_not_move_the_extract_date(patients, strays):
    yearly = [visits({365 * y + n: 2 for y in range(5)}, str(n)) for n in range(patients)]
    tables = {"visits": pl.concat(yearly)}
    last = tables["visits"]["date"].max()
    assert extract_date(tables) == last
    assert extract_date(with_strays(tables, list(map(str, range(strays))), on(3000))) == last
    assert extract_date(with_strays(tables, list(map(str, range(patients))), on(3000))) == on(3000)


def test_a_sparse_cohort_keeps_its_last_date():
    scattered = [visits({400 * n: 2, 400 * n + 150: 2}, str(n)) for n in range(30)]
    assert extract_date({"visits": pl.concat(scattered)}) == on(400 * 29 + 150)


def test_a_stated_extract_date_stands_for_today():
    with scratch({"visits": visits({0: 2, 100: 3, 2000: 6})}) as db:
        db.insert_row(
            "store.cohorts",
            cohort=SCRATCH_COHORT,
            simulated=False,
            revision=1,
            stated_extract_date=on(200),
        )
        for table in derived_tables().values():
            db.run(f"DELETE FROM {table.name}")
            table.fill(db, SCRATCH_COHORT)
        assert db.frame("SELECT as_of, edss, active FROM patient_status").row(0) == (on(200), 3, 1)
        assert db.frame("SELECT day FROM year_ends").item() == on(200)


@pytest.mark.parametrize(("with_rows", "known"), [(1, False), (4, False), (5, True)])
def test_a_few_patients_rows_do_not_show_that_a_site_records_them(with_rows, known):
    ids = [str(number) for number in range(40)]
    found = derived(
        """SELECT relapses IS NOT NULL AS relapses, count(treatment) AS treatments
           FROM follow_up JOIN patient_status USING (patient_id) GROUP BY ALL""",
        visits=pl.concat(visits([1, 1], id_) for id_ in ids),
        relapses=pl.concat(relapses(50, patient=id_) for id_ in ids[:with_rows]),
        treatments=pl.DataFrame(
            {"patient_id": ids[:with_rows], "drug": "Rebif", "start_date": on(0)}
        ),
    )
    assert found.rows() == [(known, 40 if known else with_rows)]


@pytest.mark.parametrize(("reason", "active"), [("death", False), ("still followed", True)])
def test_a_reason_for_leaving_needs_no_date(reason, active):
    patients = pl.DataFrame({"patient_id": ["a"], "exit_reason": reason})
    assert (
        derived("FROM patient_status", patients=patients, visits=visits([1]))["active"][0] is active
    )
