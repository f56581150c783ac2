"""Why a record is flagged, and what has changed since its verdict, in sentences."""

from dashboard.wording import percent
from warehouse.read.quality.queue import Flag
from warehouse.read.quality.verdicts import LABEL, PREDICTED, Change
from warehouse.read.results.predictions import ExplainedPrediction
from warehouse.schema.records import RecordSet
from warehouse.studies.flags import CONTRADICTS_THE_RECORD

NAMED_FEATURES = 4


def flag_in_words(records: RecordSet, prediction: ExplainedPrediction, flag: Flag) -> str:
    classes, predicted, noun = prediction.classes, prediction.predicted, records.record
    chances = dict(zip(classes, map(percent, prediction.probabilities), strict=True))
    gives = f"The model gives “{predicted}” {chances[predicted]}"
    if flag.features:
        features, values = map(records.feature, flag.features), prediction.values
        if all(values[name] is None for name in flag.features):
            return f"The model had no value for: {_some([f.label for f in features])}."
        unusual = [f"{f.label} ({f.show(values[f.name])})" for f in features]
        return f"The model was not trained on values like these: {_some(unusual)}."
    if flag.reason == CONTRADICTS_THE_RECORD:
        label = str(prediction.label)
        chance = "under 1%" if chances[label] == "<1%" else f"only {chances[label]}"
        said = f"Recorded as “{label}”, but the model gives “{label}” {chance}"
        # The flag allows for how rare a class is, so the recorded class may still be the likeliest.
        return f"{said}, which is unusually low." if label == predicted else f"{said}."
    if flag.reason == "disagrees with the plain baseline" and prediction.baseline_probabilities:
        baseline = percent(prediction.baseline_probabilities[classes.index(predicted)])
        return f"{gives}, but the plain rule that it is compared with gives {baseline}."
    quoted = [f"“{name}”" for name in classes]
    either = " or ".join(quoted) if len(classes) == 2 else "in more than one class"
    explanations = {
        "fits no class": f"This {noun} looks like neither {' nor '.join(quoted)}. ",
        "fits more than one class": f"This {noun} could be {either}. ",
        "course reversal": "Earlier visits looked like SPMS, which does not turn back into RRMS. ",
    }
    return f"{explanations.get(flag.reason, '')}{gives}."


def changes_in_words(records: RecordSet, changes: list[Change]) -> str:
    said, moved, nudged = [], [], []
    for change in changes:
        if change.name == PREDICTED:
            said.append(f"The model now predicts “{change.after}” instead of “{change.before}”.")
        elif change.name == LABEL:
            before, after = (label or "not known" for label in (change.before, change.after))
            said.append(f"The record now says “{after}” instead of “{before}”.")
        else:
            feature = records.feature(change.name)
            before, after = feature.show(change.before), feature.show(change.after)
            if before == after:
                nudged.append(feature.label)
            else:
                moved.append(f"{feature.label} from {before} to {after}")
    if moved:
        said.append(f"Changed since the verdict: {_some(moved)}.")
    if nudged:
        said.append(f"Changed very slightly: {_some(nudged)}.")
    return " ".join(said)


def _some(named: list[str]) -> str:
    more = f"; and {len(named) - NAMED_FEATURES} more" if len(named) > NAMED_FEATURES else ""
    return "; ".join(named[:NAMED_FEATURES]) + more
