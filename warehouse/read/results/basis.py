"""The caveats and the time frame that are shown with every prediction."""

from warehouse.read.results.runs import Run
from warehouse.schema.analyses import FOLLOW_UP
from warehouse.store.migrations.leaky_runs import LEAK
from warehouse.wording import metric_name

FOLLOW_UP_UNKNOWN = "time frame unknown"


def prediction_caveats(run: Run) -> str:
    """The reasons to doubt the run's predictions in the scope's cohort, and their time frame.

    The text may be empty. It holds cohorts' names, so it must be escaped for Markdown.
    """
    return " ".join(filter(None, (_doubts(run), _period(run))))


def horizon(run: Run) -> str:
    """The time frame to show beside a risk, or nothing if the outcome is not in the future."""
    if not run.scope.records.looks_ahead:
        return run.scope.records.horizon
    follow_up = run.analysis(FOLLOW_UP)
    if follow_up.is_empty():
        return FOLLOW_UP_UNKNOWN
    return f"within about {follow_up['median_years'].item():.0f} years"


def _period(run: Run) -> str:
    if not run.scope.records.looks_ahead:
        return ""
    within = horizon(run)
    if within == FOLLOW_UP_UNKNOWN:
        return "The risk has no time frame, because the training patients' follow-up is unknown."
    return f"The risk applies {within}, the training patients' median follow-up."


def _doubts(run: Run) -> str:
    doubts = []
    if run.leaks:
        doubts.append(f"must be trained again, as {LEAK}")
    if run.imported_from:
        doubts.append(f"was imported, after training on the cohort {run.imported_from}")
    elif run.trained_on != run.scope.cohort:
        doubts.append(f"was trained on another cohort ({run.training_cohort})")
    if run.main_score is None:
        doubts.append("has not been tested here, so it makes no promise about its errors")
    if run.leads_with_baseline():
        doubts.append(f"is only a plain rule ({run.titles()[run.lead]})")
    elif against := run.against_baseline():
        baseline, gap = against
        if gap.judgement != "better":
            how = "worse" if gap.judgement == "worse" else "no better"
            doubts.append(f"does {how} than a plain rule ({baseline.title})")
    for tested in run.external_tests():
        if fall := tested.external_fall():
            inside, outside = fall
            doubts.append(
                f"did worse in {outside.cohort} ({metric_name(run.metric)} {outside.value:.2f}, "
                f"against {inside.value:.2f})"
            )
    return f"This model {', and '.join(doubts)}." if doubts else ""
