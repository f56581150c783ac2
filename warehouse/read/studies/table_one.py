"""Table 1: each feature in each group, with small counts suppressed for a report."""

import math
from itertools import combinations

import polars as pl

from warehouse.read.studies.description import UNGROUPED, Group, Summary
from warehouse.schema.records import Feature

SMALLEST_COUNT = 5


def table_one(
    groups: list[Group],
    features: tuple[Feature, ...],
    *,
    hide_below: int = 0,
    rounded: bool = False,
) -> pl.DataFrame:
    """Counts from 1 to `hide_below` - 1 are suppressed, with whatever would give them away.

    If `rounded`, the groups' exact sizes cannot be read either.
    """
    table = []
    for feature in features:
        summaries = {
            f"{g.name} (n = {shown_size(g.patients, rounded)})": g.summaries[feature.name]
            for g in groups
        }
        if not any(summary.known for summary in summaries.values()):
            continue
        compared = [group.summaries[feature.name] for group in groups if group.name != UNGROUPED]
        unknown = [group.patients - group.summaries[feature.name].known for group in groups]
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


def _is_known_only_as_zero(summaries: list[Summary]) -> bool:
    """As with a kind of relapse that a registry does not record: those without any have none."""
    return all(not s.counts and not s.mean and not s.sd for s in summaries)


def shown_size(count: int, rounded: bool) -> str:
    return f"about {max(10, round(count, -1)):,}" if rounded else f"{count:,}"


def has_small_count(groups: list[Group], feature: Feature, smallest: int) -> bool:
    """Whether any group has from 1 to `smallest` - 1 patients with some value, or with none."""
    for group in groups:
        summary = group.summaries[feature.name]
        counts = (
            summary.known,
            group.patients - summary.known,
            *summary.counts,
        )
        if any(0 < count < smallest for count in counts):
            return True
    return False


def _cell(summary: Summary, code: int | None, hide_below: int, with_share: bool) -> str:
    known = summary.known
    if not known:
        return "–"
    if known < hide_below:
        return "hidden"
    if code is None:
        magnitude = abs(summary.mean)
        digits = 1 if magnitude >= 10 else 4 if 0 < magnitude < 0.1 else 2
        spread = "" if summary.sd is None else f" ± {summary.sd:,.{digits}f}"
        return f"{summary.mean:,.{digits}f}{spread}"
    count = summary.counts[code]
    if 0 < count < hide_below:
        return f"<{hide_below}"
    # With every level's count but no share, the few unknowns would follow from the group's size.
    if any(0 < other < hide_below for other in summary.counts) or (
        not with_share and len(summary.counts) > 2
    ):
        return "hidden"
    return f"{count:,} ({count / known:.0%})" if with_share else f"{count:,}"


def _largest_difference(summaries: list[Summary], code: int | None) -> float | None:
    """Between any two groups: the difference in means over the root of their mean variance."""
    moments = []
    for summary in (summary for summary in summaries if summary.known > 1):
        if code is None:
            moments.append((summary.mean, (summary.sd or 0) ** 2))
        else:
            share = summary.counts[code] / summary.known
            moments.append((share, share * (1 - share)))
    differences = [
        abs(mean - other_mean) / math.sqrt((variance + other_variance) / 2)
        for (mean, variance), (other_mean, other_variance) in combinations(moments, 2)
        if variance + other_variance
    ]
    return round(max(differences), 2) if differences else None
