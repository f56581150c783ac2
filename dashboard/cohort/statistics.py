"""A cohort's descriptive statistics, aggregated in the warehouse."""

import math
from itertools import combinations
from typing import Any

import polars as pl

from dashboard.shell.data import query
from dashboard.shell.scope import Scope
from dashboard.widgets.filters import Filters
from warehouse.database import quoted
from warehouse.schema.records import Feature

GROUPINGS = {"Outcome": "label", "Site": "site", "Sex": "sex"}
UNGROUPED = "other or unknown"
HISTOGRAM_BINS = 20

Row = dict[str, Any]


def one_record_each(scope: Scope, filters: Filters, grouping: str) -> str:
    """Each patient's latest matching record, so that frequent attenders do not count for more."""
    table = scope.records.table
    return f"""
        SELECT *, coalesce({GROUPINGS[grouping]}, '{UNGROUPED}') AS "group" FROM {table}
        WHERE rowid IN (
            SELECT arg_max(rowid, (label IS NOT NULL, coalesce(date, DATE '0001-01-01'), record_id))
            FROM {table} WHERE {filters.where} GROUP BY patient_id
        )"""


def group_summaries(scope: Scope, filters: Filters, grouping: str) -> list[Row]:
    """For each group: `group`, `patients`, and a summary of each feature under its name."""
    summaries = ", ".join(f"{_summary(f)} AS {quoted(f.name)}" for f in scope.records.features)
    return query(
        f"""SELECT "group", count(*) AS patients, {summaries}
            FROM ({one_record_each(scope, filters, grouping)})
            GROUP BY "group" ORDER BY "group" = '{UNGROUPED}', "group" """,
        **filters.params,
    ).to_dicts()


def _summary(feature: Feature) -> str:
    value = f"{quoted(feature.name)}::DOUBLE"
    if feature.levels:
        counts = ", ".join(
            f"count(*) FILTER ({value} = {code})" for code in range(len(feature.levels))
        )
        return f"{{known: count({value}), counts: [{counts}]}}"
    return f"{{known: count({value}), mean: avg({value}), sd: stddev_samp({value})}}"


def table_one(
    groups: list[Row], features: tuple[Feature, ...], *, hide_below: int = 0, rounded: bool = False
) -> pl.DataFrame:
    """Counts from 1 to `hide_below` - 1 are suppressed, with whatever would give them away.

    If `rounded`, the groups' exact sizes cannot be read either.
    """
    table = []
    for feature in features:
        summaries = {
            f"{g['group']} (n = {size(g['patients'], rounded)})": g[feature.name] for g in groups
        }
        if not any(summary["known"] for summary in summaries.values()):
            continue
        compared = [group[feature.name] for group in groups if group["group"] != UNGROUPED]
        unknown = [group["patients"] - group[feature.name]["known"] for group in groups]
        if any(unknown) and _is_known_only_as_zero(list(summaries.values())):
            continue
        # A share beside its count says how many are known, and so how many are not.
        with_share = not rounded and not any(0 < count < hide_below for count in unknown)
        is_hidden = has_small_count(groups, feature, hide_below)
        # A yes/no feature needs only its "yes" row.
        codes = range(len(feature.levels) == 2, len(feature.levels)) if feature.levels else [None]
        for code in codes:
            table.append(
                {
                    "Characteristic": feature.title
                    if code is None
                    else f"{feature.label}: {feature.levels[code]}",
                    **{
                        name: _cell(s, code, hide_below, with_share)
                        for name, s in summaries.items()
                    },
                    **({} if hide_below else {"Unknown": sum(unknown)}),
                    "Standardised difference": None
                    if is_hidden
                    else _largest_difference(compared, code),
                }
            )
    return pl.DataFrame(table, infer_schema_length=None)


def _is_known_only_as_zero(summaries: list[Row]) -> bool:
    """As with a kind of relapse that a registry does not record: those without any have none."""
    return all("mean" in s and not s["mean"] and not s["sd"] for s in summaries)


def size(count: int, rounded: bool) -> str:
    return f"about {max(10, round(count, -1)):,}" if rounded else f"{count:,}"


def has_small_count(groups: list[Row], feature: Feature, smallest: int) -> bool:
    """Whether any group has from 1 to `smallest` - 1 patients with some value, or with none."""
    for group in groups:
        summary = group[feature.name]
        counts = (
            summary["known"],
            group["patients"] - summary["known"],
            *summary.get("counts", ()),
        )
        if any(0 < count < smallest for count in counts):
            return True
    return False


def _cell(summary: Row, code: int | None, hide_below: int, with_share: bool) -> str:
    known = summary["known"]
    if not known:
        return "–"
    if known < hide_below:
        return "hidden"
    if code is None:
        magnitude = abs(summary["mean"])
        digits = 1 if magnitude >= 10 else 4 if 0 < magnitude < 0.1 else 2
        spread = "" if summary["sd"] is None else f" ± {summary['sd']:,.{digits}f}"
        return f"{summary['mean']:,.{digits}f}{spread}"
    count = summary["counts"][code]
    if 0 < count < hide_below:
        return f"<{hide_below}"
    # With every level's count but no share, the few unknowns would follow from the group's size.
    if any(0 < other < hide_below for other in summary["counts"]) or (
        not with_share and len(summary["counts"]) > 2
    ):
        return "hidden"
    return f"{count:,} ({count / known:.0%})" if with_share else f"{count:,}"


def _largest_difference(summaries: list[Row], code: int | None) -> float | None:
    """Between any two groups: the difference in means over the root of their mean variance."""
    moments = []
    for summary in (summary for summary in summaries if summary["known"] > 1):
        if code is None:
            moments.append((summary["mean"], summary["sd"] ** 2))
        else:
            share = summary["counts"][code] / summary["known"]
            moments.append((share, share * (1 - share)))
    differences = [
        abs(mean - other_mean) / math.sqrt((variance + other_variance) / 2)
        for (mean, variance), (other_mean, other_variance) in combinations(moments, 2)
        if variance + other_variance
    ]
    return round(max(differences), 2) if differences else None


def histogram(scope: Scope, filters: Filters, grouping: str, feature: Feature) -> pl.DataFrame:
    """`group`, `bin`, `patients` and `share`. The outermost hundredths join the end bins."""
    values = f"""SELECT "group", {quoted(feature.name)}::DOUBLE AS value
                 FROM ({one_record_each(scope, filters, grouping)}) WHERE value IS NOT NULL"""
    counts = query(
        f"""WITH known AS ({values}),
            limits AS (
                SELECT quantile_disc(value, 0.01) AS low, quantile_disc(value, 0.99) AS high,
                       count(DISTINCT value) <= $bins OR low = high AS discrete,
                       (high - low) / $bins AS width
                FROM known
            )
            SELECT "group", count(*) AS patients, CASE
                WHEN discrete THEN value
                ELSE low + width * (least(greatest(floor((value - low) / width), 0), $bins - 1)
                                    + 0.5)
            END AS bin
            FROM known, limits GROUP BY ALL""",
        bins=HISTOGRAM_BINS,
        **filters.params,
    )
    grid = counts.select("group").unique().join(counts.select("bin").unique(), how="cross")
    bins = grid.join(counts, on=["group", "bin"], how="left").fill_null(0).sort("group", "bin")
    bins = bins.with_columns(share=pl.col("patients") / pl.sum("patients").over("group"))
    if feature.levels:
        return bins.with_columns(
            bin=pl.Series([feature.show(code) for code in bins["bin"]], dtype=pl.String)
        )
    return bins


def missingness(scope: Scope, filters: Filters) -> pl.DataFrame:
    """`label` and `value`, the share of records that lack each feature, worst first."""
    features = scope.records.features
    shares = ", ".join(f"1 - count({quoted(f.name)}) / count(*)" for f in features)
    row = query(
        f"SELECT {shares} FROM {scope.records.table} WHERE {filters.where}", **filters.params
    ).row(0)
    frame = pl.DataFrame({"label": [feature.label for feature in features], "value": row})
    return frame.sort("value", descending=True, maintain_order=True)


def exclusion_flow(scope: Scope, filters: Filters) -> pl.DataFrame:
    """`step`, `records` and `patients`: everything, each exclusion, and what is left."""
    return query(
        f"""SELECT CASE WHEN grouping(exclusion) = 1 THEN 'In the cohort'
                        WHEN exclusion IS NULL THEN 'Trained and evaluated on'
                        ELSE 'Excluded: ' || exclusion END AS step,
                   count(*) AS records, count(DISTINCT patient_id) AS patients
            FROM {scope.records.table} WHERE {filters.where} GROUP BY ROLLUP (exclusion)
            ORDER BY grouping(exclusion) DESC, exclusion IS NULL, records DESC, step""",
        **filters.params,
    )
