"""A load in words: what it would do, what it did, and what undoing it took back."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from etl.checking.problems import KEPT, MADE_MISSING, SET_ASIDE
from etl.loading.changes import ADDED, UPDATED, Absent, TableChanges
from etl.loading.load import Loaded
from etl.loading.plan import UNRECOGNISABLE, Plan, TablePlan, named_rows
from etl.loading.undo import Undone
from etl.reading.database_urls import PASSWORD_VARIABLE, has_password, parse_url
from warehouse.read.cohorts import studies_of
from warehouse.read.population import Population, Scope
from warehouse.read.quality.checks import suspect_rows
from warehouse.read.results.status import champion_of, next_step
from warehouse.wording import command_line, counted

EXAMPLES = 3
ACTIONS = {
    SET_ASIDE: ("row", "set aside"),
    MADE_MISSING: ("value", "loaded as missing"),
    KEPT: ("row", "loaded anyway"),
}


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
        [*stored, *_general_remarks(plan)], [*_problems(plan), *_suspect_rows(loaded)]
    )


def _suspect_rows(loaded: Loaded) -> Iterator[str]:
    """Describe the loaded rows that fail a data check. The checks need stored rows, so a dry run
    cannot list them."""
    if not loaded.load_ids:
        return
    found = suspect_rows(Population(loaded.plan.request.cohort), loaded.load_ids)
    for source, check, lines in found.rows():
        yield f"{source}: {check}. {_what_was_done(KEPT, lines)}"


def describe_plan(plan: Plan) -> Iterator[str]:
    yield "This is a dry run, so nothing is stored. The load would do the following."
    for table in plan.tables:
        yield f"{plan.request.cohort}, {counts_of(table, plan)}."
        yield from (f"  {line}" for line in (*_examples(table.changes), *remarks_on(table, plan)))
    yield from _general_remarks(plan)
    yield "How the columns were read:"
    for reading in plan.delivery.readings:
        layout, match = reading.layout, reading.match
        target = f"{layout.table.name}.{match.column.name}"
        yield f"  {layout.sheet}, '{match.header}' as {target}: {reading.in_words}"
    yield from _problems(plan)
    if question := plan.question:
        yield f"The load would stop with this question. {question}"


def describe_undo(undone: Undone) -> Iterator[str]:
    loads, last = undone.loads, undone.loads.row(-1, named=True)
    yield (
        f"Undid the load of {', '.join(loads['file'].unique(maintain_order=True))} into "
        f"{undone.cohort}, made by {last['loaded_by']} at {last['loaded_at']:%Y-%m-%d %H:%M} UTC."
    )
    totals = loads.group_by("table_name", maintain_order=True)
    for table, added, updated, removed in totals.agg(pl.sum("added", "updated", "removed")).rows():
        yield f"{table}: the load had added {added:,}, updated {updated:,} and removed {removed:,}."
    if undone.was_the_first:
        yield f"That was the only load, so the cohort {undone.cohort} is gone."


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
    """Remarks on a table that its counts do not show, such as patients who leave the cohort."""
    changes, name = table.changes, table.changes.table.name
    gone = set(changes.removed["patient_id"]).difference(changes.rows["patient_id"].unique())
    is_asked = plan.request.absent is Absent.ASK
    if staying := sorted(gone & plan.staying):
        stay = "would stay" if is_asked else "stays" if len(staying) == 1 else "stay"
        yield (
            f"{_these_are(staying)} no longer in {name}, but {stay} in the cohort while other "
            "tables have rows for them."
        )
    if leaving := sorted(gone - plan.staying):
        leave = "would leave" if is_asked else "leaves" if len(leaving) == 1 else "leave"
        yield f"{_these_are(leaving)} no longer in the export, and {leave} the cohort."
    if changes.lacking:
        yield (
            f"The files lack some columns of {name}, which keep their stored values: "
            f"{_first_few(changes.lacking, 10)}."
        )
    if changes.kept.height and not changes.is_whole_table:
        yield (
            f"Ranvier keeps {counted(changes.kept.height, 'stored row')} of {name} that the files "
            "lack, because none of these files is a complete list of patients."
        )


def cautions(plan: Plan) -> Iterator[str]:
    """Warnings about the load as a whole."""
    cohort = plan.request.cohort
    if plan.frozen:
        sheet = plan.delivery.batches[0].layouts[0].sheet
        yield (
            f"{sheet} does not give each patient an id of their own, so the cohort {cohort} is "
            "frozen: no other file can be added to it, and loading this file again changes nothing."
        )
    before, after = plan.updated_from, plan.sources
    if before and (not set(before.names) <= set(after.names) if after else plan.to_write):
        effect = f"will read only {', '.join(after.names)}" if after else "will fail"
        yield (
            f"An update repeats the latest load, so after this load the updates of {cohort} "
            f"{effect}. To go back to the earlier source, run: {before.load_command(cohort)}"
        )
    if plan.withdrawn_unrecognisable:
        yield UNRECOGNISABLE
    for other, ids in plan.withdrawn_elsewhere.items():
        again = command_line("drop", cohort, "--patient", ids[0])
        yield (
            f"This load has ids of patients who withdrew from the cohort {other}: "
            f"{_first_few(ids, 10)}. If they are the same people, erase each of them here too, for "
            f"example: {again}"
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
            "This load states no extract date, so Ranvier uses the latest date in the data, in "
            f"place of the earlier extract date of {plan.earlier_extract_date}."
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
        yield (
            f"The {' and '.join(stale)} predictions are now out of date. "
            f"Next: {score_command(cohort)}"
        )
    for study in studies_of(Population(cohort)):
        if study not in stale and (step := next_step(Scope(cohort, study=study))):
            yield f"Next: {step}"


def _first_few(items: list[str], most: int = EXAMPLES) -> str:
    """The first items as a phrase: "a", "a and b", or "a, b, c and 4 more"."""
    *first, last = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else items
    return f"{', '.join(first)} and {last}" if first else last


def _these_are(ids: list[str]) -> str:
    return f"{ids[0]} is" if len(ids) == 1 else f"{len(ids):,} patients ({_first_few(ids)}) are"


def _examples(changes: TableChanges) -> Iterator[str]:
    if added := named_rows(changes, changes.rows.filter(action=ADDED).head(EXAMPLES)):
        yield f"Added, for example: {', '.join(added)}"
    # One example for each column, so that many harmless changes do not hide a few grave ones.
    cells = changes.listed.filter(action=UPDATED).with_columns(rows=pl.len().over("column_name"))
    for cell in cells.unique("column_name", keep="first", maintain_order=True).to_dicts():
        row = ", ".join(filter(None, (cell["patient_id"], cell["row_key"])))
        yield (
            f"Updated: {cell['column_name']} in {counted(cell['rows'], 'row')}, such as ({row}) "
            f"from {cell['old_value'] or 'empty'} to {cell['new_value'] or 'empty'}"
        )
    if removed := named_rows(changes, changes.removed.head(EXAMPLES)):
        yield f"Not in the files, for example: {', '.join(removed)}"


def _general_remarks(plan: Plan) -> Iterator[str]:
    if remark := extract_date_remark(plan):
        yield remark
    yield from cautions(plan)
    locations = plan.request.sources.locations if plan.request.sources else ()
    if any(has_password(parse_url(each)) for each in locations if isinstance(each, str)):
        yield f"The password is not stored. To give it to an update, set {PASSWORD_VARIABLE}."
    if not plan.to_write:
        yield "Nothing changed."
    yield from ignored_columns(plan)


def _problems(plan: Plan) -> Iterator[str]:
    """Describe what was skipped, assumed or wrong. A line counts once, even if it fails in several
    tables."""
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
        yield f"{place}: {problem}{examples}. {_what_was_done(action, lines)}"


def _what_was_done(action: str, lines: list[int]) -> str:
    """A sentence that is true both before a load and after it.

    >>> _what_was_done(KEPT, [424, 541])
    '2 rows are loaded anyway (lines 424 and 541).'
    """
    noun, done = ACTIONS[action]
    verb, where = ("is", "line") if len(lines) == 1 else ("are", "lines")
    return (
        f"{counted(len(lines), noun)} {verb} {done} ({where} {_first_few(list(map(str, lines)))})."
    )
