import polars as pl
import pytest

from tests.support.commands import ranvier, sql
from tests.support.files import load_frame, workups
from tests.support.pages import download, open_page, text_of
from tests.support.studies import train_only

pytestmark = pytest.mark.slow


def train_few(*names, **request):
    return train_only("cis", "home", *names, "lesion_count", model=names[0], **request)


@pytest.fixture
def away(prepared, tmp_path):
    """`home` has dates. In `away` there are none, and every outcome is reversed."""

    def load_home_and_away():
        load_frame(workups(tmp_path, 200), tmp_path, "cis", "home")
        opposite = workups(tmp_path, 120, seed=1).drop("date").with_columns(~pl.col("converted"))
        load_frame(opposite, tmp_path, "cis", "away")

    prepared(load_home_and_away)


def test_a_borrowed_champion_says_so_and_quotes_the_hit_rate_here(away):
    train_few("two_stage", validate_on="away")
    train_few("two_stage")
    ranvier("score", "cis", "--cohort", "away", "--using", "home")
    called = sql(
        """FROM store.current_predictions WHERE cohort = 'away'
           AND conformal_set(p_values, classes, 0.92) = 'converted'"""
    )
    app = open_page("patient", cohort="away", patient=called["patient_id"][0], details="true")
    right = (called["label"] == "converted").mean()
    assert f"said the same of {called.height} work-ups" in text_of(app)
    assert f"in this cohort, and was right for {right:.0%} of them" in text_of(app)
    assert "within about 3 years" in [metric.delta for metric in app.metric]
    for text in map(text_of, (app, open_page("patients", cohort="away", study="cis"))):
        assert "trained on another cohort (home)" in text
        assert "better than a plain rule (Lesion count)" in text
        assert "did worse in away (AUC 0." in text


def test_a_model_is_credited_only_with_its_own_external_result(away):
    train_few("two_stage", "decision_tree", validate_on="away")
    train_few("logistic_regression")
    assert "In away" not in text_of(open_page("leaderboard", cohort="home"))
    train_few("decision_tree")
    external = (
        "SELECT model, value FROM leaderboard WHERE split = 'external' AND metric = 'roc_auc'"
    )
    auc = {model: f"{value:.3f}" for model, value in sql(external).rows()}
    assert auc["decision_tree"] != auc["two_stage"]
    app = open_page("leaderboard", cohort="home")
    assert f"In away, AUC falls to {auc['decision_tree']}" in text_of(app)
    assert f"In away it was <strong>{auc['decision_tree']}" in download(app, "Model card").decode()
