"""Checks on the order of dates, which several registry tables share.

A date that is only a month or a year is stored as its midpoint, so two dates are compared at the
coarser of their precisions: a visit in March 2010 is not before an onset in "2010".
"""

from warehouse.schema.inputs import Check


def out_of_order(problem: str, first: str, then: str) -> Check:
    """Fails where the date `then` is certainly before the date `first`."""
    precisions = f"({first}_precision, {then}_precision)"
    coarser = (
        f"CASE WHEN 'year' IN {precisions} THEN 'year' "
        f"WHEN 'month' IN {precisions} THEN 'month' ELSE 'day' END"
    )
    return Check(
        problem,
        fails=f"{then} < {first} AND date_diff({coarser}, {first}, {then}) < 0",
        applies=f"{first} IS NOT NULL AND {then} IS NOT NULL",
    )


def within_life(event: str, column: str = "date") -> tuple[Check, ...]:
    return (
        out_of_order(f"{event} before birth", "patient.birth_date", f"this.{column}"),
        out_of_order(f"{event} after follow-up ended", f"this.{column}", "patient.exit_date"),
    )
