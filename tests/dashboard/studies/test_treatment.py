import json

import polars as pl
import pytest

from dashboard.studies.treatment.drawing import drawing, nodes_of, path_of
from models.studies.treatment.tree_models import Cart, HyperplaneTree
from tests.support.commands import ranvier, scalar, sql
from tests.support.pages import open_page, text_of
from tests.support.treatment import (
    needs_solver,
    profile_sample,
    profiles,
    train_on_simulated_profiles,
)
from warehouse.studies.treatment.records import RECORDS

pytestmark = pytest.mark.slow


@pytest.fixture
def trained(prepared):
    return prepared(train_on_simulated_profiles)


@needs_solver
def test_every_drawn_path_ends_in_the_stored_prediction(trained):
    stored = sql("FROM store.model_details WHERE model = 'optimal_tree'").to_dicts()
    trees = {row["fold"]: json.loads(row["details"])["tree"] for row in stored}
    predictions = sql("FROM store.current_predictions").to_dicts()
    assert len(predictions) == 1500
    for row in predictions:
        nodes = trees[row["fold"]]
        leaf = nodes[
            path_of(
                nodes_of({"tree": nodes}), dict(zip(row["features"], row["inputs"], strict=True))
            )[-1]
        ]
        assert RECORDS.classes[leaf["call"]] == row["predicted"]
        assert leaf["shares"] == row["probabilities"]


def test_a_profiles_page_follows_the_tree_of_its_own_fold(trained):
    row = sql("FROM store.current_predictions WHERE fold = 3 AND predicted = 'low dose'")[0]
    text = text_of(open_page("patient", cohort="sim", patient=row["patient_id"].item()))
    assert "The tree chooses low dose" in text
    assert f"low dose {row['probability'].item():.0%}" in text
    assert "cross-validation fold 3" in text
    assert "not a prescription" in text


def test_a_path_says_where_it_assumed_a_value(trained, tmp_path):
    gappy = profiles(1, seed=9).with_columns(standard_no_effect=pl.lit(None))
    gappy.write_csv(tmp_path / "utilities.csv")
    ranvier("load", tmp_path / "utilities.csv", "--cohort", "new")
    ranvier("score", "treatment", "--cohort", "new", "--using", "sim")
    median = scalar("SELECT median(standard_no_effect) FROM utilities WHERE cohort = 'sim'")
    text = text_of(open_page("patient", cohort="new", patient="SIM-000001"))
    assert f"Standard relapse with no adverse effect is unknown and assumed {median:.4g}" in text


@needs_solver
def test_the_trees_tab_says_what_was_proved_and_over_which_splits(trained):
    page = open_page("explanations", cohort="sim", tab="Trees")
    assert "Proved optimal among trees of depth 4 over 16 candidate splits" in text_of(page)
    assert len(page.dataframe[-1].value) == 16


def test_recall_shows_that_the_baseline_finds_one_class(trained):
    table = open_page("leaderboard", cohort="sim", tab="Recall").dataframe[0].value
    recalls = table.set_index("Model").loc["Always high dose"].iloc[1:]
    assert [cell[:5] for cell in recalls] == ["1.000", "0.000", "0.000"]


def test_a_hyperplane_is_drawn_with_each_of_its_weights():
    nodes = HyperplaneTree(Cart(2, 0)).fit(profile_sample(1000)).details()["tree"]
    drawn, weights = drawing(nodes_of({"tree": nodes}), RECORDS), nodes[0]["weights"].values()
    assert len(weights) > 1
    assert all(f"{'−' if w < 0 else '+'} {abs(w):.2f} ×" in drawn for w in weights)
    assert drawn.count("->") == len(nodes) - 1
