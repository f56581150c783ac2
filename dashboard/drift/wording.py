"""A shift in words: what moved, where, when and how far."""

from dashboard.wording import counted, percent
from warehouse.read.population import Scope
from warehouse.read.quality.drift import Shift

ALL_SITES = "All sites"
STATUS_WORDS = {
    "alert": "Alert",
    "ok": "No alert",
    "ageing": "Normal ageing",
    "too_few": "Too few to judge",
}


def label_of(scope: Scope, kind: str, feature: str) -> str:
    if kind == "prediction":
        of_class = feature.removeprefix("prediction").strip()
        return f"{scope.records.probability_of} ({of_class or 'the prediction'})"
    label = scope.records.feature(feature).label
    return f"{label}: missing" if kind == "missingness" else label


def is_share(scope: Scope, kind: str, feature: str) -> bool:
    return kind != "value" or len(scope.records.feature(feature).levels) == 2


def axis_title(scope: Scope, kind: str, name: str) -> str:
    feature = scope.records.feature(name)
    if kind != "value":
        return "Share missing" if kind == "missingness" else "Mean probability"
    if len(feature.levels) == 2:
        return f"Share “{feature.levels[1]}”"
    return (
        f"Mean category (0 is “{feature.levels[0]}”)"
        if feature.levels
        else f"Mean ({feature.unit or feature.label})"
    )


def mean_in_words(scope: Scope, shift: Shift, mean: float | None) -> str:
    feature = scope.records.feature(shift.feature)
    if mean is None:
        return "–"
    if shift.kind != "value":
        return percent(mean) + (" missing" if shift.kind == "missingness" else "")
    if len(feature.levels) == 2:
        return f"{percent(mean)} “{feature.levels[1]}”"
    return f"category {mean:.1f}" if feature.levels else feature.show(mean)


def where(shift: Shift) -> str:
    if shift.is_between_cohorts:
        return f"{shift.cohort} against {shift.reference_cohort}"
    return "New records" if shift.compared == "new" else shift.site or ALL_SITES


def when(shift: Shift) -> str:
    if shift.is_of_one_year:
        return f"in {shift.period or shift.since}"
    if shift.compared != "change" or shift.since is None:
        return ""
    years = f"from {shift.since} to {shift.until}" if shift.until else f"since {shift.since}"
    return years if shift.measured_from == shift.since else f"{years} (a gradual change)"


def name_of(scope: Scope, shift: Shift) -> str:
    """An alert's name in a URL, which stays the same for as long as the change lasts."""
    label = label_of(scope, shift.kind, shift.feature)
    if shift.is_between_cohorts:
        return label
    return ", ".join(filter(None, [label, where(shift), shift.period]))


def headline(scope: Scope, shift: Shift) -> str:
    """The shift as a sentence, without its full stop."""
    feature = scope.records.feature(shift.feature)
    subject, how = feature.label, "higher" if shift.rose else "lower"
    if shift.kind == "prediction":
        subject = label_of(scope, shift.kind, shift.feature)
    elif shift.kind == "missingness":
        how = f"recorded {'less' if shift.rose else 'more'} often"
    elif len(feature.levels) == 2:
        subject = f"“{feature.label}: {feature.levels[1]}”"
        how = "more common" if shift.rose else "less common"
    if shift.is_between_cohorts:
        return f"{subject} is {how} in {shift.cohort} than in {shift.reference_cohort}"
    if shift.compared == "new":
        return f"{subject} is {how} in new records than in the training data"
    verb = "was" if shift.is_of_one_year or shift.until else "has been" if shift.since else "is"
    place = f"at {shift.site} than at the other sites" if shift.site else "at all sites"
    return f"{subject} {verb} {how} {place} {when(shift)}".strip()


def reference_of(shift: Shift) -> str:
    if shift.is_between_cohorts or shift.compared == "new":
        return (
            f"in the training data from {shift.since} on" if shift.since else "in the training data"
        )
    if shift.site is not None:
        return "at the other sites"
    return "the year before" if shift.period else f"before {shift.since}"


def figures(scope: Scope, shift: Shift) -> str:
    """Both sides of the comparison as a sentence, without its full stop."""
    is_gradual = shift.compared == "change" and shift.measured_from != shift.since
    span = f" from {shift.measured_from} on" if is_gradual else ""
    here = f"{counted(shift.n, 'patient')}{span}"
    there = f"{counted(shift.reference_n, 'patient')} {reference_of(shift)}"
    if shift.kind == "prediction" or not is_share(scope, shift.kind, shift.feature):
        means = [mean_in_words(scope, shift, mean) for mean in (shift.mean, shift.reference_mean)]
        return f"The mean is {means[0]} in {here}, against {means[1]} in {there}"
    levels = scope.records.feature(shift.feature).levels
    value = "missing" if shift.kind == "missingness" else f"“{levels[1]}”"
    return (
        f"The value is {value} for {percent(shift.mean)} of {here}, against "
        f"{percent(shift.reference_mean)} of {there}"
    )
