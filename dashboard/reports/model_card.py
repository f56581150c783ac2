"""The model card and the report on an external validation.

The card follows TRIPOD+AI (Collins et al., BMJ 2024;385:e078378).
"""

import json
from typing import Any

import polars as pl

from dashboard.leaderboard.ranking import subgroup_scores, subgroup_table
from dashboard.reports import render
from warehouse.read.disclosure import ROUNDED, Disclosure
from warehouse.read.results.basis import prediction_caveats
from warehouse.read.results.model_card import (
    printable_calibration,
    printable_errors,
    printable_notes,
    printable_predictors,
)
from warehouse.read.results.runs import SMALL_COHORT_PATIENTS, Run
from warehouse.studies.flags import FLAG_CONFIDENCE
from warehouse.wording import METRIC_NAMES


def model_card(run: Run, disclosure: Disclosure) -> str:
    own = sorted(run.scores(model=run.lead, split="cv"), key=lambda score: score.metric)
    return render(
        "model_card",
        run.scope,
        disclosure,
        **_evaluation(run, disclosure),
        is_small=own[0].patients < SMALL_COHORT_PATIENTS,
        metrics=[s for s in own if s.metric in METRIC_NAMES or s.metric.startswith("recall")],
        candidates=sorted(run.scores(metric=run.metric), key=lambda score: score.split),
        external=[
            (tested.score(run.lead, "cv"), tested.score(run.lead, "external"))
            for tested in run.external_tests()
        ],
        basis=prediction_caveats(run),
        predictors=printable_predictors(run, disclosure),
        settings=json.loads(run.settings),
        versions=json.loads(run.versions),
    )


def validation_report(run: Run, disclosure: Disclosure) -> str:
    """How an imported model did in this cohort, to send back to the registry that trained it."""
    # A sensitivity or an accuracy is a ratio of counts, and could be solved for a small one.
    scores = [s for metric in ("roc_auc", "brier") for s in run.scores(metric=metric)]
    return render(
        "validation", run.scope, disclosure, **_evaluation(run, disclosure), scores=scores
    )


def exported_model(run: Run) -> bytes:
    """The file that takes a run's model, with its rounded model card, to another registry."""
    from models.sharing.exporting import export_model  # The models' libraries are slow to import.

    return export_model(run, model_card(run, ROUNDED))


def _evaluation(run: Run, disclosure: Disclosure) -> dict[str, Any]:
    """What both documents print about the run's main evaluation."""
    split, classes = run.main_split, run.classes
    subgroups = subgroup_table(run, subgroup_scores(run, split))
    subgroup_sizes = pl.Series([disclosure.text(size) for size in subgroups["Patients"]])
    return {
        "run": run,
        "model": run.models().filter(model=run.lead).row(0, named=True),
        "headline": run.score(run.lead, split),
        "baselines": [
            (baseline, comparison)
            for baseline in run.baselines(split)
            if (comparison := run.comparison(run.lead, baseline.model, split))
        ],
        "notes": printable_notes(run, disclosure),
        "exclusions": run.exclusions(),
        "calibration": {
            name: printable_calibration(run, name, disclosure)
            for name in (classes[1:] if len(classes) == 2 else classes)
        },
        "confidence": FLAG_CONFIDENCE,
        "errors": printable_errors(run, FLAG_CONFIDENCE, disclosure),
        "subgroups": subgroups.with_columns(Patients=subgroup_sizes),
    }
