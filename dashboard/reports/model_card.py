"""A model card, under the headings of TRIPOD+AI (Collins et al., BMJ 2024;385:e078378)."""

import json

from dashboard.leaderboard.confidence import error_table
from dashboard.leaderboard.ranking import subgroup_scores, subgroup_table
from dashboard.reports import render
from warehouse.read.describing.suppression import SMALLEST_COUNT
from warehouse.read.results.basis import rests_on
from warehouse.read.results.confidence import class_errors
from warehouse.read.results.curves import calibration_points, counts_by_threshold
from warehouse.read.results.reliance import importance
from warehouse.read.results.runs import SMALL_COHORT_PATIENTS, Run
from warehouse.studies.flags import FLAG_CONFIDENCE
from warehouse.wording import METRIC_NAMES


def model_card(run: Run) -> str:
    records, headline = run.scope.records, run.score(run.lead, "cv")
    own = sorted(run.scores(model=run.lead, split="cv"), key=lambda score: score.metric)
    calibration = {
        name: calibration_points(counts_by_threshold(run, "cv", [run.lead], name)).to_dicts()
        for name in (records.classes[1:] if len(records.classes) == 2 else records.classes)
    }
    return render(
        "model_card",
        run.scope,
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
        basis=rests_on(run),
        exclusions=run.exclusions(),
        smallest=SMALLEST_COUNT,
        predictors=[
            row | {"feature": records.feature(row["feature"])} for row in importance(run).to_dicts()
        ],
        calibration=calibration,
        confidence=FLAG_CONFIDENCE,
        errors=error_table(class_errors(run, "cv", FLAG_CONFIDENCE)),
        subgroups=subgroup_table(run, subgroup_scores(run, "cv")),
        settings=json.loads(run.settings),
        versions=json.loads(run.versions),
    )
