"""The patients who fall short of a rule, each with the values that show why."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from warehouse.dates import When
from warehouse.rules.facts import fact_behind
from warehouse.rules.judging import RuleQuery
from warehouse.rules.rule import Rule
from warehouse.selection.conditions import OneOf, Parameters, value_title
from warehouse.selection.fields import EVENT, MONTHS_SINCE, TEST, field_named, subject_title
from warehouse.tables.assessments import result_in_words

FINDINGS = dict.fromkeys(("patient_id", "rule", "details"), pl.String)


def findings_query(rules: Sequence[Rule], days: str, params: Parameters) -> str:
    """SQL for each patient who misses one of the indicators or has one of the warnings."""
    numbered = list(enumerate(rules))
    kinds = ({n: r for n, r in numbered if r.is_warning == warns} for warns in (True, False))
    first, *others = (f"({_of_one_kind(kind, days, params)})" for kind in kinds if kind)
    return f"FROM {first}" + "".join(f" FULL JOIN {other} USING (patient_id)" for other in others)


def _of_one_kind(rules: dict[int, Rule], days: str, params: Parameters) -> str:
    query = RuleQuery(list(rules.values()), params)

    def finding(rule: Rule) -> str:
        evidence = (f"condition_{n}: {query.evidence(c)}" for n, c in enumerate(rule.tested))
        return f"if(({query.holds(rule)}) = {rule.is_warning}, {{{', '.join(evidence)}}}, NULL)"

    columns = ", ".join(f"{finding(rule)} AS finding_{number}" for number, rule in rules.items())
    any_finding = " OR ".join(f"finding_{number} IS NOT NULL" for number in rules)
    return f"""{query.facts(days, with_evidence=True)}
               FROM (SELECT patient_id, {columns} FROM facts) WHERE {any_finding}"""


def in_words(rules: Sequence[Rule], found: pl.DataFrame) -> pl.DataFrame:
    """`FINDINGS`, from the answer to `findings_query`, in the order of the rules."""
    rows = [
        (patient, rule.name, "; ".join(_words(rule, n, finding) for n in range(len(rule.tested))))
        for number, rule in enumerate(rules)
        for patient, finding in found.select("patient_id", f"finding_{number}").drop_nulls().rows()
    ]
    return pl.DataFrame(rows, FINDINGS, orient="row")


def _words(rule: Rule, position: int, finding: dict[str, Any]) -> str:
    condition, evidence = rule.tested[position], finding[f"condition_{position}"]
    value, dated = evidence["value"], evidence["date"]
    when = When(**dated) if dated and dated["day"] else None
    kind, _, subject = condition.field.partition(".")
    if kind in (MONTHS_SINCE, EVENT):
        title = subject_title(subject)
        if when is None:
            return f"No {title} on record"
        return (
            f"No {title} since {when}" if rule.is_about_being_overdue else f"Latest {title}: {when}"
        )
    title = field_named(condition.field).title
    if kind == TEST:
        return f"{title}: {result_in_words(subject, **evidence['result'])} on {when}"
    if isinstance(condition, OneOf):
        shown = value_title(condition.field, value)
    else:
        shown = f"{round(value, 1):g}" if abs(value) >= 10 else f"{value:.3g}"
    dated_by = fact_behind(condition, for_warning=rule.is_warning).dated_by
    return f"{title}: {shown}" + (
        f" ({dated_by[0] if dated_by else 'latest'} {when})" if when else ""
    )
