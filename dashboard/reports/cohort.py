"""The cohort report, in which no count under five can be read or worked out."""

from dashboard.cohort import statistics
from dashboard.reports import render
from dashboard.shell.data import rows
from dashboard.shell.scope import Scope
from dashboard.widgets.filters import Filters

SMALLEST_COUNT = 5


def cohort_report(scope: Scope, filters: Filters) -> str:
    flow = statistics.exclusion_flow(scope, filters).to_dicts()
    groups = {by: statistics.group_summaries(scope, filters, by) for by in ("Outcome", "Site")}
    sizes = [step[n] for step in flow for n in ("records", "patients")]
    sizes += [group["patients"] for grouping in groups.values() for group in grouping]
    # Exact totals would give a suppressed count away by subtraction.
    rounded = any(0 < size < SMALLEST_COUNT for size in sizes)

    def count(size: int) -> str:
        if 0 < size < SMALLEST_COUNT:
            return f"<{SMALLEST_COUNT}"
        return statistics.size(size, rounded)

    features, tables = scope.records.features, {}
    if large := [group for group in groups["Outcome"] if group["patients"] >= SMALLEST_COUNT]:
        tables["Outcome"] = statistics.table_one(
            large, features, hide_below=SMALLEST_COUNT, rounded=rounded
        )
    # A second table of the same people must not let anything hidden be found by subtraction.
    if len(groups["Site"]) > 1 and not rounded:
        everyone = [*groups["Outcome"], *groups["Site"]]
        safe = tuple(
            f for f in features if not statistics.has_small_count(everyone, f, SMALLEST_COUNT)
        )
        tables["Site"] = statistics.table_one(groups["Site"], safe, hide_below=SMALLEST_COUNT)
    records = flow[0]["records"]
    missing = [
        (label, share)
        for label, share in statistics.missingness(scope, filters).rows()
        if min(round(share * records), round((1 - share) * records) or SMALLEST_COUNT)
        >= SMALLEST_COUNT
        and records >= SMALLEST_COUNT
    ]
    files = rows(
        f"""SELECT file, loaded_at FROM loads
            WHERE load_id IN (SELECT load_id FROM {scope.records.table} WHERE cohort = $cohort)
            ORDER BY load_id""",
        **scope.key,
    )
    return render(
        "cohort",
        scope,
        flow=flow,
        count=count,
        rounded=rounded,
        tables=tables,
        missing=missing,
        files=files,
        chosen=filters.descriptions,
    )
