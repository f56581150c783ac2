"""Stores whether a cohort's times are dates, ages or study days."""

from warehouse.database import Database
from warehouse.tables import input_tables


def store_time_axis(db: Database, cohort: str) -> str | None:
    """Returns "calendar", "age" or "study day", or None if the cohort has no times. A load never
    mixes them, so any one time shows which."""
    days = " UNION ALL ".join(
        f"SELECT greatest({', '.join(table.date_names)}) AS day FROM {name} WHERE cohort = $cohort"
        for name, table in input_tables().items()
        if table.date_names
    )
    axis = db.value(
        f"SELECT time_axis(day) FROM ({days}) WHERE day NOT NULL LIMIT 1", cohort=cohort
    )
    db.run(
        "UPDATE store.cohorts SET time_axis = $axis WHERE cohort = $cohort",
        axis=axis,
        cohort=cohort,
    )
    return axis
