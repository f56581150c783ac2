"""A load in words: what it would do, what it did, and what undoing it took back."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from etl.checking.problems import KEPT
from etl.loading.changes import ADDED, UPDATED, Absent, TableChanges
from etl.loading.load import Loaded
from etl.loading.plan import UNRECOGNISABLE, Plan, TablePlan, named_rows
from etl.loading.undo import Undone
from warehouse.read.cohorts import studies_of
from warehouse.read.population import Population, Scope
from warehouse.read.quality.checks import suspect_rows
from warehouse.read.results.status import champion_of, next_step
from warehouse.wording import command_line

EXAMPLES = 3


@dataclass(frozen=True)
class Description:
    stored: list[str]
    problems: list[str]


def describe_load(loaded: Loaded) -> Description:
    plan = loaded.plan
    stored = []
    for table in plan.tables:
        stored += [f"{plan.request.cohort}, {counts_of(table, plan)}.", *remarks_on(table, plan)]
    return Description(
        [*stored, *_about_the_whole(plan)], [*_problems(plan), *_suspect_rows(loaded)]
    )


def _suspect_rows(loaded: Loaded) -> Iterator[str]:
    """Known only once the rows stand beside the cohort's others, so a dry run has none."""
    if not loaded.load_ids:
        return
    found = suspect_rows(Population(loaded.plan.request.cohort), loaded.load_ids)
    for source, check, lines in found.rows():
        yield f"{source}: {check}. {len(lines):,} × {KEPT}, line {_some(list(map(str, lines)))}."


def describe_plan(plan: Plan) -> Iterator[str]:
    yield "A dry run: nothing is stored. This is what the load would do."
    for table in plan.tables:
        yield f"{plan.request.cohort}, {counts_of(table, plan)}."
        yield from (f"  {line}" for line in (*_examples(table.changes), *remarks_on(table, plan)))
    yield from _about_the_whole(plan)
    yield "How the columns were read:"
    for reading in plan.delivery.readings:
        layout, match = reading.layout, reading.match
        target = f"{layout.table.name}.{match.column.name}"
        yield f"  {layout.sheet}, '{match.header}' as {target}: {reading.in_words}"
    yield from _problems(plan)
    if question := plan.question:
        yield f"As it is, the load would stop. {question}"


def describe_undo(undone: Undone) -> Iterator[str]:
    loads, last = undone.loads, undone.loads.row(-1, named=True)
    yield (
        f"Took back the load of {', '.join(loads['file'].unique(maintain_order=True))} into "
        f"{undone.cohort}, made by {last['loaded_by']} at {last['loaded_at']:%Y-%m-%d %H:%M} UTC."
    )
    totals = loads.group_by("table_name", maintain_order=True)
    for table, added, updated, removed in totals.agg(pl.sum("added", "updated", "removed")).rows():
        yield f"{table}: it had added {added:,}, updated {updated:,} and removed {removed:,}."
    if undone.was_the_first:
        yield f"It was the first load, so the cohort {undone.cohort} is gone."


def counts_of(table: TablePlan, plan: Plan) -> str:
    counts = table.changes.counts()
    is_asked = plan.request.absent is Absent.ASK
    extra = {
        "not in the files, to be removed or kept" if is_asked else "removed": counts.removed,
        "skipped as withdrawn": table.withdrawn_rows,
    }
    return (
        f"{table.changes.table.name}: {counts.added:,} added, {counts.updated:,} updated, "
        f"{counts.unchanged:,} unchanged"
        + "".join(f", {count:,} {what}" for what, count in extra.items() if count)
    )


def remarks_on(table: TablePlan, plan: Plan) -> Iterator[str]:
    """What the counts alone would hide."""
    changes, name = table.changes, table.changes.table.name
    gone = set(changes.removed["patient_id"]).difference(changes.rows["patient_id"].unique())
    would = "would " if plan.request.absent is Absent.ASK else ""
    if staying := gone & plan.staying:
        yield (
            f"Patients who are no longer in {name} {would}stay in the cohort if other tables have "
            f"them. That is {len(staying):,}: {_some(sorted(staying))}."
        )
    if leaving := gone - plan.staying:
        yield (
            f"Patients who are no longer in the export {would}leave the cohort. "
            f"That is {len(leaving):,}: {_some(sorted(leaving))}."
        )
    if changes.lacking:
        yield (
            f"Columns of {name} that the files lack keep their stored values: "
            f"{_some(changes.lacking, 10)}."
        )
    if changes.kept.height and not changes.is_whole_table:
        yield (
            f"{changes.kept.height:,} stored row(s) of {name} are not in the files, and are kept: "
            "a sheet of other rows, which lacks those columns, is not the list of patients."
        )


def cautions(plan: Plan) -> Iterator[str]:
    """What a person should know about the load as a whole."""
    cohort = plan.request.cohort
    if plan.frozen:
        sheet = plan.delivery.batches[0].layouts[0].sheet
        yield (
            f"{sheet} does not give each patient an id of their own, so the cohort {cohort} is "
            "frozen: it takes no other files, and loading this file again changes nothing."
        )
    if plan.loses_the_withdrawn:
        yield UNRECOGNISABLE
    for other, ids in plan.withdrawn_elsewhere.items():
        again = command_line("drop", cohort, "--patient", ids[0])
        yield (
            f"These ids withdrew from the cohort {other}, and are in this load: {_some(ids, 10)}. "
            f"If they are the same people, erase each here too, as with: {again}"
        )
    if plan.lacking_details and plan.to_write:
        yield (
            f"No column is matched to {' or '.join(plan.lacking_details)}, which Table 1, the "
            "filters and the models need."
        )


def extract_date_remark(plan: Plan) -> str | None:
    if plan.request.as_of:
        return f"The extract date is {plan.request.as_of}."
    if plan.earlier_extract_date and plan.to_write:
        return (
            f"This load states no extract date, so the earlier one, {plan.earlier_extract_date}, "
            "gives way to the latest date in the data."
        )
    return None


def ignored_columns(plan: Plan) -> Iterator[str]:
    layouts = (layout for table in plan.to_write for layout in table.changes.batch.layouts)
    for sheet in dict.fromkeys(layout.sheet for layout in layouts):
        if ignored := plan.delivery.ignored_headers(sheet):
            yield f"{sheet}: columns not stored: {', '.join(ignored)}."


def stale_studies(cohort: str) -> list[str]:
    champions = (champion_of(Scope(cohort, study=s)) for s in studies_of(Population(cohort)))
    return [champion.scope.study for champion in champions if champion and champion.needs_scoring]


def score_command(cohort: str) -> str:
    return command_line("score", "--cohort", cohort)


def next_steps(cohort: str) -> Iterator[str]:
    if stale := stale_studies(cohort):
        yield f"The {' and '.join(stale)} predictions are now stale. Next: {score_command(cohort)}"
    for study in studies_of(Population(cohort)):
        if study not in stale and (step := next_step(Scope(cohort, study=study))):
            yield f"Next: {step}"


def _some(items: list[str], most: int = EXAMPLES) -> str:
    return ", ".join(items[:most]) + (", …" if len(items) > most else "")


def _examples(changes: TableChanges) -> Iterator[str]:
    if added := named_rows(changes, changes.rows.filter(action=ADDED).head(EXAMPLES + 1)):
        yield f"Added: {_some(added)}"
    # One of each column, so that many harmless changes do not hide a few grave ones.
    cells = changes.listed.filter(action=UPDATED).with_columns(rows=pl.len().over("column_name"))
    for cell in cells.unique("column_name", keep="first", maintain_order=True).to_dicts():
        row = ", ".join(filter(None, (cell["patient_id"], cell["row_key"])))
        yield (
            f"Updated: {cell['column_name']} in {cell['rows']:,} row(s), such as ({row}) from "
            f"{cell['old_value'] or 'empty'} to {cell['new_value'] or 'empty'}"
        )
    if removed := named_rows(changes, changes.removed.head(EXAMPLES + 1)):
        yield f"Not in the files: {_some(removed)}"


def _about_the_whole(plan: Plan) -> Iterator[str]:
    if remark := extract_date_remark(plan):
        yield remark
    yield from cautions(plan)
    if not plan.to_write:
        yield "Nothing changed."
    yield from ignored_columns(plan)


def _problems(plan: Plan) -> Iterator[str]:
    """A flat sheet's line counts once, however many tables it fails in."""
    yield from (f"Skipped: {reason}" for reason in plan.delivery.skipped)
    yield from plan.delivery.notes
    batches = [table.changes.batch for table in plan.to_write]
    if not batches:
        return
    found = pl.concat(batch.problems_by_sheet() for batch in batches)
    grouped = found.group_by("sheet", "column_name", "problem", "action").agg(
        lines=pl.col("line").unique().sort(),
        values=pl.col("value").filter(pl.col("column_name").is_not_null()).drop_nulls().unique(),
    )
    for sheet, column, problem, action, lines, values in grouped.sort("sheet", "lines").rows():
        place = f"{sheet}, {column}" if column else sheet
        examples = f" ({'; '.join(sorted(values)[:EXAMPLES])})" if values else ""
        yield (
            f"{place}: {problem}{examples}. "
            f"{len(lines):,} × {action}, line {_some(list(map(str, lines)))}."
        )
