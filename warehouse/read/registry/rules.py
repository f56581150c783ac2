"""The rules that are in force in a cohort, and the patients whom they find."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from warehouse.dates import dated_in
from warehouse.read.asking import ask
from warehouse.read.cohorts import kept_fields
from warehouse.read.population import Population
from warehouse.read.registry.left_out import LeftOut, tally
from warehouse.rules.facts import HISTORY
from warehouse.rules.findings import findings_query, in_words
from warehouse.rules.indicators import IN_FORCE, stored_rule
from warehouse.rules.judging import ON_THE_EXTRACT_DATE, RuleQuery
from warehouse.rules.rule import Rule
from warehouse.selection.conditions import Between, OneOf, Parameters
from warehouse.selection.fields import EVENT, MONTHS_SINCE, TEST


@dataclass(frozen=True)
class Finding:
    """A warning that applies to a patient on the extract date, or an indicator that they miss."""

    rule: Rule
    details: str | None


@dataclass(frozen=True)
class RuleCounts:
    judged: int
    holding: int
    """How many of the judged patients meet the standard, or have the warning."""
    left_out: LeftOut


def rules_of(population: Population) -> dict[str, Rule]:
    """The rules in force: the indicators and then the warnings. An undated cohort has none."""
    stored = ask(population.unfiltered(), IN_FORCE).rows()
    return {name: stored_rule(name, definition) for name, definition in stored}


def indicators_of(population: Population) -> dict[str, Rule]:
    return {name: rule for name, rule in rules_of(population).items() if not rule.is_warning}


def findings_of_patient(population: Population, patient_id: str) -> list[Finding]:
    found = ask(
        population,
        """SELECT rule, details FROM warnings WHERE patient_id = $patient
           UNION ALL
           SELECT rule, NULL FROM store.indicator_results, rules, extract_dates
           WHERE patient_id = $patient AND year = year(extract_date)
             AND kind = 'indicator' AND results[position] = 'n'""",
        patient=patient_id,
    )
    details = dict(found.rows())
    return [
        Finding(r, details[name]) for name, r in rules_of(population).items() if name in details
    ]


def count_rule(population: Population, rule: Rule, year: int | None = None) -> RuleCounts:
    """Counts a rule's results on the last day of a year, or else on the extract date. The rule need
    not be saved."""
    params = Parameters(year=year)
    query = RuleQuery([rule], params)
    counts = ask(
        population,
        f"""{query.facts(_days(year))}
            SELECT {query.holds(rule)} AS holds, {query.why_not_judged(rule)} AS reason,
                   count(*) AS count
            FROM facts GROUP BY ALL""",
        **params,
    )
    judged = counts.drop_nulls("holds")
    holding = judged.filter("holds")["count"].sum()
    return RuleCounts(int(judged["count"].sum()), int(holding), tally(counts))


@dataclass(frozen=True)
class Shortfalls:
    """The patients who fall short of any of some rules, with their latest data."""

    rules: Sequence[Rule]
    rows: pl.DataFrame

    def __len__(self) -> int:
        return self.rows.height

    def listed(self, limit: int | None = None) -> pl.DataFrame:
        """The first patients, each with the `rules` that found them and the `details`."""
        rows = self.rows.slice(0, limit)
        titles = {rule.name: rule.title for rule in self.rules}
        found = in_words(self.rules, rows).group_by("patient_id")
        words = found.agg(
            rules=pl.col("rule").replace(titles).str.join("; "),
            details=pl.col("details").unique(maintain_order=True).str.join("; "),
        )
        return rows.drop("^finding_.*$").join(words, on="patient_id", maintain_order="left")


def shortfalls(
    population: Population, rules: Sequence[Rule], year: int | None = None
) -> Shortfalls:
    """The patients who fall short of any of the rules: active patients first, then those seen
    longest ago."""
    params = Parameters(year=year)
    rows = ask(
        population,
        f"""SELECT found.*, person.site, active, course, edss, treatment,
                   {dated_in("visits", "follow_up", "last_visit")} AS last_visit
            FROM ({findings_query(rules, _days(year), params)}) found
            JOIN store.people person USING (patient_id)
            LEFT JOIN follow_up USING (patient_id)
            ORDER BY active DESC, follow_up.last_visit, patient_id""",
        **params,
    )
    return Shortfalls(rules, rows)


def limits_of_test(population: Population, patient_id: str, test: str) -> dict[float, str]:
    """The limits that the warnings about a patient set on a test, each with the rule's title."""
    patient = population.where(OneOf("patient_id", (patient_id,)))
    return {
        limit: rule.title
        for rule in rules_of(population).values()
        for condition in rule.tested
        if rule.is_warning and condition.field == f"{TEST}.{test.lower()}"
        if isinstance(condition, Between) and count_rule(patient, rule).judged
        for limit in condition.limits.values()
    }


def named_entries(population: Population) -> tuple[list[str], list[str]]:
    """The tests and the kinds of event that the cohort has."""
    tests, events = (
        ask(population, f"SELECT DISTINCT lower({column}) FROM {table} ORDER BY 1").to_series()
        for table, column in (("assessments", "test"), ("events", "kind"))
    )
    return tests.to_list(), events.to_list()


def tests_with_units(population: Population) -> list[tuple[str, str, bool]]:
    """Each unit of a test that Ranvier cannot convert: the test, its name with that unit, and
    whether it has no other unit."""
    units = "SELECT name, subject, is_only_unit FROM store.test_units ORDER BY subject"
    return ask(population, units).rows()


def tests_needing_a_unit(population: Population, rule: Rule) -> list[str]:
    """The names with a unit, for each test that has several units and that the rule names bare."""
    asked = {condition.field for condition in (*rule.among, *rule.tested)}
    units = tests_with_units(population)
    return [named for test, named, is_only in units if not is_only and f"{TEST}.{test}" in asked]


def names_without_data(population: Population, rule: Rule) -> list[str]:
    """The tests, events and kept columns in a rule that the cohort lacks. They may be mistyped."""
    tests, events = named_entries(population)
    present = {
        *(f"{TEST}.{test}" for test in tests),
        *(f"{TEST}.{named}" for _, named, _ in tests_with_units(population)),
        *(f"{EVENT}.{kind}" for kind in events),
        *(f"{MONTHS_SINCE}.{subject}" for subject in (*HISTORY, *tests, *events)),
        *(field.name for field in kept_fields(population)),
    }
    asked = (condition.field for condition in (*rule.among, *rule.tested))
    return [name.partition(".")[2] for name in asked if "." in name and name not in present]


def _days(year: int | None) -> str:
    return ON_THE_EXTRACT_DATE if year is None else "year = $year"
