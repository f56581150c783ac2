from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from models.core.champion import NO_FOLDS
from models.core.sample import Sample, read_records, trainable
from models.core.storage import load_champion
from models.core.study import Settings
from models.evaluation.bootstrap import draw_metrics
from models.evaluation.default_protocol import choose_entrants, evaluate
from models.jobs.training import Request, train
from models.studies.oct import STUDY, selecting
from models.studies.oct.analyses import shuffled
from models.studies.oct.candidates import FEATURES
from models.studies.oct.classifiers import CLASSIFIERS, recipes
from models.studies.oct.elimination import auc, eliminate, feature_counts
from models.studies.oct.pooled import PAPER_SVM, eliminate_pooled, splits_by_eye
from tests.support.commands import ranvier, refused, scalar, sql
from tests.support.oct import HEADERS, emptied, grid_rows, load_rows, train_on_simulated_scans
from warehouse.progress import silently
from warehouse.read.population import Scope
from warehouse.read.results.runs import find_run
from warehouse.store.generations import read

pytestmark = pytest.mark.slow

CLASSES = STUDY.records.classes


def simulate(patients):
    ranvier("simulate", "oct", "--cohort", "sim", "--patients", patients)
    records = trainable(stored_records())
    return records, Sample.of(records, FEATURES, CLASSES)


def stored_records():
    with read() as db:
        return read_records(db, STUDY.records, "sim")


def only(*names):
    candidates = tuple(candidate for candidate in STUDY.candidates if candidate.name in names)
    return replace(STUDY, candidates=candidates, analyses=(), leave_site_out=False)


def test_on_noise_labels_the_default_protocol_is_at_chance_and_the_papers_is_not():
    records, sample = simulate(80)
    study, default, paper = only("svm_rbf"), [], []
    for seed in range(12):
        noise, settings = shuffled(sample, seed), Settings(seed, quick=True)
        relabelled = records.with_columns(label=pl.Series(CLASSES).gather(noise.y))
        entrants = choose_entrants(study, FEATURES, None, settings)
        [held_out] = evaluate(study, entrants, relabelled, noise, None, settings, silently).held_out
        default.append(draw_metrics(held_out, CLASSES, seed, resamples=1)["roc_auc"][0])
        counts = feature_counts(len(FEATURES), quick=True)
        rounds = eliminate_pooled(PAPER_SVM, noise, splits_by_eye(noise, seed, 5), counts)
        paper.append(auc(rounds.scores[rounds.best], noise.y))
    assert np.mean(default) == pytest.approx(0.5, abs=0.06)
    assert np.mean(paper) > 0.7


def test_nobody_is_on_both_sides_of_an_outer_inner_or_site_split(monkeypatch):
    records, sample = simulate(161)
    model, overlaps = selecting.Selecting, {"outer": [], "inner": []}
    real_fit, real_predict, real_fold = model.fit, model.predict, selecting.Fold.of

    def fit(self, training):
        self.seen = set(training.patients)
        return real_fit(self, training)

    def predict(self, test):
        overlaps["outer"].append(self.seen & set(test.patients))
        return real_predict(self, test)

    def fold(part, split):
        overlaps["inner"].append(set(part.patients[split[0]]) & set(part.patients[split[1]]))
        return real_fold(part, split)

    monkeypatch.setattr(model, "fit", fit)
    monkeypatch.setattr(model, "predict", predict)
    monkeypatch.setattr(selecting.Fold, "of", fold)
    monkeypatch.setattr(selecting, "SELECTION_PATIENTS", 100)
    study, settings = replace(only("lda"), leave_site_out=True), Settings(quick=True)
    entrants = choose_entrants(study, FEATURES, "lda", settings)
    evaluate(study, entrants, records, sample, None, settings, silently)
    assert overlaps["outer"] == [set()] * (5 + 2)
    assert overlaps["inner"]
    assert not any(overlaps["inner"])


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_elimination_keeps_the_features_that_carry_the_signal(classifier):
    x = np.random.default_rng(0).normal(size=(300, 10))
    y = (x[:, 2] - x[:, 7] > 0).astype(int)
    rounds = eliminate(recipes(classifier)[1], x, y, feature_counts(10, quick=False))
    by_count = {len(kept): kept.tolist() for kept, _ in rounds}
    assert list(by_count) == list(range(10, 0, -1))
    assert by_count[2] == [2, 7]


def test_the_papers_first_round_is_plain_leave_one_eye_out():
    _, sample = simulate(30)
    rounds = eliminate_pooled(PAPER_SVM, sample, splits_by_eye(sample, 0), [48, 47])
    model = make_pipeline(StandardScaler(), SVC(C=5, gamma=0.1))
    expected = cross_val_predict(
        model, sample.x, sample.y, cv=LeaveOneOut(), method="decision_function"
    )
    assert rounds.scores[0] == pytest.approx(expected, abs=1e-6)
    assert len(rounds.kept[1]) == 47


@pytest.mark.parametrize("model", ["svm_rbf", "svm_linear", "logistic_regression", "lda"])
def test_a_reloaded_champion_predicts_the_same_and_ignores_what_it_eliminated(model):
    simulate(32)
    run = train(Request(only(model), "sim", model=model, settings=Settings(quick=True)))
    champion, records = load_champion(run), stored_records().filter("scored")
    again = champion.apply(records, sql("SELECT patient_id, fold FROM store.folds"), max)
    stored = sql("SELECT probability FROM predictions WHERE is_champion ORDER BY record_id")
    assert again["probability"].to_list() == pytest.approx(stored["probability"].to_list())

    unseen = champion.apply(records, NO_FOLDS, max)
    used = np.array(unseen["shap"].to_list()).any(axis=0)
    assert (
        list(np.array(FEATURES)[used])
        == find_run(Scope("sim", study="oct"), run).details(model, 0)["kept"]
    )
    assert 1 / (1 + np.exp(-unseen["output"].to_numpy())) == pytest.approx(unseen["probability"])


def test_nearest_neighbours_cannot_be_champion():
    simulate(50)
    assert "cannot explain" in refused("train", "oct", "--cohort", "sim", "--model", "knn")


def test_a_grid_with_a_few_empty_cells_scores_but_no_neuritis_eye_does(prepared, tmp_path):
    prepared(train_on_simulated_scans)
    few = emptied(grid_rows("SIM-few"), ["4.4", "1.5", "1.6", "1.7", "1.8", "2.5"])
    most = emptied(grid_rows("SIM-most"), HEADERS[:50], where=pl.col("Layer") == "IPL")
    load_rows(pl.concat([few, most]), tmp_path, "--merge", cohort="sim")
    ranvier("score", "oct", "--cohort", "sim")
    scored = set(sql("SELECT record_id FROM predictions WHERE is_champion")["record_id"])
    assert "SIM-few|2023-04-05|right" in scored
    assert len(scored) == 305 + 1
    assert scalar("SELECT count(*) FROM oct_records") == 305 + 16 + 2
