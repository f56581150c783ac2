"""Checks on the order of dates, which several tables share.

A date that is only a month or a year is stored as its midpoint, so two dates are compared at the
coarser of their precisions: a visit in March 2010 is not before an onset in "2010".
"""

from dataclasses import dataclass

import polars as pl

from warehouse.schema.inputs import Check


@dataclass(frozen=True)
class Event:
    name: str
    column: str = "this.date"
    wording: str = ""
    """The words that introduce the event's date in a sentence. The default is the event's name."""

    @property
    def title(self) -> str:
        return self.name[0].upper() + self.name[1:]

    @property
    def dated(self) -> str:
        return f"{self.wording or self.title}: {{{self.column}:date}}."


BIRTH = Event("birth", "patient.birth_date")
ONSET = Event("onset", "patient.onset_date")
DIAGNOSIS = Event("diagnosis", "patient.diagnosis_date")
SPMS = Event("SPMS", "patient.spms_date", "SPMS from")
EXIT = Event("exit", "patient.exit_date", "Death or end of follow-up")


def before(event: Event, earliest: Event) -> Check:
    problem = f"{event.title} before {earliest.name}"
    return _out_of_order(problem, earliest.column, event.column, f"{event.dated} {earliest.dated}")


def after_follow_up(event: Event) -> Check:
    problem = f"{event.title} after follow-up ended"
    return _out_of_order(problem, event.column, EXIT.column, f"{event.dated} {EXIT.dated}")


def after_extract(event: Event) -> Check:
    day = event.column
    return Check(
        f"{event.title} after the extract date",
        fails=f"{day} > extract_date AND earliest_day({day}, {day}_precision) > extract_date",
        applies=f"{day} IS NOT NULL AND extract_date IS NOT NULL",
        says=f"{event.dated} Extract date: {{extract_date:day}}.",
    )


def within_life(event: Event) -> tuple[Check, ...]:
    return before(event, BIRTH), after_follow_up(event), after_extract(event)


def ends_before_it_starts(start_name: str) -> pl.Expr:
    """Selects the rows that end before they start, comparing dates at the coarser precision.

    An end in "2010" may well be after a start in September 2010.
    """
    start, end = pl.col(start_name), pl.col("end_date").cast(pl.Date)

    def either_is(precision: str) -> pl.Expr:
        stated = (pl.col(f"{name}_precision").cast(pl.String) for name in (start_name, "end_date"))
        return pl.any_horizontal(column == precision for column in stated)

    return (
        pl.when(either_is("year"))
        .then(end.dt.year() < start.dt.year())
        .when(either_is("month"))
        .then(end.dt.month_start() < start.dt.month_start())
        .otherwise(end < start)
    )


def _out_of_order(problem: str, first: str, then: str, says: str) -> Check:
    """A check that fails where the date `then` is certainly before the date `first`."""
    precisions = f"({first}_precision, {then}_precision)"
    coarser = (
        f"CASE WHEN 'year' IN {precisions} THEN 'year' "
        f"WHEN 'month' IN {precisions} THEN 'month' ELSE 'day' END"
    )
    return Check(
        problem,
        fails=f"{then} < {first} AND date_diff({coarser}, {first}, {then}) < 0",
        applies=f"{first} IS NOT NULL AND {then} IS NOT NULL",
        says=says,
    )
