import pytest

from tests.support.commands import ranvier, scalar, sql
from tests.support.pages import every_tab, open_page, text_of
from tests.support.treatment import train_on_simulated_profiles
from warehouse.studies.cis.records import RECORDS

pytestmark = pytest.mark.slow


def test_the_page_ends_by_naming_the_input_whose_errors_change_most(simulated_workups):
    worst = scalar(
        "SELECT arg_max(features[1], changed_share) FROM robustness WHERE curve = 'alone'"
    )
    held_out = scalar("SELECT count(*) FROM cis_records WHERE exclusion IS NULL")
    pages = every_tab("robustness", cohort="sim")
    assert list(pages) == ["Size of error", "Number of inputs", "One input at a time"]
    for page in pages.values():
        assert f"most carefully: **{RECORDS.feature(worst).label}**" in page.info[-1].value
        assert f"{held_out} held-out patients in sim, with 5 draws" in text_of(page)


def test_a_studys_own_comparisons_get_tabs_that_state_gain_and_cost(prepared):
    prepared(train_on_simulated_profiles)
    page = open_page("robustness", cohort="sim", tab="Robust training")
    assert [tab.label for tab in page.tabs][3:] == ["Tree depth", "Robust training", "Lasso"]
    ends = sql(
        """SELECT difference, difference_low, difference_high FROM robustness_comparisons
           WHERE model = 'robust_tree' AND noise_sd IN (0, 3) ORDER BY noise_sd"""
    )
    clean, noisy = ("{:+.3f} ({:+.3f} to {:+.3f})".format(*row) for row in ends.rows())
    assert f"{clean} without noise, and {noisy} at 3 standard deviations" in text_of(page)


def test_a_subsample_is_stated(monkeypatch):
    monkeypatch.setattr("models.evaluation.robustness.QUICK_RECORDS", 50)
    ranvier("simulate", "cis", "--cohort", "sim", "--patients", 130)
    ranvier("train", "cis", "--cohort", "sim", "--quick")
    held_out = scalar("SELECT count(*) FROM cis_records WHERE exclusion IS NULL")
    assert f"a subsample of 50 held-out patients, out of {held_out}" in text_of(
        open_page("robustness")
    )


def test_the_score_without_noise_is_the_leaderboards(simulated_workups):
    row = sql(
        """SELECT value, ci_low, ci_high FROM leaderboard JOIN champions USING (run_id, model)
           WHERE split = 'cv' AND metric = 'roc_auc'"""
    ).row(0)
    score = "{:.3f} ({:.3f} to {:.3f})".format(*row)
    page = open_page("robustness", cohort="sim")
    assert score in text_of(page) and score in text_of(open_page("leaderboard", cohort="sim"))
    assert list(page.dataframe[0].value.columns[2:]) == ["Change in AUC"]
