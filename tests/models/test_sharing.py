"""A model that is exported from one cohort and imported into another."""

import io
import json
import zipfile

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from models.core.formulas import VOTE_MARGIN, Recalibrated, TreeFormula, log_odds
from models.core.storage import load_champion
from models.core.tree_arrays import TreeArrays
from models.sharing import model_file
from models.sharing.model_file import FittedCandidate, read_model_file
from models.sharing.validation import LocalLabels
from tests.support.commands import public_data, ranvier, refused, scalar, sql
from tests.support.studies import train_only
from warehouse.errors import UserError
from warehouse.home import home as home_folder
from warehouse.store.generations import publish

pytestmark = pytest.mark.slow
CURRENT = "FROM store.current_predictions WHERE cohort = 'ours' ORDER BY record_id"
DAMAGED = "damaged, or is not a model"


def export_a_booster():
    ranvier("simulate", "cis", "--cohort", "theirs", "--patients", 400)
    ranvier("simulate", "cis", "--cohort", "ours", "--patients", 300, "--seed", 5)
    ranvier("simulate", "cis", "--cohort", "few", "--patients", 12, "--seed", 6)
    train_only("cis", "theirs", "xgboost", "lesion_count")
    ranvier("export-model", "cis", "--cohort", "theirs", "--out", home_folder() / "cis.model")


@pytest.fixture
def file(prepared):
    return prepared(export_a_booster) / "cis.model"


def members(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repacked(file, changes):
    changed = file.with_name("changed.model")
    with zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (members(file) | changes).items():
            archive.writestr(name, content)
    return changed


def with_document(file, change):
    document = json.loads(members(file)["model.json"])
    change(document)
    return repacked(file, {"model.json": json.dumps(document)})


def with_tree_array(file, position, change):
    trees = json.loads(members(file)["model.json"])["lead"]["formula"]["trees"]
    name = [*trees["arrays"], trees["starts"]][position]["$array"]
    content = io.BytesIO()
    np.save(content, change(np.load(io.BytesIO(members(file)[name]))))
    return repacked(file, {name: content.getvalue()})


def external_auc(model):
    return scalar(
        f"""SELECT value FROM leaderboard WHERE cohort = 'ours' AND split = 'external'
            AND metric = 'roc_auc' AND model = '{model}' ORDER BY run_id DESC LIMIT 1"""
    )


def test_an_imported_model_predicts_as_at_home_and_is_validated_beside_its_baseline(file):
    ranvier("score", "cis", "--cohort", "ours", "--using", "theirs")
    borrowed = sql(CURRENT)
    ranvier("drop", "theirs", "--yes")
    assert "xgboost is the champion" in ranvier("import-model", file, "--cohort", "ours")

    imported = sql(CURRENT)
    columns = ["record_id", "probability", "baseline_probabilities", "shap"]
    assert imported.select(columns).equals(borrowed.select(columns))
    tested = imported.filter(split="external")
    has_converted = tested["label"] == tested["classes"][0][1]
    assert external_auc("xgboost") == pytest.approx(
        roc_auc_score(has_converted, tested["probability"])
    )
    assert 0.6 < external_auc("lesion_count") < 1
    assert "Cross-validated" not in ranvier("status")
    own_p_value = "p_values[list_position(classes, label)]"
    assert scalar(f"SELECT avg(({own_p_value} <= 0.1)::INT) FROM ({CURRENT})") < 0.13


def test_an_imported_model_scores_the_next_export_and_can_be_promoted_again(file):
    ranvier("import-model", file, "--cohort", "ours", "--recalibrate")
    run, before = scalar("SELECT max(run_id) FROM runs"), sql(CURRENT)
    train_only("cis", "ours", "two_stage")
    ranvier("promote", run)
    assert sql(CURRENT)["probability"].equals(before["probability"])
    assert "scored 12" in ranvier("score", "cis", "--cohort", "few", "--using", "ours")
    assert "no cis champion to export" in refused(
        "export-model", "cis", "--cohort", "ours", "--out", file
    )


def test_recalibration_undoes_a_known_miscalibration(file):
    ranvier("import-model", file, "--cohort", "ours", "--recalibrate")
    sound = sql(CURRENT)["probability"].to_numpy()

    def too_high(document):
        document["lead"]["formula"]["trees"]["offset"] += 2

    ranvier("import-model", with_document(file, too_high), "--cohort", "ours")
    assert sql(CURRENT)["probability"].mean() > sound.mean() + 0.2
    said = ranvier(
        "import-model", file.with_name("changed.model"), "--cohort", "ours", "--recalibrate"
    )
    mended = sql(CURRENT)
    assert "intercept of -" in said
    assert mended["probability"].to_numpy() == pytest.approx(sound, abs=0.01)
    assert expit(mended["output"].to_numpy()) == pytest.approx(mended["probability"].to_numpy())
    assert external_auc("xgboost") == pytest.approx(external_auc("as_imported"))


def test_no_patient_is_judged_by_a_recalibration_that_saw_them(file):
    ranvier("import-model", file, "--cohort", "ours")
    raw = logit(sql(CURRENT)["probability"].to_numpy())
    ranvier("import-model", file, "--cohort", "ours", "--recalibrate")
    now = sql(CURRENT).with_columns(raw=raw).filter(split="external")
    champion = load_champion(now["run_id"][0])
    for (fold,), rows in now.partition_by("fold", as_dict=True).items():
        others, line = now.filter(pl.col("fold") != fold), champion.models[fold]
        assert rows["output"].to_numpy() == pytest.approx(
            line.intercept + line.slope * rows["raw"].to_numpy()
        )
        # A logistic regression's mean prediction is the rate among those that it was fitted on.
        expected = expit(line.intercept + line.slope * others["raw"].to_numpy()).mean()
        assert expected == pytest.approx((others["label"] == champion.classes[1]).mean(), abs=1e-3)


def test_a_recalibration_that_would_reverse_the_ranking_is_refused(file):
    backwards = with_tree_array(file, 6, np.negative)
    said = refused("import-model", backwards, "--cohort", "ours", "--recalibrate")
    assert "no better than chance" in said


def test_recalibration_finds_the_true_line_of_a_calibrated_forest():
    """Most of its probabilities are near 0 or 1, as the course forest's are."""
    random, votes = np.random.default_rng(0), np.linspace(0, 1, 9)
    x = random.integers(len(votes), size=20_000)
    steps = [
        (
            [1, -1, -1],
            [2, -1, -1],
            [0] * 3,
            [cut + 0.5] * 3,
            [0] * 3,
            [2, 1, 1],
            [[0], [0], [1 / 8]],
        )
        for cut in range(8)
    ]
    forest = Recalibrated(TreeFormula(TreeArrays.of(steps), "probability"), -1, 2.5, VOTE_MARGIN)
    stated = -1 + 2.5 * log_odds(votes[x], VOTE_MARGIN)
    labels = np.where(random.random(len(x)) < expit(0.5 + 0.8 * stated), "yes", "no")
    records = pl.DataFrame({"patient_id": range(len(x)), "x": x, "label": labels})
    local = LocalLabels(records, ("no", "yes"), np.arange(len(x)) % 5 + 1)
    fit = local.recalibrated(FittedCandidate("forest", ("x",), forest))[0]
    assert (fit.intercept, fit.slope) == pytest.approx((0.5, 0.8), abs=0.05)


@pytest.mark.parametrize(
    ("cohort", "reason"), [("few", "too few recorded outcomes"), ("theirs", "own patients")]
)
def test_without_labels_that_can_test_it_a_model_predicts_but_promises_nothing(
    file, cohort, reason
):
    said = ranvier("import-model", file, "--cohort", cohort, "--recalibrate")
    assert reason in said and "evaluated on" not in said
    current = sql(f"FROM store.current_predictions WHERE cohort = '{cohort}'")
    assert current.height >= 12 and current["p_values"].is_null().all()
    assert sql(f"FROM leaderboard WHERE run_id = {current['run_id'][0]}").is_empty()
    assert "not tested here" in ranvier("status")
    assert "scored" in ranvier("score", "cis", "--cohort", "ours", "--using", cohort)


def test_drift_measures_an_imported_model_only_on_patients_it_did_not_learn_from(file):
    measured = "SELECT cohort, n FROM window_metrics WHERE metric = 'accuracy'"
    measured += " AND site IS NULL AND period IS NULL"
    ranvier("import-model", file, "--cohort", "theirs")
    assert sql(measured).is_empty()

    # The other cohort's patients have the same ids, but are other people.
    ranvier("score", "cis", "--cohort", "ours", "--using", "theirs")
    labelled = "SELECT count(*) FROM cis_records WHERE cohort = 'ours' AND exclusion IS NULL"
    assert sql(measured).rows() == [("ours", scalar(labelled))]


@pytest.mark.parametrize("cohort", ["ours", "theirs"])
def test_erasing_a_patient_removes_an_imported_model_that_learned_from_them(file, cohort):
    ranvier("import-model", file, "--cohort", cohort)
    patient = scalar(
        f"SELECT min(patient_id) FROM cis_records WHERE cohort = '{cohort}' AND exclusion IS NULL"
    )
    ranvier("drop", cohort, "--patient", patient, "--yes")
    assert sql("FROM runs WHERE protocol = 'imported'")["has_models"].to_list() == [False]


def test_a_simulated_model_refuses_real_patients(file):
    ranvier("load", public_data("cis/mexico.xlsx"), "--table", "cis", "--cohort", "real")
    assert "cannot be applied to the real" in refused("import-model", file, "--cohort", "real")


def test_the_file_holds_a_rounded_card_and_no_id_or_value_for_each_record(file):
    content, ids = members(file), sql("SELECT patient_id FROM cis WHERE cohort = 'theirs'")
    assert b"rounded to the nearest 5" in content["model_card.html"]
    everything = b"".join(content.values())
    assert not any(patient.encode() in everything for patient in ids["patient_id"])
    records = scalar("SELECT records FROM store.exclusions WHERE exclusion IS NULL")
    arrays = [np.load(io.BytesIO(data)) for name, data in content.items() if name.endswith(".npy")]
    assert arrays and all(records not in array.shape for array in arrays)


def test_a_champion_of_format_1_gives_away_no_extreme_value_or_rare_input(file):
    export = ("export-model", "cis", "--cohort", "theirs", "--out", file)
    with publish() as db:
        db.run("UPDATE store.training_ranges SET low = 15, high = 83.37 WHERE feature = 'age'")
    ranvier(*export)
    assert b"83.37" not in members(file)["model.json"]
    with publish() as db:
        db.run("UPDATE store.training_ranges SET missing_share = 0.995 WHERE feature = 'age'")
    assert "fewer than 5 patients" in refused(*export)


def test_a_support_vector_machine_is_refused_and_a_linear_model_is_not(tmp_path):
    ranvier("simulate", "oct", "--cohort", "eyes", "--patients", 32)
    export = ("export-model", "oct", "--cohort", "eyes", "--out", tmp_path / "oct.model")
    train_only("oct", "eyes", "svm_rbf")
    assert "keeps rows of the patients" in refused(*export)
    assert not (tmp_path / "oct.model").exists()
    train_only("oct", "eyes", "lda")
    ranvier(*export)


def test_an_ensemble_travels_without_its_background_patients(tmp_path):
    ranvier("simulate", "ocb", "--cohort", "lab", "--patients", 70)
    at_home = load_champion(train_only("ocb", "lab", "ensemble")).models[0]
    ranvier("export-model", "ocb", "--cohort", "lab", "--out", tmp_path / "ocb.model")
    sent = read_model_file((tmp_path / "ocb.model").read_bytes())[1].lead.formula
    assert not set(map(tuple, sent.background)) & set(map(tuple, at_home.background))
    assert (np.sort(sent.background, axis=0) == np.sort(at_home.background, axis=0)).all()


def first_set_to(value):
    return lambda array: np.r_[value, array[1:]].astype(array.dtype)


def test_malformed_trees_are_refused(file):
    left, right, feature, threshold, weight, value, starts = 0, 1, 2, 3, 5, 6, 7
    for position, change in [
        *((child, first_set_to(bad)) for child in (left, right) for bad in (0, -2, 10**9)),
        (right, first_set_to(1)),
        *((feature, first_set_to(bad)) for bad in (-1, 10**6)),
        (threshold, lambda array: array[:-1]),
        (left, lambda array: array.astype(object)),
        (weight, lambda array: array * np.nan),
        (value, lambda array: array * np.nan),
        (value, lambda array: array.repeat(50, axis=1)),
        (starts, lambda array: array + 1),
        (starts, lambda array: array[::-1]),
    ]:
        damaged = with_tree_array(file, position, change)
        assert DAMAGED in refused("import-model", damaged, "--cohort", "ours")


def test_a_file_that_is_not_what_it_should_be_is_refused_with_the_reason(file, monkeypatch):
    def refusal(path):
        return refused("import-model", path, "--cohort", "ours")

    def setting(*path, to):
        def change(node):
            for key in path[:-1]:
                node = node[key]
            node[path[-1]] = to

        return with_document(file, change)

    assert DAMAGED in refusal(setting("lead", "formula", "$class", to="subprocess.Popen"))
    assert DAMAGED in refusal(setting("lead", "formula", "scale", to="[a link](elsewhere)"))
    assert DAMAGED in refusal(setting("baseline", "formula", "threshold", to="high"))
    assert "version 2 of the cis" in refusal(setting("definitions_version", to=2))
    assert "Upgrade Ranvier" in refusal(setting("lead", "name", to="oracle"))
    assert "Upgrade Ranvier" in refusal(repacked(file, {"header.json": '{"format": 2}'}))
    assert DAMAGED in refusal(next((file.parent / "models").iterdir()))
    assert "could not be read" in refusal(file.with_name("absent"))
    monkeypatch.setattr(model_file, "MOST_BYTES", 2_000_000)
    assert "too large" in refusal(repacked(file, {"padding": bytes(3_000_000)}))


def test_a_damaged_file_is_refused_or_holds_the_same_model(file):
    content = file.read_bytes()
    values = read_model_file(content)[1].lead.formula.trees.nodes.value

    @given(st.integers(0, len(content) - 1), st.booleans())
    def check(position, is_cut):
        rest = b"" if is_cut else bytes([content[position] ^ 0x55]) + content[position + 1 :]
        try:
            _, model = read_model_file(content[:position] + rest)
        except UserError:
            return
        assert not is_cut and (model.lead.formula.trees.nodes.value == values).all()

    check()
