import sqlite3
import zipfile

import polars as pl
import pytest

from tests.support.commands import ranvier, refused, scalar, sql
from tests.support.files import load_frame, workups, write
from tests.support.pages import open_page, rerun, text_of
from tests.support.reviewing import give_verdict, start_reviewing
from tests.support.studies import train_only
from warehouse.errors import UserError
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.generations import current_generation

pytestmark = pytest.mark.slow


def files_holding(home, text):
    """Looks inside zipped model files too."""

    def content(path):
        if not zipfile.is_zipfile(path):
            return path.read_bytes()
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))

    return {
        path.parent.name
        for path in home.rglob("*")
        if path.is_file() and text.encode() in content(path)
    }


def tables_holding(text):
    """DuckDB compresses text, so a search of bytes alone could miss a live row."""
    names = sql("SELECT schema_name || '.' || table_name FROM duckdb_tables()").to_series()
    found = " UNION ALL ".join(
        f"SELECT '{name}' FROM {name} t WHERE contains(t::TEXT, '{text}')" for name in names
    )
    return set(sql(found).to_series())


def everything():
    names = sql(
        "SELECT schema_name || '.' || table_name FROM duckdb_tables() ORDER BY 1"
    ).to_series()
    counts = " UNION ALL ".join(
        f"SELECT '{name}', count(*), bit_xor(hash(t)) FROM {name} t" for name in names
    )
    return sorted(sql(counts).rows()), sql("FROM reviews").rows()


def two_verdicts():
    trained_on = scalar("SELECT min(patient_id) FROM flags JOIN store.folds USING (patient_id)")
    give_verdict(give_verdict(start_reviewing(patient=trained_on)))


@pytest.fixture
def reviewed_patient(simulated_workups, prepared):
    """One whom the model was fitted on."""
    prepared(two_verdicts)
    return scalar("SELECT patient_id FROM reviews WHERE position = 1")


def test_a_dropped_patient_is_in_no_stored_byte_and_never_comes_back(
    reviewed_patient, home, tmp_path
):
    assert "reviews" in files_holding(home, reviewed_patient) and tables_holding(reviewed_patient)
    assert "Backups" in ranvier("drop", "sim", "--patient", reviewed_patient, "--yes")
    assert not files_holding(home, reviewed_patient) and not tables_holding(reviewed_patient)
    assert not list((home / "models").iterdir())
    assert scalar("SELECT count(*) FROM reviews") == 1
    assert scalar("SELECT count(*) FROM predictions WHERE is_champion") == 299

    rows = workups(tmp_path, 300, real=False).with_columns(age=pl.col("age") + 1)
    assert "1 skipped as withdrawn" in load_frame(rows, tmp_path, "cis", "sim")
    assert not tables_holding(reviewed_patient)
    assert "Next: ranvier train" in ranvier("status")
    assert "run: ranvier train cis" in refused("score", "cis", "--cohort", "sim")


def test_a_dropped_cohort_is_in_no_stored_byte_and_others_are_untouched(
    reviewed_patient, home, tmp_path
):
    ranvier(
        "load",
        write(tmp_path / "visits.csv", "patient_id,date\nkept-1,2020\n"),
        "--cohort",
        "other",
    )
    assert files_holding(home, "SIM-0") == {"warehouse", "reviews"}
    ranvier("drop", "sim", "--yes")
    assert not files_holding(home, "SIM-0") and not tables_holding("SIM-0")
    assert sql("SELECT cohort, patient_id FROM visits").rows() == [("other", "kept-1")]
    assert scalar("SELECT count(*) FROM runs") == 0 and not list((home / "models").iterdir())


def test_a_row_that_was_set_aside_is_erased_too(home, tmp_path):
    text = "patient_id,date,edss\nkept,2020,1\nwithdrawn-9,never,2\nalso kept,2020,1\n"
    ranvier("load", write(tmp_path / "visits.csv", text), "--cohort", "c")
    assert "warehouse" in files_holding(home, "withdrawn-9")
    ranvier("drop", "c", "--patient", "withdrawn-9", "--yes")
    assert not files_holding(home, "withdrawn-9")


def test_dropping_needs_confirmation_and_a_known_name(simulated_workups, monkeypatch):
    monkeypatch.setattr("typer.confirm", lambda question: False)
    assert "Not confirmed" in refused("drop", "sim")
    assert "no patient 'x'" in refused("drop", "sim", "--patient", "x", "--yes")
    assert "no cohort 'x'" in refused("drop", "x", "--yes")


def test_a_job_that_read_a_patient_cannot_publish_after_they_are_dropped(simulated_workups):
    def drop_meanwhile(step, done, total):
        if step.startswith("Resampling") and done == total:
            ranvier("drop", "sim", "--patient", "SIM-000007", "--yes")

    with pytest.raises(UserError, match="erased"):
        train_only("cis", "sim", "logistic_regression", progress=drop_meanwhile)
    assert not tables_holding("SIM-000007")


def test_reviews_can_be_neither_changed_nor_deleted(reviewed_patient):
    store = sqlite3.connect(DurableStore().path)
    for statement in ("UPDATE reviews SET verdict = 'x'", "DELETE FROM reviews"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            store.execute(statement)
    store.rollback()
    store.execute("PRAGMA user_version = 99")
    store.close()
    assert "newer Ranvier" in refused("sql", "FROM reviews")


def test_a_backup_restores_everything_in_a_new_home(reviewed_patient, home, tmp_path, monkeypatch):
    write(home / "maps" / "sim.toml", "decimal = ','")
    before = everything()
    ranvier("backup", tmp_path / "backup.zip")
    assert "exists" in refused("backup", tmp_path / "backup.zip")
    monkeypatch.setenv("RANVIER_HOME", str(tmp_path / "new"))
    ranvier("restore", tmp_path / "backup.zip")
    assert everything() == before
    assert (tmp_path / "new" / "maps" / "sim.toml").read_text() == "decimal = ','"
    ranvier("simulate", "cis", "--cohort", "more", "--patients", 40)
    assert "scored 40" in ranvier("score", "cis", "--cohort", "more", "--using", "sim")


def test_a_new_home_learns_of_withdrawals_from_a_newer_backup(tmp_path, monkeypatch):
    visits = "patient_id,date,edss\nstays,2020-01-01,1\nwithdraws,2020-01-01,2"
    ranvier("load", write(tmp_path / "visits.csv", visits), "--cohort", "c")
    ranvier("backup", tmp_path / "older.zip")
    ranvier("drop", "c", "--patient", "withdraws", "--yes")
    ranvier("backup", tmp_path / "newer.zip")
    monkeypatch.setenv("RANVIER_HOME", str(tmp_path / "new"))
    ranvier("restore", tmp_path / "newer.zip")
    ranvier("restore", tmp_path / "older.zip", "--yes")
    assert scalar("SELECT patient_id FROM visits") == "stays"


def test_restoring_under_an_open_page_keeps_later_reviews_and_withdrawals(
    reviewed_patient, home, tmp_path
):
    page = open_page("overview")
    ranvier("backup", tmp_path / "backup.zip")
    give_verdict(start_reviewing("Later"))
    ranvier("drop", "sim", "--patient", reviewed_patient, "--yes")
    ranvier("simulate", "cis", "--cohort", "later")
    assert "later" in rerun(page).selectbox(key="choose_cohort").options
    ranvier("restore", tmp_path / "backup.zip", "--yes")
    assert "later" not in rerun(page).selectbox(key="choose_cohort").options
    assert sql("SELECT reviewer FROM reviews")["reviewer"].to_list() == ["Dr Lind", "Later"]
    assert not files_holding(home, reviewed_patient) and not tables_holding(reviewed_patient)


def test_a_backup_repairs_a_damaged_warehouse_and_a_damaged_backup_is_refused(
    simulated_workups, tmp_path
):
    ranvier("backup", tmp_path / "backup.zip")
    (tmp_path / "cut.zip").write_bytes((tmp_path / "backup.zip").read_bytes()[:5000])
    assert "not a whole Ranvier backup" in refused("restore", tmp_path / "cut.zip", "--yes")
    current_generation().write_bytes(b"damaged")
    assert "ranvier restore" in refused("status")
    ranvier("restore", tmp_path / "backup.zip", "--yes")
    assert scalar("SELECT count(*) FROM cis") == 300


def test_pruning_spares_the_champion_metrics_and_reviewed_predictions(reviewed_patient):
    train_only("cis", "sim", "logistic_regression")
    assert "Pruned runs: 1." in ranvier("prune", "--keep", 0)
    kept = sql("SELECT prediction_id FROM predictions WHERE run_id = 1 ORDER BY 1")
    assert kept.equals(sql("SELECT prediction_id FROM reviews ORDER BY 1"))
    assert scalar("SELECT count(*) FROM predictions WHERE is_champion") == 300
    assert "Two-stage model: AUC" in text_of(open_page("leaderboard", run="Run 1"))
    for tab in ("Curves", "Threshold", "Confidence"):
        assert "pruned" in text_of(open_page("leaderboard", run="Run 1", tab=tab))


def test_reviews_that_outlive_their_cohort_can_still_be_erased(
    reviewed_patient, home, tmp_path, monkeypatch
):
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("RANVIER_HOME", str(tmp_path / "elsewhere"))
        ranvier(
            "load", write(tmp_path / "visits.csv", "patient_id,date\na,2020\n"), "--cohort", "other"
        )
        ranvier("backup", tmp_path / "backup.zip")
    ranvier("restore", tmp_path / "backup.zip", "--yes")
    assert files_holding(home, reviewed_patient) == {"reviews"}
    ranvier("drop", "sim", "--yes")
    assert not files_holding(home, reviewed_patient)
