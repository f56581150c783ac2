"""A finished load, in words."""

from collections.abc import Iterator

from etl.batch import Delivery
from etl.load import LoadReport
from warehouse.generations import read
from warehouse.status import STUDY_STATUS, next_step

EXAMPLES = 3


def describe_load(delivery: Delivery, report: LoadReport, cohort: str) -> Iterator[str]:
    for table in report.tables:
        extra = {"removed": table.removed, "skipped as withdrawn": table.withdrawn}
        yield (
            f"{cohort}, {table.table}: {table.added:,} added, {table.updated:,} updated, "
            f"{table.unchanged:,} unchanged"
            + "".join(f", {count:,} {what}" for what, count in extra.items() if count)
            + "."
        )
    yield from (f"Skipped: {reason}" for reason in delivery.skipped)
    for layout in (layout for batch in delivery.batches for layout in batch.layouts):
        if "patient_id" not in layout.matches:
            yield f"{layout.sheet} has no patient ids, so its rows were numbered from 1."
    if not report.load_ids:
        yield "Nothing changed."
        return
    with read() as db:
        loads = db.rows("FROM loads WHERE load_id IN $ids ORDER BY load_id", ids=report.load_ids)
        problems = db.rows(
            """SELECT file, column_name, problem, action, count(*) AS rows,
                      list(line ORDER BY line)[:$examples] AS lines,
                      list(DISTINCT value ORDER BY value)
                          FILTER (column_name IS NOT NULL)[:$examples] AS examples
               FROM problems WHERE load_id IN $ids GROUP BY ALL ORDER BY file, lines""",
            ids=report.load_ids,
            examples=EXAMPLES,
        )
        statuses = [row for row in db.rows(STUDY_STATUS) if row["cohort"] == cohort]
    for file, ignored in {load["file"]: load["columns_ignored"] for load in loads}.items():
        if ignored:
            yield f"{file}: columns not stored: {', '.join(ignored)}."
    for found in problems:
        column = f", {found['column_name']}" if found["column_name"] else ""
        examples = f" ({', '.join(found['examples'])})" if found["examples"] else ""
        lines = ", ".join(map(str, found["lines"])) + (", …" if found["rows"] > EXAMPLES else "")
        yield (
            f"{found['file']}{column}: {found['problem']}{examples}. "
            f"{found['rows']:,} × {found['action']}, line {lines}."
        )
    for status in statuses:
        if step := next_step(status):
            stale = f"The {status['study']} predictions are now stale. " if status["stale"] else ""
            yield f"{stale}Next: {step}"
