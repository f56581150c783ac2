"""Stores whether a cohort's times are dates, ages or study days."""

from warehouse.axes import AGE
from warehouse.database import Database
from warehouse.tables import input_tables


def store_time_axis(db: Database, cohort: str) -> bool:
    """Stores the cohort's time axis, and returns whether it changed.

    The axis is "calendar", "age" or "study day", or null if the cohort has no times. A load never
    mixes axes, so any one stored time shows the axis.

    In a cohort of ages, every patient is given a birth date at age 0, so that ages are computed in
    the same way as in a dated cohort. Those birth dates came from no file, so they are ignored when
    the axis is determined.
    """
    days = " UNION ALL ".join(
        f"SELECT greatest({', '.join(table.date_names)}) AS day FROM {name} WHERE cohort = $cohort"
        for name, table in input_tables().items()
        if table.date_names
    )
    given = {"cohort": cohort, "origin": AGE.origin}
    axis = db.value(f"SELECT time_axis(day) FROM ({days}) WHERE day <> $origin LIMIT 1", **given)
    before = db.value("SELECT time_axis FROM store.cohorts WHERE cohort = $cohort", **given)
    if axis != before:
        db.run(
            "UPDATE store.cohorts SET time_axis = $axis WHERE cohort = $cohort", axis=axis, **given
        )
    if AGE.name in (axis, before):
        birth, precision = (AGE.origin, "day") if axis == AGE.name else (None, None)
        db.run(
            """UPDATE patients SET birth_date = $birth, birth_date_precision = $precision
               WHERE cohort = $cohort AND coalesce(birth_date, $origin) = $origin""",
            birth=birth,
            precision=precision,
            **given,
        )
    return axis != before
