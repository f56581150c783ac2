"""What a rule may ask about a patient on a day, and why each answer may be unknown.

The SQL reads `y`, the patient's row of `year_ends`, and `person`, their row of `store.people`. It
holds no text of a user's, except the name of a kept column, which `Field` has checked.
"""

from dataclasses import dataclass, replace
from difflib import get_close_matches

from warehouse.database import literal
from warehouse.errors import UserError
from warehouse.selection.conditions import Between, OneOf
from warehouse.selection.fields import EVENT, FINEST_STEP, MONTHS_SINCE, TEST, Field, field_named
from warehouse.tables.assessments import SCALES, split_test_and_unit

VISIT, EDSS, MRI, RELAPSE = "visit", "edss", "mri", "relapse"
HISTORY = {
    VISIT: "SELECT patient_id, date, date_precision FROM visits WHERE cohort = $cohort",
    EDSS: """SELECT patient_id, date, date_precision FROM visits
             WHERE cohort = $cohort AND edss IS NOT NULL""",
    MRI: "SELECT patient_id, date, date_precision FROM mri WHERE cohort = $cohort",
    RELAPSE: "SELECT patient_id, date, date_precision FROM counted_relapses WHERE cohort = $cohort",
}
"""SQL for the entries of each kind of history that `months_since` can name, besides tests and
events."""


@dataclass(frozen=True)
class Fact:
    sql: str
    """An expression for the fact, which is null where the fact is unknown."""
    why_unknown: str
    """SQL for the reason why the fact is unknown."""
    latest: str | None = None
    """The test, event or kind of history whose latest entry gives the value. The SQL may read that
    entry's `{day}` and `{result}`, and whether the site `{recorded}` such entries by then."""
    dated_by: tuple[str, str] | None = None
    """The words and the SQL for a date that helps to understand the value."""


DIAGNOSED = ("diagnosed", "dated(patient.diagnosis_date, patient.diagnosis_date_precision)")
ONSET = ("onset", "dated(patient.onset_date, patient.onset_date_precision)")
NO_TREATMENT = "coalesce(y.why_no_treatment, 'not active')"
NEVER = "NULL::VARCHAR"

FACTS = {
    "site": Fact("y.site", "'no site'"),
    "active": Fact("y.active", NEVER),
    "course": Fact("y.course", "'the course at the time is unknown'"),
    "age": Fact("years_between(patient.birth_date, y.day)", "'no date of birth'"),
    "years_since_onset": Fact(
        "months_between(patient.onset_date, y.day) / 12", "'no date of onset'", dated_by=ONSET
    ),
    "edss": Fact("y.edss", "'no EDSS'"),
    "edss_in_year": Fact("y.edss_in_year", NEVER, latest=EDSS),
    "relapses_in_year": Fact("y.relapses", "y.why_no_relapses", latest=RELAPSE),
    "treatment": Fact("y.treatment", NO_TREATMENT),
    "efficacy": Fact("treatment_tier(y.treatment, y.efficacy)", NO_TREATMENT),
    "months_on_drug": Fact(
        "if(y.treatment = 'none', 0, months_between(y.treatment_start, y.day))", NO_TREATMENT
    ),
    "treated": Fact("y.treated", NO_TREATMENT, dated_by=ONSET),
    "treated_at_new_year": Fact("y.treated_at_new_year", NO_TREATMENT),
    "diagnosed_in_year": Fact("y.diagnosed_in_year", NEVER),
    "days_to_diagnosis": Fact(
        "y.days_to_diagnosis", "y.why_no_days_to_diagnosis", dated_by=DIAGNOSED
    ),
    "treatment_fell_due": Fact("y.treatment_fell_due", NEVER),
    "treated_in_time": Fact("y.treated_in_time", "y.why_not_timed", dated_by=DIAGNOSED),
}
STATUS = {
    "course": "person.course",
    "edss": "person.edss",
    "treatment": "person.treatment",
    "efficacy": "treatment_tier(person.treatment, person.efficacy)",
    "months_on_drug": "months_between(person.treatment_start, y.day)",
}
"""SQL for the facts that a warning takes from the patient's status, so that it agrees with the
patient's page."""
# A result written <0.5 is just under 0.5, by the step that tells `above` from `low`.
SCORE = f"""{{result}}.score + {FINEST_STEP}::DOUBLE
            * CASE {{result}}.sign WHEN '<' THEN -1 WHEN '>' THEN 1 ELSE 0 END"""
CONSTANT_FIELDS = (
    *("sex", "onset_course", "onset_year", "onset_era", "diagnosis_year"),
    *("age_at_onset", "age_at_first_visit", "age_at_first_treatment"),
)
"""The fields of a group that are the same on every day."""
ALIASES = {"drug": "treatment"}
KNOWN_TESTS = {
    spelling.casefold(): test
    for test, scale in SCALES.items()
    for spelling in (test, scale.label, *scale.spellings)
}


def rule_field(written: str) -> Field:
    """The field that a rule means by this name. Tests and events have any letter case."""
    kind, _, subject = written.partition(".")
    subject = " ".join(subject.lower().split())
    if subject and kind in (TEST, MONTHS_SINCE, EVENT):
        if kind != MONTHS_SINCE and subject in HISTORY:
            raise UserError(
                f"'{subject}' is not among the tests and events. Use edss, relapses_in_year or "
                f"'{MONTHS_SINCE}.{subject}'."
            )
        if kind != EVENT and (with_unit := split_test_and_unit(subject)):
            subject, unit = with_unit
            if kind == TEST and unit not in (scale := SCALES[subject]).units:
                raise UserError(
                    f"{scale.label} results are stored in {scale.unit}. Give the limit in that "
                    f"unit, and write '{TEST}.{subject}'."
                )
        return field_named(f"{kind}.{KNOWN_TESTS.get(subject, subject)}")
    field = field_named(ALIASES.get(written, written))
    if field.is_kept or field.name in (*FACTS, *CONSTANT_FIELDS):
        return field
    names = [*ALIASES, *FACTS, *CONSTANT_FIELDS]
    hint = "".join(f" Did you mean '{near}'?" for near in get_close_matches(written, names, 1))
    raise UserError(
        f"A rule cannot ask about '{written}'.{hint} It can ask about test.NAME, event.NAME, "
        f"months_since.NAME, a kept column as category.NAME or number.NAME, and these: "
        f"{', '.join(names)}."
    )


def fact_behind(condition: OneOf | Between, *, for_warning: bool) -> Fact:
    """The fact that a condition tests.

    An indicator counts an entry only where a missing entry would also have been noticed, because
    its share would otherwise be biased. A warning is not a share, so it uses every entry on record.
    """
    field = field_named(condition.field)
    kind, _, subject = field.name.partition(".")
    if kind == TEST:
        why = "if({day} IS NULL, 'no result of the test', 'the rule does not name their unit')"
        return Fact(SCORE, why, latest=subject)
    if kind == EVENT:
        known = "observed.events_from <= y.day AND site_recorded_until(events_to, y.day)"
        known += " OR {day} IS NOT NULL" if for_warning else ""
        ever = f"if({known}, {{day}} IS NOT NULL, NULL)"
        return Fact(ever, "'events were not being recorded'", latest=subject)
    if kind == MONTHS_SINCE and isinstance(condition, Between):
        return _months_since(subject, round(max(condition.limits.values())), for_warning)
    if for_warning and field.name in STATUS:
        fact = FACTS[field.name]
        return replace(fact, sql=f"coalesce({STATUS[field.name]}, {fact.sql})")
    if field.name in FACTS:
        return FACTS[field.name]
    known = field.sql if field.is_kept else f"person.{field.sql}"
    return Fact(known, literal(f"no value for “{field.title}”"))


def _months_since(subject: str, months: int, for_warning: bool) -> Fact:
    """The fact for the months since the latest entry of a test, an event or a kind of history.

    If there is no entry, the time is infinite where an entry would have been recorded, and unknown
    elsewhere. Scans and relapses must have been recorded throughout the last `months`.
    """
    months = min(max(months, 0), 1200)
    since = f"months_later(y.day + 1, {-months})"
    recorded, why_not = {
        VISIT: ("true", ""),
        EDSS: ("true", ""),
        MRI: (
            f"observed.scans_from IS NOT NULL AND site_recorded_by(site_scans_from, {since}) "
            "AND site_recorded_until(scans_to, y.day)",
            f"scans had not been recorded for {months} months",
        ),
        RELAPSE: (
            f"observed.relapses_from <= {since} AND site_recorded_until(relapses_to, y.day)",
            f"relapses had not been recorded for {months} months",
        ),
    }.get(subject, ("{recorded}", "the site was not recording that test or event"))
    if for_warning:
        recorded = f"({recorded}) OR {{day}} >= {since}"
    elapsed = "coalesce(months_between({day}, y.day), 'infinity')"
    return Fact(f"if({recorded}, {elapsed}, NULL)", literal(why_not), latest=subject)
