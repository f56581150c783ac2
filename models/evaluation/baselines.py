"""Which plain baseline a model has to beat, and whether it loses to it."""

from collections.abc import Sequence

from models.core.study import HeldOut, Study
from models.evaluation.bootstrap import draw_metrics, interval
from warehouse.intervals import Estimate


def strongest(baselines: Sequence[HeldOut], study: Study) -> HeldOut | None:
    """The baseline with the best headline metric. Ties go by name, as on the leaderboard."""
    return min(baselines, key=lambda each: (-_headline(each, study), each.model), default=None)


def clear_loss(model: HeldOut, baseline: HeldOut, study: Study, seed: int) -> Estimate | None:
    """The model's headline metric minus the baseline's, if the whole interval is below zero."""
    if _headline(model, study) >= _headline(baseline, study):
        return None
    own, plain = (
        draw_metrics(each, study.records.classes, seed)[study.headline_metric]
        for each in (model, baseline)
    )
    difference = interval(own - plain)
    return difference if difference.ci_high < 0 else None


def _headline(held_out: HeldOut, study: Study) -> float:
    draws = draw_metrics(held_out, study.records.classes, seed=0, resamples=1)
    return draws[study.headline_metric][0]
