"""The Leaderboard's tabs, and what the model card says of how its model was chosen."""

import pytest

from tests.support.clinics import words_of
from tests.support.commands import ranvier, sql
from tests.support.pages import download, open_page, text_of
from warehouse.store.generations import publish

pytestmark = pytest.mark.slow


def test_three_tabs_answer_a_users_questions_and_the_rest_are_details(simulated_workups):
    app = open_page("leaderboard", tab="Calibration")
    labels = [tab.label for tab in app.tabs]
    assert labels == ["Against the plain rule", "Calibration", "Where it fails", "Details"]
    observed = sql(
        "SELECT avg((label = 'converted')::INT) FROM cis_records WHERE exclusion IS NULL"
    ).item()
    assert f"recorded as “converted” is {observed:.1%}" in text_of(app)
    assert "clearly worse" in text_of(open_page("leaderboard", tab="Where it fails"))


def test_a_link_to_a_former_tab_opens_it_under_details(simulated_workups):
    assert "Data fingerprint" in open_page("leaderboard", tab="Runs").dataframe[0].value


def test_the_legend_says_champion_only_for_the_champions_run(simulated_workups):
    def chart(**query):
        return open_page("leaderboard", **query).get("vega_lite_chart")[0].proto.spec

    ranvier("train", "cis", "--cohort", "sim", "--quick")
    newest, earlier = chart(), chart(run="Run 1")
    assert "Champion" in newest and "This run's model" not in newest
    assert "This run's model" in earlier and "Champion" not in earlier


def test_the_model_card_says_who_chose_the_model(simulated_workups):
    def card(settings=None):
        if settings:
            with publish() as db:
                db.run("UPDATE store.runs SET settings = $settings", settings=settings)
        return words_of(download(open_page("leaderboard"), "Model card").decode())

    default = "fixed before the evaluation"
    assert default in card()
    chosen = card('{"quick": true, "repeats": 1, "chosen": true}')
    assert "A person chose this model" in chosen and default not in chosen
    assert "does not record how its model was chosen" in card('{"quick": true, "repeats": 1}')
