"""The tables derived from rules: who meets each indicator in each year, and who has a warning."""

import json
from functools import lru_cache

import polars as pl

from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.intervals import wilson
from warehouse.outcomes.drugs import ASSIGNED_FILE, SHIPPED_CLASSES
from warehouse.rules.findings import FINDINGS, findings_query, in_words
from warehouse.rules.judging import ON_THE_EXTRACT_DATE, READS, UNIT, WITHOUT_SPACES, RuleQuery
from warehouse.rules.rule import Rule
from warehouse.rules.rules_file import SHIPPED_RULES, all_rules
from warehouse.schema.derived import DerivedTable
from warehouse.selection.conditions import Parameters
from warehouse.tables.assessments import SCALES

RULES = {
    **dict.fromkeys(("rule", "title", "kind", "definition"), pl.String),
    "position": pl.Int32,
}
IN_FORCE = "SELECT rule, definition FROM rules WHERE cohort = $cohort ORDER BY kind, position"

COUNTS = """
    SELECT rule AS indicator, year, site,
           coalesce(sum(n) FILTER (results[position] = 'y'), 0)::BIGINT AS met,
           sum(n)::BIGINT AS patients
    FROM (
        SELECT year, site, results, count(*) AS n
        FROM store.indicator_results WHERE cohort = $cohort GROUP BY ALL
    ), (FROM rules WHERE cohort = $cohort AND kind = 'indicator')
    WHERE results[position] <> '-' GROUP BY ALL"""

SITE_ENTRIES = """
    SELECT site, lower(test) AS subject, min(date) AS from_date, DATE '9999-12-31' AS to_date
    FROM assessments JOIN patient_details USING (cohort, patient_id)
    WHERE cohort = $cohort GROUP BY ALL
    UNION ALL
    -- A site that records events would record every kind.
    SELECT site, subject, coalesce(from_date, DATE '0001-01-01'),
           coalesce(to_date, DATE '9999-12-31')
    FROM site_recording, (SELECT DISTINCT kind AS subject FROM events WHERE cohort = $cohort)
    WHERE cohort = $cohort AND kind = 'events' AND recorded"""

TEST_UNITS = f"""
    SELECT name, unit_key, name || ' (' || written || ')' AS subject,
           count(DISTINCT unit_key) OVER (PARTITION BY name) = 1 AS is_only_unit
    FROM (
        SELECT DISTINCT lower(test) AS name, {UNIT} AS unit_key,
               unnest([lower(unit), {WITHOUT_SPACES}]) AS written
        FROM assessments
        WHERE cohort = $cohort AND unit IS NOT NULL AND test NOT IN {tuple(SCALES)}
    )"""


@lru_cache(maxsize=1000)
def stored_rule(name: str, definition: str) -> Rule:
    return Rule.read(name, json.loads(definition), {})


def rules(db: Database, cohort: str) -> pl.DataFrame:
    """The rules of the file, or the cohort's stored rules while the file has a mistake."""
    if not db.value("FROM extract_dates WHERE cohort = $cohort", cohort=cohort):
        return pl.DataFrame(schema=RULES)
    try:
        enabled = [rule for rule in all_rules().values() if rule.enabled]
    except UserError:
        stored = db.frame("FROM rules WHERE cohort = $cohort", cohort=cohort)
        if stored.is_empty():
            raise
        return stored.drop("cohort")
    rows = [
        (rule.name, rule.title, kind, json.dumps(rule.written()), position)
        for kind in ("indicator", "warning")
        for position, rule in enumerate(
            (r for r in enabled if r.is_warning == (kind == "warning")), 1
        )
    ]
    return pl.DataFrame(rows, RULES, orient="row")


def _in_force(db: Database, cohort: str, *, warnings: bool) -> list[Rule]:
    stored = (stored_rule(*row) for row in db.frame(IN_FORCE, cohort=cohort).rows())
    return [rule for rule in stored if rule.is_warning == warnings]


def indicator_results(db: Database, cohort: str) -> pl.DataFrame:
    """A row for each patient and year, whose `results` has one letter for each indicator.

    This keeps the table as small as `year_ends`, however many indicators the registry adds. A row
    for each indicator would multiply what every load writes and compares.
    """
    in_force, params = _in_force(db, cohort, warnings=False), Parameters(cohort=cohort)
    if not in_force:
        none = "SELECT patient_id, year, site, '' AS results FROM year_ends LIMIT 0"
        return db.frame(none)
    query = RuleQuery(in_force, params)
    letters = (
        f"CASE {query.holds(r)} WHEN true THEN 'y' WHEN false THEN 'n' ELSE '-' END"
        for r in in_force
    )
    select = f"SELECT patient_id, year, site, concat({', '.join(letters)}) AS results FROM facts"
    return db.frame(f"{query.facts()} {select}", **params)


def indicators(db: Database, cohort: str) -> pl.DataFrame:
    counts = db.frame(
        f"""SELECT year, site, indicator, sum(met) AS numerator, sum(patients) AS denominator,
                   extract_date < make_date(year, 12, 31) AS partial
            FROM ({COUNTS}), (FROM extract_dates WHERE cohort = $cohort)
            GROUP BY year, extract_date, indicator, ROLLUP (site)
            HAVING site IS NOT NULL OR grouping(site) = 1
            ORDER BY year, site NULLS FIRST, indicator""",
        cohort=cohort,
    )
    low, high = wilson(pl.col("numerator"), pl.col("denominator"))
    return counts.with_columns(ci_low=low.clip(0, 1), ci_high=high.clip(0, 1))


def warnings(db: Database, cohort: str) -> pl.DataFrame:
    in_force, params = _in_force(db, cohort, warnings=True), Parameters(cohort=cohort)
    if not in_force:
        return pl.DataFrame(schema=FINDINGS)
    query = findings_query(in_force, ON_THE_EXTRACT_DATE, params)
    return in_words(in_force, db.frame(query, **params))


DERIVED = (
    DerivedTable(
        "rules",
        "one indicator or warning that is in force in a cohort, with its `definition` as JSON.",
        needs=("extract_dates",),
        source=rules,
        is_summary=True,
        settings=(SHIPPED_RULES.name, SHIPPED_CLASSES.name, ASSIGNED_FILE),
    ),
    DerivedTable(
        "store.site_entries",
        "one site and one test or kind of event, with the days between which the site records it.",
        needs=("patient_details", "assessments", "events", "site_recording"),
        source=SITE_ENTRIES,
        is_summary=True,
    ),
    DerivedTable(
        "store.test_units",
        "one spelling of a unit of a test that Ranvier cannot convert, with the `subject` by which "
        "a rule asks for results in that unit.",
        needs=("assessments",),
        source=TEST_UNITS,
        is_summary=True,
    ),
    DerivedTable(
        "store.indicator_results",
        "one row of `year_ends`. At each indicator's `position`, its `results` have y if the "
        "standard is met, n if it is missed, and a hyphen if the patient does not count.",
        needs=(*READS, "rules"),
        source=indicator_results,
    ),
    DerivedTable(
        "indicators",
        "one indicator in one year at one site, or at all sites if `site` is null.",
        needs=("store.indicator_results", "rules", "extract_dates"),
        source=indicators,
        is_summary=True,
    ),
    DerivedTable(
        "warnings",
        "one patient to whom one warning `rule` applies on the extract date, with the `details`.",
        needs=(*READS, "rules", "extract_dates"),
        source=warnings,
    ),
)
