"""Makes a release: a named, frozen copy of a cohort, which is then read as any other cohort is."""

import getpass
import re
import uuid
from functools import partial
from importlib.metadata import version

from warehouse.database import Database, now
from warehouse.errors import UserError
from warehouse.home import folder
from warehouse.rules.rules_file import all_rules
from warehouse.store.cohorts import RELEASE_SIGN, Cohort, all_cohorts, find_cohort
from warehouse.store.decisions import groups, query_events, real_cohorts, reviews
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.generations import publish
from warehouse.store.refresh import derived_tables
from warehouse.store.steps import Step, run_in_order
from warehouse.tables import input_tables
from warehouse.wording import command_line

NAME = re.compile(r"\w[\w .-]{0,39}(?<! )")
BOOKKEEPING = (
    *("store.loads", "store.load_problems", "store.problems", "store.raised_problems"),
    *("store.checks", "store.record_sets", "store.stated_recording"),
)
"""The tables that are copied beside the input and derived tables. Models, predictions and the rows
kept for undoing a load are not copied."""
DECISIONS = (groups.DURABLE, query_events.DURABLE, reviews.DURABLE)
"""The tables of the durable store that are copied. Reviews are among them because a verdict of
"data error" is a data query."""


def make_release(cohort: str, name: str, *, user: str | None = None) -> str:
    """Copy the cohort as it is now, and return the release's whole name."""
    release = f"{cohort}{RELEASE_SIGN}{name}"
    with publish() as db:
        source = find_cohort(db, cohort)
        _require_a_possible_release(db, source, name, release)
        all_rules()  # Refuses a file with a mistake, which the release would keep for good.
        db.run(
            """INSERT INTO store.cohorts SELECT * REPLACE (
                   $release AS cohort, $revision AS revision, true AS frozen, cohort AS release_of
               ) FROM store.cohorts WHERE cohort = $cohort""",
            release=release,
            revision=db.reserve_ids("revision"),
            cohort=cohort,
        )
        patients = db.value("SELECT count(*) FROM patients WHERE cohort = $cohort", cohort=cohort)
        db.insert_row(
            "store.releases",
            cohort=release,
            released_at=now(),
            released_by=user or getpass.getuser(),
            ranvier_version=version("ranvier"),
            patients_released=patients,
        )
        for file in (path for path in folder("settings").iterdir() if path.is_file()):
            content = file.read_bytes()
            db.insert_row("store.release_settings", cohort=release, name=file.name, content=content)
        _copy_rows(db, cohort, release)
        _copy_decisions(source, release)
    return release


def _require_a_possible_release(db: Database, source: Cohort, name: str, release: str) -> None:
    if source.frozen:
        raise UserError(f"'{source.name}' is frozen already, so it needs no release.")
    if not NAME.fullmatch(name):
        raise UserError(
            "Give the release a name such as 2026, of up to 40 letters, digits, spaces, points "
            "and hyphens."
        )
    drop = command_line("drop", release)
    if release.casefold() in map(str.casefold, all_cohorts(db)):
        raise UserError(
            f"There is already a release '{release}', and a release never changes. Choose another "
            f"name, or erase that release first: {drop}"
        )
    if DurableStore().holds(release):
        raise UserError(
            f"Groups, reviews or data queries are still kept for an earlier release '{release}'. "
            f"Choose another name, or erase them first: {drop}"
        )


def _copy_rows(db: Database, cohort: str, release: str) -> None:
    """Copies the cohort's rows to the release. Its loads are copied too, under new ids, so that the
    release is unaffected if a load is undone or the cohort is dropped."""
    loads = db.value(
        "SELECT list(load_id ORDER BY load_id) FROM store.loads WHERE cohort = $cohort",
        cohort=cohort,
    )
    before = db.reserve_ids("load", len(loads)) - 1

    def copy(table: str) -> None:
        with db.cursor() as own:
            columns = own.columns(table)
            ids = [name for name in ("load_id", "last_load_id") if name in columns]
            new = [f"$before + list_position($loads, {name}) AS {name}" for name in ids]
            theirs = "load_id IN $loads"
            if "cohort" in columns:
                new, theirs = [*new, "$release AS cohort"], "cohort = $cohort"
            own.run(
                f"INSERT INTO {table} SELECT * REPLACE ({', '.join(new)}) FROM {table} "
                f"WHERE {theirs}",
                cohort=cohort,
                release=release,
                loads=loads,
                before=before,
            )

    tables = (*input_tables(), *derived_tables(), *BOOKKEEPING)
    run_in_order({table: Step((), partial(copy, table)) for table in tables})


def _copy_decisions(source: Cohort, release: str) -> None:
    durable, suffix = DurableStore(), uuid.uuid4().hex
    decided = [(table, durable.frame(table).filter(cohort=source.name)) for table in DECISIONS]
    with durable.writing() as store:
        for table, rows in decided:
            for row in rows.to_dicts():
                own_key = {table.key[0]: f"{row[table.key[0]]}{RELEASE_SIGN}{suffix}"}
                store.append(table, row | own_key | {"cohort": release})
            if rows.height and not source.simulated:
                real_cohorts.note(store, release)
