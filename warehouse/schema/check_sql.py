"""Builds the SQL that runs a table's declared checks."""

import re
from collections.abc import Mapping
from string import Formatter

from warehouse.database import literal
from warehouse.schema.inputs import Check, InputTable

ISO = "left({0}::VARCHAR, CASE {0}_precision WHEN 'year' THEN 4 WHEN 'month' THEN 7 ELSE 10 END)"
FORMATS = {
    "": "{0}::VARCHAR",
    "g": "printf('%g', {0}::DOUBLE)",
    "yes": "CASE WHEN {0} THEN 'yes' WHEN NOT {0} THEN 'no' END",
    "day": "strftime({0}, '%-d %b %Y')",
    "date": """CASE {0}_precision WHEN 'year' THEN strftime({0}, '%Y')
                                  WHEN 'month' THEN strftime({0}, '%b %Y')
                                  ELSE strftime({0}, '%-d %b %Y') END""",
    "key": ISO,
    "exact": "{0}",
}
# These would suit a dated cohort's keys too, but binding the macro in every check takes seconds.
UNDATED_FORMATS = FORMATS | {
    **dict.fromkeys(("day", "exact"), "day_text({0}, 'day')"),
    **dict.fromkeys(("date", "key"), "day_text({0}, {0}_precision)"),
}


def judged_rows(table: InputTable) -> str:
    """SQL that joins the table, as `this`, with the other tables that all of its checks may
    read."""
    return f"""{table.name} this LEFT JOIN patients patient USING (cohort, patient_id)
               LEFT JOIN extract_dates USING (cohort)"""


def comparison_join(table: InputTable, check: Check) -> str:
    """A join that keeps only the rows that the check's own query lists, if it has one."""
    if check.among is None:
        return ""
    same_row = " AND ".join(f"other.{name} = this.{name}" for name in table.key)
    return f"JOIN (\n{check.among.read_text('utf-8')}\n) other ON {same_row}"


def failure(check: Check) -> str:
    return f"({check.applies}) AND ({check.fails})"


def in_words(check: Check, formats: Mapping[str, str]) -> str:
    parts = []
    for text, column, style, _ in Formatter().parse(check.says):
        is_undated = formats is UNDATED_FORMATS and style in ("day", "date")
        parts.append(literal(re.sub(r"\b(on|of) $", "at ", text) if is_undated else text))
        if column:
            parts.append(formats[style or ""].format(column))
    return f"concat({', '.join(parts)})"


def questioned_values(check: Check, formats: Mapping[str, str]) -> str:
    """SQL for the values of the row and its patient that the check's `says` quotes, joined by
    bars."""
    own = [
        formats["exact"].format(column) if style in ("day", "date") else column
        for _, column, style, _ in Formatter().parse(check.says)
        if column and column.startswith(("this.", "patient."))
    ]
    return f"concat_ws(' | ', {', '.join(own)})"
