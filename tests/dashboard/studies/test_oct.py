import json

import numpy as np
import polars as pl
import pytest
from scipy.stats import mannwhitneyu

from tests.support.commands import ranvier, scalar, sql
from tests.support.oct import HEADERS, grid_rows, load_rows, train_on_simulated_scans
from tests.support.pages import open_page, text_of
from warehouse.tables.oct import SUMMARIES

pytestmark = pytest.mark.slow

SIM = {"cohort": "sim", "study": "oct"}
EYES = {"cohort": "eyes", "study": "oct"}


@pytest.fixture
def trained(prepared):
    prepared(train_on_simulated_scans)


def drawn_cells(chart):
    """The rows behind a retinal map, by row and column."""
    frames = [pl.read_ipc_stream(dataset.data.data) for dataset in chart.proto.datasets]
    [cells] = [frame for frame in frames if "text" in frame.columns]
    return {(cell["row"], cell["column"]): cell for cell in cells.to_dicts()}


def thinner(rows, micrometres):
    return rows.with_columns(pl.col(HEADERS) - micrometres)


def test_the_maps_show_each_cells_difference_from_controls(tmp_path):
    ms = grid_rows("B", group="MS").with_columns(pl.col("8.1") - 5)
    load_rows(pl.concat([grid_rows("A", group="control"), ms]), tmp_path)
    app = open_page("cohort", tab="Thickness maps", **EYES)
    rnfl, _, _, irl = map(drawn_cells, app.get("vega_lite_chart"))
    assert (rnfl[8, 1]["text"], irl[8, 1]["text"], rnfl[1, 8]["text"]) == ("-5.0", "-15.0", "0.0")
    assert "1 MS eye and 1 control eye" in text_of(app)


def test_the_zone_table_agrees_with_scipy_and_counts_each_person_once(trained):
    shown = open_page("cohort", tab="Zones", **SIM).dataframe[0].value
    people = sql(
        f"""SELECT label, {", ".join(f"round(avg({name}), 9) AS {name}" for name in SUMMARIES)}
            FROM oct_records WHERE exclusion IS NULL GROUP BY patient_id, label"""
    )
    controls, ms = (people.filter(label=label).drop("label") for label in ("control", "MS"))
    expected = mannwhitneyu(controls.to_numpy(), ms.to_numpy(), method="asymptotic")
    assert shown["p"].to_list() == pytest.approx(expected.pvalue)
    assert shown["AUC"].to_list() == pytest.approx(expected.statistic / (97 * 64), abs=6e-4)
    assert shown["p, corrected"].min() == pytest.approx(48 * expected.pvalue.min())


def test_a_difference_of_four_micrometres_meets_the_threshold(tmp_path):
    scans = [
        thinner(grid_rows(patient, eye, group="MS"), loss * (eye == "OS"))
        for patient, loss in (("A", 2), ("B", 1.9))
        for eye in ("OD", "OS")
    ]
    load_rows(pl.concat(scans), tmp_path)
    app = open_page("cohort", tab="Inter-eye difference", **EYES)
    summary, listed = (frame.value for frame in app.dataframe)
    assert summary["4 µm or more"].to_list() == ["1 (50%)"]
    assert listed["Difference (µm)"].to_list() == [4.0]
    assert "derived from another scan pattern" in text_of(app)
    assert "at or above the McDonald" in text_of(open_page("patient", patient="A", **EYES))
    assert "below the McDonald" in text_of(open_page("patient", patient="B", **EYES))


def test_the_leaderboard_says_how_much_the_papers_protocol_overstates(trained):
    app = open_page("leaderboard", tab="Protocols", **SIM)
    steps = map(json.loads, sql("SELECT row FROM analyses WHERE name = 'leaks'")["row"])
    accuracy = {step["leaks"]: step["accuracy"] for step in steps if step["labels"] == "recorded"}
    assert accuracy["both"] > accuracy["none"]
    assert f"{100 * (accuracy['both'] - accuracy['none']):+.1f} points" in text_of(app)
    default, paper = sql(
        """SELECT value FROM leaderboard
           WHERE model = 'svm_rbf' AND split = 'cv' AND metric = 'accuracy' ORDER BY run_id"""
    )["value"]
    assert app.dataframe[0].value["Accuracy overstated by"][0] == f"{paper - default:+.3f}"


def test_each_site_is_shown_in_cross_validation_and_left_out(trained):
    shown = open_page("leaderboard", tab="Sites", **SIM).dataframe[0].value
    assert shown["Patients"].to_list() == [122, 122, 39, 39]
    assert shown["Evaluation"].to_list() == ["Cross-validation", "Left out of training"] * 2


@pytest.mark.parametrize("run", ["Run 1", "Run 2: paper protocol"])
def test_the_feature_count_tab_names_what_a_run_kept(trained, run):
    details = scalar(
        f"""SELECT details FROM store.model_details
            WHERE run_id = {run[4]} AND model = 'svm_rbf' AND fold = 0"""
    )
    app = open_page("leaderboard", tab="Feature count", run=run, **SIM)
    assert f"{run[:5]} keeps {len(json.loads(details)['kept'])} feature" in text_of(app)


def test_importance_adds_up_by_layer_zone_and_statistic(trained):
    shown = open_page("explanations", tab="Layers and zones", **SIM).dataframe[0].value
    assert np.allclose(shown.groupby("By")["Share"].sum(), 1, atol=1e-3)
    share = scalar(
        """SELECT sum(importance) FILTER (feature LIKE 'gcl%') / sum(importance)
           FROM store.importance"""
    )
    assert shown.set_index("Group")["Share"]["GCL"] == pytest.approx(share, abs=1e-4)


def test_an_eye_with_optic_neuritis_has_maps_and_a_timeline_but_no_prediction(trained):
    patient, day, eye = sql(
        "SELECT patient_id, date, eye FROM oct_records WHERE optic_neuritis LIMIT 1"
    ).row(0)
    both = open_page("patient", patient=patient, **SIM)
    assert len(both.get("vega_lite_chart")) == 8
    assert "193 control eyes" in text_of(both)
    over_time = open_page("patient", patient=patient, eyes="Over time", **SIM)
    assert over_time.dataframe[0].value.notna().all(axis=None)
    app = open_page(
        "patient", patient=patient, eyes="Model's estimate", record=f"{day}, {eye}", **SIM
    )
    assert "no estimate for this eye scan. The eye has had optic neuritis" in text_of(app)


def test_ready_made_summaries_are_drawn_by_zone(tmp_path):
    load_rows(grid_rows(group="MS"), tmp_path, cohort="grids")
    columns = f"""patient_id, date, eye, label AS "group", {", ".join(SUMMARIES)}"""
    sql(f"SELECT {columns} FROM oct_records").write_csv(tmp_path / "oct.csv")
    ranvier("load", tmp_path / "oct.csv", "--cohort", "eyes")
    for app in (
        open_page("cohort", tab="Thickness maps", **EYES),
        open_page("patient", patient="A", **EYES),
    ):
        assert drawn_cells(app.get("vega_lite_chart")[0])[4, 4]["text"] == "51"
        assert "each cell shows its zone's mean" in text_of(app)
    assert "needs both" in text_of(open_page("cohort", tab="Zones", **EYES))
    assert "Nobody here" in text_of(open_page("cohort", tab="Inter-eye difference", **EYES))
