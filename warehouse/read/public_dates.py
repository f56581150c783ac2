"""Hides stand-in dates from analysts' queries.

In an undated cohort every public date is null, and its age or study day is in a column beside it,
`time_of_<column>`.
"""

import re

from warehouse.database import Database, quoted
from warehouse.store.cohorts import all_cohorts

PREFIX = "time_of_"


def hide_stand_in_days(db: Database, sql: str) -> None:
    """Puts a view in front of each table with dates that the query may name.

    A home with only dated cohorts is spared the further columns, unless the query asks for one.
    """
    if PREFIX not in sql.lower() and not any(c.is_undated for c in all_cohorts(db).values()):
        return
    tables = db.frame(
        """SELECT table_name, list(column_name ORDER BY column_index),
                  list(data_type ORDER BY column_index)
           FROM duckdb_columns()
           WHERE database_name = 'warehouse' AND schema_name = 'main' AND table_name IN $words
           GROUP BY ALL HAVING bool_or(data_type = 'DATE')""",
        words=["", *re.findall(r"\w+", sql.lower())],
    )
    for table, names, types in tables.rows():
        columns = (
            _with_its_time(n) if t == "DATE" else quoted(n)
            for n, t in zip(names, types, strict=True)
        )
        db.run(
            f"""CREATE TEMPORARY VIEW {quoted(table)} AS
                SELECT {", ".join(columns)} FROM warehouse.main.{quoted(table)}"""
        )


def _with_its_time(name: str) -> str:
    day = quoted(name)
    return f"""if(time_axis({day}) = 'calendar', {day}, NULL) AS {day},
               age_or_study_day({day}) AS {quoted(PREFIX + name)}"""
