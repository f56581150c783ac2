"""Whether a cohort's stored times are dates, ages or study days."""

from warehouse.database import Database
from warehouse.tables import input_tables


def stored_axes(db: Database, cohort: str) -> set[str]:
    """Of "calendar", "age" and "study day": one, or none if it has no times."""
    days = " UNION ALL ".join(
        f"SELECT greatest({', '.join(table.date_names)}) AS day FROM {name} WHERE cohort = $cohort"
        for name, table in input_tables().items()
        if table.date_names
    )
    sql = f"SELECT DISTINCT time_axis(day) FROM ({days}) WHERE day IS NOT NULL"
    return set(db.frame(sql, cohort=cohort).to_series())
