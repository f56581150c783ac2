"""A model card, under the headings of TRIPOD+AI (Collins et al., BMJ 2024;385:e078378)."""

import json

import polars as pl

from dashboard.leaderboard.confidence import class_errors, error_table
from dashboard.leaderboard.curves import calibration_points, counts_by_threshold
from dashboard.leaderboard.ranking import (
    SMALL_COHORT_PATIENTS,
    comparisons,
    subgroup_scores,
    subgroup_table,
)
from dashboard.reports import render
from dashboard.reports.cohort import SMALLEST_COUNT
from dashboard.runs import Run
from dashboard.shell.data import query, rows
from warehouse.status import METRIC_NAMES, judgement
from warehouse.studies.flags import FLAG_CONFIDENCE


def model_card(run: Run) -> str:
    board, records = run.leaderboard(), run.scope.records
    own = board.filter(model=run.lead, split="cv")
    tested = run.latest("validated_on IS NOT NULL")
    predictors = query(
        """SELECT feature, missing_share, assumed, importance / sum(importance) OVER () AS weight
           FROM store.training_ranges JOIN store.importance USING (run_id, feature)
           WHERE run_id = $run AND fold = 0 ORDER BY importance DESC""",
        run=run.id,
    )
    baselines = [
        (score, comparison, judgement(comparison))
        for name in run.baselines()
        if (score := run.score(name, "cv"))
        and (comparison := comparisons(run, "cv", name, run.metric).get(run.lead))
    ]
    calibration = {
        name: calibration_points(counts_by_threshold(run, "cv", [run.lead], name)).to_dicts()
        for name in (records.classes[1:] if len(records.classes) == 2 else records.classes)
    }
    return render(
        "model_card",
        run.scope,
        run=run.row,
        model=run.models().filter(model=run.lead).row(0, named=True),
        headline=run.score(run.lead, "cv"),
        is_small=own["patients"][0] < SMALL_COHORT_PATIENTS,
        metrics=own.filter(
            pl.col("metric").is_in(list(METRIC_NAMES)) | pl.col("metric").str.starts_with("recall")
        )
        .sort("metric")
        .to_dicts(),
        candidates=board.filter(metric=run.metric).sort("split", maintain_order=True).to_dicts(),
        baselines=baselines,
        external=tested
        and (
            tested.score(tested.lead, "cv"),
            tested.score(tested.lead, "external"),
            len(tested.row["features"]),
        ),
        exclusions=rows(
            "FROM store.exclusions WHERE run_id = $run ORDER BY exclusion IS NULL, records DESC",
            run=run.id,
        ),
        smallest=SMALLEST_COUNT,
        predictors=[
            row | {"feature": records.feature(row["feature"])} for row in predictors.to_dicts()
        ],
        calibration=calibration,
        confidence=FLAG_CONFIDENCE,
        errors=error_table(class_errors(run, "cv", FLAG_CONFIDENCE)),
        subgroups=subgroup_table(run, subgroup_scores(run, "cv")),
        settings=json.loads(run.row["settings"]),
        versions=json.loads(run.row["versions"]),
    )
