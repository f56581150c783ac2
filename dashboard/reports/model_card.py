"""A model card, under the headings of TRIPOD+AI (Collins et al., BMJ 2024;385:e078378)."""

import json

import polars as pl

from dashboard.leaderboard.ranking import subgroup_scores, subgroup_table
from dashboard.reports import render
from warehouse.read.disclosure import Disclosure
from warehouse.read.results.basis import rests_on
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
    records, headline = run.scope.records, run.score(run.lead, "cv")
    own = sorted(run.scores(model=run.lead, split="cv"), key=lambda score: score.metric)
    calibration = {
        name: printable_calibration(run, name, disclosure)
        for name in (records.classes[1:] if len(records.classes) == 2 else records.classes)
    }
    subgroups = subgroup_table(run, subgroup_scores(run, "cv"))
    subgroup_sizes = pl.Series([disclosure.text(size) for size in subgroups["Patients"]])
    return render(
        "model_card",
        run.scope,
        disclosure,
        run=run,
        model=run.models().filter(model=run.lead).row(0, named=True),
        headline=headline,
        is_small=own[0].patients < SMALL_COHORT_PATIENTS,
        metrics=[s for s in own if s.metric in METRIC_NAMES or s.metric.startswith("recall")],
        candidates=sorted(run.scores(metric=run.metric), key=lambda score: score.split),
        baselines=[
            (baseline, comparison)
            for baseline in run.baselines("cv")
            if (comparison := run.comparison(run.lead, baseline.model, "cv"))
        ],
        external=[
            (tested.score(run.lead, "cv"), tested.score(run.lead, "external"))
            for tested in run.external_tests()
        ],
        notes=printable_notes(run, disclosure),
        basis=rests_on(run),
        exclusions=run.exclusions(),
        predictors=printable_predictors(run, disclosure),
        calibration=calibration,
        confidence=FLAG_CONFIDENCE,
        errors=printable_errors(run, FLAG_CONFIDENCE, disclosure),
        subgroups=subgroups.with_columns(Patients=subgroup_sizes),
        settings=json.loads(run.settings),
        versions=json.loads(run.versions),
    )
