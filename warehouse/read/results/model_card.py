"""The figures that a model card prints, made again under disclosure control."""

import re
from typing import Any

from warehouse.intervals import wilson
from warehouse.read.disclosure import Disclosure, RedactedShare
from warehouse.read.registry.indicators import Share
from warehouse.read.results.confidence import class_errors
from warehouse.read.results.curves import calibration_points, counts_by_threshold
from warehouse.read.results.reliance import importance
from warehouse.read.results.runs import Run


def _share_of(share: float, records: int, disclosure: Disclosure) -> Share | RedactedShare:
    """Turn a stored share back into counts, and apply disclosure control to those counts."""
    return disclosure.share(Share(round(share * records), records))


def printable_notes(run: Run, disclosure: Disclosure) -> list[str]:
    """The run's notes, with disclosure control applied to the counts in their text.

    A count is recognised by the word after it: "patient", the record's name, or a class.
    """
    nouns = "|".join(map(re.escape, ("patient", run.scope.records.record, *run.classes)))
    count = re.compile(rf"\b\d[\d,]*(?= ({nouns}))")
    return [
        count.sub(lambda found: disclosure.text(int(found[0].replace(",", ""))), note)
        for note in run.notes
    ]


def printable_predictors(run: Run, disclosure: Disclosure) -> list[dict[str, Any]]:
    """Each predictor's `weight`, the shares `missing` and `known`, and the value `assumed`."""
    records = run.exclusions()[None]
    return [
        row
        | {
            "feature": run.scope.records.feature(row["feature"]),
            "missing": _share_of(row["missing_share"], records, disclosure),
            "known": _share_of(1 - row["missing_share"], records, disclosure),
        }
        for row in importance(run).to_dicts()
    ]


def printable_calibration(
    run: Run, label: str, disclosure: Disclosure
) -> list[tuple[float, float, float]]:
    """Each group's predicted share, and the lowest and highest that its observed share may be.

    The two are the same unless the observed count is redacted.
    """
    points = calibration_points(counts_by_threshold(run, run.main_split, [run.lead], label))
    drawn = []
    for predicted, observed, records in points.select("x", "y", "records").rows():
        if share := _share_of(observed, records, disclosure):
            drawn.append((predicted, share.value, share.value))
        elif size := disclosure.count(records):
            drawn.append((predicted, 0, disclosure.redacted_up_to / size))
    return drawn


def printable_errors(run: Run, confidence: float, disclosure: Disclosure) -> list[dict[str, Any]]:
    """Each class's `error` with its `interval`, and its share of correct `single` answers."""
    rows = []
    for row in class_errors(run, run.main_split, confidence).to_dicts():
        records, patients = int(row["records"]), disclosure.count(row["patients"])
        error = _share_of(row["value"], records, disclosure)
        single = _share_of(row["correct_single"], records, disclosure)
        # A patient's records are alike, so the interval counts each patient once.
        interval = wilson(error.value * patients, patients) if error and patients else None
        rows.append(
            row | {"records": records, "error": error, "interval": interval, "single": single}
        )
    return rows
