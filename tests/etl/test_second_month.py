"""Loading again: what is kept, previewed, recorded and undone."""

import tempfile
from datetime import date
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from etl.checking.delivery import read_delivery
from etl.loading.changes import Absent
from etl.loading.load import NotAsPreviewedError, load
from etl.loading.plan import LoadRequest, preview
from tests.support.commands import ranvier, refused, scalar, sql
from tests.support.files import stored, write
from warehouse.store.generations import current_generation, read

pytestmark = pytest.mark.slow

PATIENTS = "id,sex,dob,site\nada,F,1970,X\nbob,M,1981-03,Y\ncyd,F,1990,Y\n"
VISITS = "id,date,edss\nada,2020-01-05,2\nbob,2020-01-06,3\n"
RELAPSES = "id,date\nada,2019\n"
FLAT = "id,date,edss,sex\nada,2020-01-05,2,F\nbob,2020-01-06,3,M\n"
FLAT_MAP = """
[[patients]]
file = "patients*"
[[patients]]
file = "visits*"
sex = "sex"
[visits]
file = "visits*"
"""
STATE = (
    *("patients", "visits", "relapses", "loads", "changes", "extract_dates"),
    *("problems", "store.raised_problems"),
)


@pytest.fixture
def export(tmp_path_factory):
    def run(*options, using=ranvier, cohort="c", column_map=None, **files):
        folder = tmp_path_factory.mktemp("export")
        for name, text in files.items():
            write(folder / f"{name}.csv", text)
        mapped = ("--map", write(folder / "map.toml", column_map)) if column_map else ()
        return using("load", folder, "--cohort", cohort, *mapped, *options)

    return run


def load_the_first_month():
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {"patients": PATIENTS, "visits": VISITS, "relapses": RELAPSES}.items():
            write(Path(folder, f"{name}.csv"), text)
        ranvier("load", folder, "--cohort", "c")


@pytest.fixture
def first_month(prepared):
    prepared(load_the_first_month)


def state():
    with read() as db:
        return {table: db.frame(f"FROM {table} ORDER BY ALL").rows() for table in STATE}


def is_in_any_file(home, text):
    return any(text.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_replacing_with_the_visits_alone_keeps_every_patient_and_birth_date(export):
    export(patients=PATIENTS, visits=FLAT, column_map=FLAT_MAP)
    before = stored("patients", "c")
    said = export("--replace", visits=FLAT + "ada,2020-02-05,4,F\n", column_map=FLAT_MAP)
    assert stored("patients", "c").equals(before) and before["birth_date"].count() == 3
    assert "keeps 1 stored row of patients that the files lack" in said


def test_of_two_files_for_one_table_only_the_one_with_a_column_can_empty_it(export, first_month):
    export("--replace", patients_a="id,sex\nada,F\nbob,M", patients_b="id,site\nbob,\ncyd,Z")
    assert stored("patients", "c").select("sex", "site").rows() == [
        ("female", "X"),
        ("male", None),
        ("female", "Z"),
    ]


def test_a_dry_run_shows_every_table_and_stores_nothing(export, prepared):
    assert "3 added" in export("--dry-run", patients=PATIENTS) and current_generation() is None
    prepared(load_the_first_month)
    generation = current_generation()
    later = {"patients": "id,dob\nada,1971", "visits": VISITS + "dee,2020-03-01,1"}
    said = export("--dry-run", "--replace", **later)
    for line in (
        "patients: 0 added, 1 updated, 0 unchanged, 2 removed",
        "birth_date in 1 row, such as (ada) from 1970 to 1971",
        "bob is no longer in patients, but stays in the cohort",
        "cyd is no longer in the export, and leaves the cohort.",
        "Added, for example: (dee, 2020-03-01)",
    ):
        assert line in said
    assert "The load would stop" in export("--dry-run", **later)
    assert current_generation() == generation
    both = export(patients="id,dob\nada,1970", visits="id,date\nada,2020-01-05", using=refused)
    assert "2 stored rows of patients" in both and "1 stored row of visits" in both


def test_replacing_can_empty_a_table(export, first_month):
    assert "--replace" in export(relapses="id,date\n", using=refused)
    assert "1 removed" in export("--replace", relapses="id,date\n")
    assert stored("relapses", "c").is_empty() and stored("visits", "c").height == 2
    assert "no usable rows" in export("--replace", relapses="id,date\n", using=refused)


def test_changes_keeps_old_and_new_values(export, first_month):
    export("--replace", visits="id,date,edss\nada,2020-01-05,2.5\nbob,2020-06,3\n")
    assert sql(
        """SELECT patient_id, row_key, action, column_name, old_value, new_value FROM changes
           WHERE load_id = 4 AND table_name = 'visits' ORDER BY ALL"""
    ).rows() == [
        ("ada", "2020-01-05", "updated", "edss", "2.0", "2.5"),
        ("bob", "2020-01-06", "removed", "date", "2020-01-06", None),
        ("bob", "2020-01-06", "removed", "edss", "3.0", None),
        ("bob", "2020-01-06", "removed", "patient_id", "bob", None),
        ("bob", "2020-06", "added", None, None, None),
    ]


def test_undo_takes_back_each_load_whole_and_at_last_the_cohort(export, first_month, home):
    export = partial(export, cohort="new")
    states = [state()]
    export("--as-of", "2020-03-01", patients=PATIENTS, visits=VISITS + "cyd,2020-01-07,3.2")
    states.append(state())
    export("--replace", visits="id,date,edss\nada,2020-01-05,4\nmistaken,2021-01-01,1")
    states.append(state())
    export("--merge", patients="id,site\nbob,Z\nmistaken,Z", relapses="id,date\nada,2019")
    for earlier in reversed(states):
        assert "Undid the load" in ranvier("undo", "--cohort", "new")
        assert state() == earlier
        assert is_in_any_file(home, "mistaken") == (earlier is states[2])
    assert "no cohort 'new'" in refused("undo", "--cohort", "new")


def test_only_the_last_three_loads_can_be_undone(export, first_month):
    for edss in range(4, 7):
        export(visits=VISITS.replace(",3", f",{edss}"))
    for _ in range(3):
        ranvier("undo", "--cohort", "c")
    assert "last 3 loads" in refused("undo", "--cohort", "c")
    assert stored("visits", "c")["edss"].to_list() == [2, 3]


@settings(max_examples=3)
@given(
    months=st.lists(
        st.dictionaries(st.sampled_from("abcd"), st.sampled_from(["", "1", "2"]), min_size=1),
        min_size=2,
        max_size=2,
    ),
    way=st.sampled_from(["--merge", "--replace"]),
)
def test_a_load_does_what_its_dry_run_said_and_undo_reverses_it(export, first_month, months, way):
    cohort = f"c{scalar('SELECT count(*) FROM cohorts')}"
    first, second = (
        "id,date,edss\n" + "".join(f"{id_},2020,{edss}\n" for id_, edss in month.items())
        for month in months
    )
    export(cohort=cohort, visits=first)
    before, said = state(), export(way, "--dry-run", cohort=cohort, visits=second)
    done = export(way, cohort=cohort, visits=second)
    assert done.splitlines()[0] in said
    if "Nothing changed" not in done:
        ranvier("undo", "--cohort", cohort)
    assert state() == before


@pytest.mark.parametrize("later", ["withdrawer,2020,2\n", ""], ids=["updated", "removed"])
def test_undo_never_brings_back_someone_who_withdrew(export, home, later):
    export(visits="id,date,edss\nada,2020,1\nwithdrawer,2020,1\n")
    export("--replace", visits=f"id,date,edss\nada,2020,2\n{later}")
    assert is_in_any_file(home, "withdrawer")
    ranvier("drop", "c", "--patient", "withdrawer", "--yes")
    assert not is_in_any_file(home, "withdrawer")
    assert "before a patient was erased" in refused("undo", "--cohort", "c")
    export(visits="id,date,edss\nada,2020,3\n")
    ranvier("undo", "--cohort", "c")
    assert sql("SELECT patient_id, edss FROM visits").rows() == [("ada", 2)]


def test_erasure_covers_the_history_under_an_earlier_id(export):
    export(cis="id,age,vep\nold-7,61,no\n8,30,no")
    export("--replace", cis="id,age,vep\n7,61,no\n8,30,no")
    ranvier("drop", "c", "--patient", "7", "--yes")
    assert "cannot be undone" in refused("undo", "--cohort", "c")
    assert scalar("SELECT count(*) FROM changes WHERE '61.0' IN (old_value, new_value)") == 0
    assert scalar("SELECT count(*) FROM store.displaced_cis") == 0


def test_undo_keeps_a_cohort_that_has_been_trained_on(simulated_workups):
    assert "ranvier drop" in refused("undo", "--cohort", "sim")
    said = ranvier("simulate", "cis", "--cohort", "sim", "--patients", 310)
    assert "Next: ranvier score --cohort sim" in said
    ranvier("undo", "--cohort", "sim")
    assert not scalar("SELECT stale FROM champions")


def test_a_stated_extract_date_lasts_until_other_files_are_loaded(export, first_month):
    def in_force():
        return sql("SELECT extract_date, stated FROM extract_dates").row(0)

    export("--as-of", "2020-03-01", visits=VISITS)
    assert "Nothing changed" in export(visits=VISITS)
    assert in_force() == (date(2020, 3, 1), True)
    assert "in place of the earlier extract date of 2020-03-01" in export(
        visits=VISITS + "ada,2020-03-20,2"
    )
    assert in_force() == (date(2020, 3, 20), False)
    assert "in the future" in export("--as-of", "2999-01-01", visits=VISITS, using=refused)


def test_a_load_stores_no_change_but_the_one_that_was_previewed(export, first_month, tmp_path):
    mine = read_delivery([write(tmp_path / "visits.csv", VISITS.replace(",3", ",4"))])
    request = LoadRequest("c", Absent.REMOVE)
    seen = preview(mine, request).fingerprint
    export(relapses=RELAPSES + "bob,2018")
    assert preview(mine, request).fingerprint == seen
    export(visits=VISITS + "dee,2020-03-01,1")
    with pytest.raises(NotAsPreviewedError):
        load(mine, request, previewed=seen)
    assert stored("visits", "c")["edss"].to_list() == [2, 3, 1]


def test_an_id_that_was_stored_with_its_decimal_never_becomes_two_patients(export, monkeypatch):
    def as_first_released(*options, **files):
        with monkeypatch.context() as first_release:
            first_release.setattr("etl.reading.values.WHOLE_AS_DECIMAL", "^()$")
            export(*options, **files)

    as_first_released(visits="id,date\n3.0,2020", patients="id,sex\n3.0,F")
    later = "id,date\n3.0,2020\n3.0,2021\n4.0,2021"
    assert "2 added, 0 updated, 1 unchanged." in export("--replace", visits=later)
    assert sorted(stored("visits", "c")["patient_id"]) == ["3.0", "3.0", "4"]

    as_first_released("--merge", visits="id,date\n3,2019")
    assert "'3' and '3.0', which are now read" in export("--merge", visits=later, using=refused)
