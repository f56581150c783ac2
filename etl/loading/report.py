"""A finished load, in words."""

from collections.abc import Iterator
from dataclasses import dataclass

from etl.checking.batch import Delivery
from etl.loading.load import LoadReport
from warehouse.database import Database
from warehouse.read.cohorts import studies_of
from warehouse.read.population import Population, Scope
from warehouse.read.results.status import champion_of, next_step
from warehouse.store.generations import read

EXAMPLES = 3


@dataclass(frozen=True)
class Description:
    stored: list[str]
    problems: list[str]
    next_steps: list[str]


def describe_load(delivery: Delivery, report: LoadReport, cohort: str) -> Description:
    stored = list(_counts(report, cohort))
    for layout in (layout for batch in delivery.batches for layout in batch.layouts):
        if "patient_id" not in layout.matches:
            stored.append(f"{layout.sheet} has no patient ids, so its rows were numbered from 1.")
    skipped = [f"Skipped: {reason}" for reason in delivery.skipped] + delivery.notes
    if not report.load_ids:
        return Description([*stored, "Nothing changed."], skipped, [])
    with read() as db:
        return Description(
            [*stored, *_ignored_columns(db, report.load_ids)],
            [*skipped, *_problems(db, report.load_ids)],
            list(_next_steps(cohort)),
        )


def _counts(report: LoadReport, cohort: str) -> Iterator[str]:
    for table in report.tables:
        extra = {"removed": table.removed, "skipped as withdrawn": table.withdrawn}
        yield (
            f"{cohort}, {table.table}: {table.added:,} added, {table.updated:,} updated, "
            f"{table.unchanged:,} unchanged"
            + "".join(f", {count:,} {what}" for what, count in extra.items() if count)
            + "."
        )


def _ignored_columns(db: Database, load_ids: list[int]) -> Iterator[str]:
    loads = db.rows("FROM loads WHERE load_id IN $ids ORDER BY load_id", ids=load_ids)
    for file, ignored in {load["file"]: load["columns_ignored"] for load in loads}.items():
        if ignored:
            yield f"{file}: columns not stored: {', '.join(ignored)}."


def _problems(db: Database, load_ids: list[int]) -> Iterator[str]:
    """A flat sheet's line counts once, however many tables it fails in."""
    for found in db.rows(
        """SELECT concat_ws(', sheet ', file, sheet) AS source, column_name, problem, action,
                  count(DISTINCT line) AS rows,
                  list(DISTINCT line ORDER BY line)[:$examples] AS lines,
                  list(DISTINCT value ORDER BY value)
                      FILTER (column_name IS NOT NULL)[:$examples] AS examples
           FROM problems WHERE load_id IN $ids GROUP BY ALL ORDER BY source, lines""",
        ids=load_ids,
        examples=EXAMPLES,
    ):
        column = f", {found['column_name']}" if found["column_name"] else ""
        examples = f" ({'; '.join(found['examples'])})" if found["examples"] else ""
        lines = ", ".join(map(str, found["lines"])) + (", …" if found["rows"] > EXAMPLES else "")
        yield (
            f"{found['source']}{column}: {found['problem']}{examples}. "
            f"{found['rows']:,} × {found['action']}, line {lines}."
        )


def _next_steps(cohort: str) -> Iterator[str]:
    for study in studies_of(Population(cohort)):
        scope = Scope(cohort, study=study)
        if step := next_step(scope):
            stale = f"The {study} predictions are now stale. " if champion_of(scope) else ""
            yield f"{stale}Next: {step}"
