"""The cohort report, in which no count under five can be read or worked out."""

from dashboard.reports import render
from warehouse.read.population import Scope
from warehouse.read.studies import description
from warehouse.read.studies.table_one import SMALLEST_COUNT, has_small_count, shown_size, table_one


def cohort_report(scope: Scope) -> str:
    flow = description.exclusion_flow(scope).to_dicts()
    groups = {by: description.group_summaries(scope, by) for by in ("Outcome", "Site")}
    sizes = [step[n] for step in flow for n in ("records", "patients")]
    sizes += [group.patients for grouping in groups.values() for group in grouping]
    # Exact totals would give a suppressed count away by subtraction.
    rounded = any(0 < size < SMALLEST_COUNT for size in sizes)

    def count(size: int) -> str:
        if 0 < size < SMALLEST_COUNT:
            return f"<{SMALLEST_COUNT}"
        return shown_size(size, rounded)

    features, tables = scope.records.features, {}
    if large := [group for group in groups["Outcome"] if group.patients >= SMALLEST_COUNT]:
        tables["Outcome"] = table_one(large, features, hide_below=SMALLEST_COUNT, rounded=rounded)
    # A second table of the same people must not let anything hidden be found by subtraction.
    if len(groups["Site"]) > 1 and not rounded:
        everyone = [*groups["Outcome"], *groups["Site"]]
        safe = tuple(f for f in features if not has_small_count(everyone, f, SMALLEST_COUNT))
        tables["Site"] = table_one(groups["Site"], safe, hide_below=SMALLEST_COUNT)
    records = flow[0]["records"]
    missing = [
        (label, share)
        for label, share in description.missingness(scope).rows()
        if min(round(share * records), round((1 - share) * records) or SMALLEST_COUNT)
        >= SMALLEST_COUNT
        and records >= SMALLEST_COUNT
    ]
    return render(
        "cohort",
        scope,
        flow=flow,
        count=count,
        rounded=rounded,
        tables=tables,
        missing=missing,
        files=description.source_files(scope).to_dicts(),
        chosen=list(map(str, scope.conditions)),
    )
