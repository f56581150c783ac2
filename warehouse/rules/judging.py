"""Builds the query that applies rules to patients, for stored results and for a rule's preview.

A fact may be unknown, so a rule has three outcomes for a patient on a day. It does not concern
them if any condition under `among` is known to fail. Otherwise it is judged only if every fact that
it asks about is known: to count a patient whose failure is known, but not one whose success is
unknown, would bias an indicator downward.
"""

from collections.abc import Sequence
from dataclasses import replace

from warehouse.rules.facts import HISTORY, fact_behind
from warehouse.rules.rule import Conditions, Rule
from warehouse.selection.conditions import Between, OneOf, Parameters

READS = (
    *("year_ends", "store.people", "patients", "observation", "store.site_entries"),
    *("visits", "mri", "counted_relapses", "assessments", "events", "store.test_units"),
)
ON_THE_EXTRACT_DATE = "day = (SELECT extract_date FROM extract_dates WHERE cohort = $cohort)"

LAST_COUNTED_DAY = (
    "(SELECT counted_until(extract_date, stated) FROM extract_dates WHERE cohort = $cohort)"
)
NO_RESULT = "NULL::STRUCT(score DOUBLE, sign VARCHAR, unit VARCHAR)"

WITHOUT_SPACES = "lower(replace(unit, ' ', ''))"
UNIT = f"regexp_replace({WITHOUT_SPACES}, '\N{MICRO SIGN}|\N{GREEK SMALL LETTER MU}|mc', 'u')"
"""SQL for a unit without the differences between its usual spellings, such as µg/L and mcg/l."""
# A limit holds in one unit. So a test that has several units gives a score only to a rule that
# names the unit, and only if the result is in that unit.
TESTS_AND_EVENTS = f"""
    SELECT patient_id, date, date_precision, lower(test) AS subject,
           {{score: if(lower(test) IN (SELECT name FROM store.test_units
                                       WHERE cohort = $cohort AND NOT is_only_unit), NULL, score),
             sign: score_sign, unit: unit}} AS result
    FROM assessments WHERE cohort = $cohort
    UNION ALL
    SELECT patient_id, date, date_precision, subject,
           {{score: if(is_only_unit OR {UNIT} = unit_key, score, NULL),
             sign: score_sign, unit: unit}}
    FROM assessments JOIN store.test_units USING (cohort)
    WHERE cohort = $cohort AND lower(test) = name
    UNION ALL
    SELECT patient_id, date, date_precision, kind, NULL FROM events WHERE cohort = $cohort"""
OBSERVED = """
    SELECT patient_id,
           min(from_date) FILTER (kind = 'relapses') AS relapses_from,
           min(from_date) FILTER (kind = 'events') AS events_from,
           min(from_date) FILTER (kind = 'mri') AS scans_from,
           min(site_from_date) FILTER (kind = 'mri') AS site_scans_from,
           min(site_to_date) FILTER (kind = 'relapses') AS relapses_to,
           min(site_to_date) FILTER (kind = 'events') AS events_to,
           min(site_to_date) FILTER (kind = 'mri') AS scans_to
    FROM observation WHERE cohort = $cohort GROUP BY patient_id"""


class RuleQuery:
    """Builds SQL over `facts`, which has a row for each patient and day, and columns for each
    condition.

    The rules must be all indicators or all warnings.
    """

    def __init__(self, rules: Sequence[Rule], params: Parameters) -> None:
        self.params = params
        (self._for_warnings,) = {rule.is_warning for rule in rules}
        asked = dict.fromkeys(c for rule in rules for c in (*rule.concerned, *rule.tested))
        self._numbers = {condition: number for number, condition in enumerate(asked)}
        self._facts = [fact_behind(each, for_warning=self._for_warnings) for each in asked]

    def holds(self, rule: Rule) -> str:
        """SQL for whether the standard is met or the warning applies. Null if the rule was not
        judged."""
        known = " AND ".join(f"{self.value(condition)} IS NOT NULL" for condition in rule.tested)
        return (
            f"CASE WHEN {self._all(rule.concerned)} AND {known} THEN {self._all(rule.tested)} END"
        )

    def why_not_judged(self, rule: Rule) -> str:
        """SQL for why the rule was not judged. Null if it was, or if it does not concern the
        patient."""
        reasons = " ".join(
            f"WHEN {self.value(condition)} IS NULL THEN why_{self._numbers[condition]}"
            for condition in (*rule.concerned, *rule.tested)
        )
        return f"CASE WHEN ({self._all(rule.concerned)}) IS false THEN NULL {reasons} END"

    def value(self, condition: OneOf | Between) -> str:
        return f"value_{self._numbers[condition]}"

    def evidence(self, condition: OneOf | Between) -> str:
        """The column with a struct of the condition's `value`, its `date` and a test's recorded
        `result`."""
        return f"evidence_{self._numbers[condition]}"

    def facts(self, days: str = "true", *, with_evidence: bool = False) -> str:
        """The WITH clause that defines `facts`. `days` is a condition on the rows of
        `year_ends`."""
        looked_up = (fact.latest for fact in self._facts if with_evidence or "{" in fact.sql)
        subjects, columns = list(dict.fromkeys(filter(None, looked_up))), []
        for number, fact in enumerate(self._facts):
            sql, why, result = fact.sql, fact.why_unknown, NO_RESULT
            date = fact.dated_by[1] if fact.dated_by else "dated(NULL, NULL)"
            if fact.latest in subjects:
                n = subjects.index(fact.latest)
                recorded = f"coalesce(y.day BETWEEN recorded_from_{n} AND recorded_to_{n}, false)"
                date, result = f"dated(day_{n}, precision_{n})", f"result_{n}"
                sql = sql.format(day=f"day_{n}", result=result, recorded=recorded)
                why = why.format(day=f"day_{n}")
            columns += [f"{sql} AS value_{number}", f"{why} AS why_{number}"]
            if with_evidence:
                columns.append(
                    f"{{value: {sql}, date: {date}, result: {result}}} AS evidence_{number}"
                )
        return f"""
            WITH days AS NOT MATERIALIZED (FROM year_ends WHERE cohort = $cohort AND {days}),
            facts AS (
                SELECT patient_id, y.year, y.site, {", ".join(columns)}
                FROM days y
                LEFT JOIN (
                    SELECT * EXCLUDE (kept) FROM store.people WHERE cohort = $cohort
                ) person USING (patient_id)
                LEFT JOIN (FROM patients WHERE cohort = $cohort) patient USING (patient_id)
                LEFT JOIN ({OBSERVED}) observed USING (patient_id)
                {self._latest_entries(subjects) if subjects else ""}
            )"""

    def _all(self, conditions: Conditions) -> str:
        tests = (replace(each, field=self.value(each)).sql(self.params) for each in conditions)
        return " AND ".join(f"({test})" for test in tests)

    def _latest_entries(self, subjects: list[str]) -> str:
        """Joins the latest entry of each subject, and the days between which its site recorded it.

        As on the patient's page, a warning sees rows after an extract date that nobody stated.
        """
        names = self.params.bind(subjects)
        until = LAST_COUNTED_DAY if self._for_warnings else "day"
        sources = [
            f"SELECT *, {n} AS n, {NO_RESULT} AS result FROM ({HISTORY[subject]})"
            for n, subject in enumerate(subjects)
            if subject in HISTORY
        ]
        if set(subjects) - set(HISTORY):
            sources.append(
                f"""SELECT * EXCLUDE (subject), list_position({names}, subject) - 1 AS n
                    FROM ({TESTS_AND_EVENTS}) WHERE subject IN {names}
                    AND subject NOT IN {tuple(HISTORY)}"""
            )
        numbers = range(len(subjects))
        latest = (
            f"""max(date) FILTER (n = {n}) AS day_{n},
                arg_max(date_precision, date) FILTER (n = {n}) AS precision_{n},
                arg_max(result, date) FILTER (n = {n}) AS result_{n}"""
            for n in numbers
        )
        firsts = (
            f"""min(from_date) FILTER (subject = {names}[{n + 1}]) AS recorded_from_{n},
                max(to_date) FILTER (subject = {names}[{n + 1}]) AS recorded_to_{n}"""
            for n in numbers
        )
        return f"""
            LEFT JOIN (
                SELECT patient_id, year, {", ".join(latest)}
                FROM days JOIN ({" UNION ALL BY NAME ".join(sources)}) USING (patient_id)
                WHERE date <= {until} GROUP BY patient_id, year
            ) USING (patient_id, year)
            LEFT JOIN (
                SELECT site AS recording_site, {", ".join(firsts)}
                FROM store.site_entries WHERE cohort = $cohort GROUP BY site
            ) ON recording_site IS NOT DISTINCT FROM y.site"""
