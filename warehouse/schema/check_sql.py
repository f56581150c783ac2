"""The SQL that a table's declared checks stand for."""

from string import Formatter

from warehouse.database import literal
from warehouse.schema.inputs import Check, InputTable

FORMATS = {
    "": "{0}::VARCHAR",
    "g": "printf('%g', {0}::DOUBLE)",
    "yes": "CASE WHEN {0} THEN 'yes' WHEN NOT {0} THEN 'no' END",
    "day": "day_in_words({0}, 'day')",
    "date": "day_in_words({0}, {0}_precision)",
}


def judged_rows(table: InputTable) -> str:
    """The tables that every check of this table may read."""
    return f"""{table.name} this LEFT JOIN patients patient USING (cohort, patient_id)
               LEFT JOIN extract_dates USING (cohort)"""


def suspects(table: InputTable, check: Check) -> str:
    """A join that keeps only the rows that the check's own query lists, if it has one."""
    if check.among is None:
        return ""
    same_row = " AND ".join(f"other.{name} = this.{name}" for name in table.key)
    return f"JOIN (\n{check.among.read_text('utf-8')}\n) other ON {same_row}"


def failure(check: Check) -> str:
    return f"({check.applies}) AND ({check.fails})"


def in_words(check: Check) -> str:
    parts = []
    for text, column, style, _ in Formatter().parse(check.says):
        parts.append(literal(text))
        if column:
            parts.append(FORMATS[style or ""].format(column))
    return f"concat({', '.join(parts)})"


def questioned_values(check: Check) -> str:
    """The values of the row and its patient that `says` quotes, without the wording around them."""
    own = [
        f"day_text({column}, 'day')" if style in ("day", "date") else column
        for _, column, style, _ in Formatter().parse(check.says)
        if column and column.startswith(("this.", "patient."))
    ]
    return f"concat_ws(' | ', {', '.join(own)})"
