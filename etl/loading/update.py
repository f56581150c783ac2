"""Repeats a cohort's latest load unattended, and stops at anything that needs a person."""

import glob
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from etl.checking.delivery import deliver
from etl.checking.sources import Sources, read_sources
from etl.loading.changes import Absent
from etl.loading.load import Loaded, load
from etl.loading.memory import memory_of
from etl.loading.plan import LoadRequest
from etl.loading.stored_sources import StoredSources, digests_of, stored_sources
from etl.mapping.map_files import parse_map
from etl.mapping.suggest import GIVEN, Suggestion
from etl.reading.sheets import Sheet
from warehouse.database import now
from warehouse.errors import InputError, UserError
from warehouse.store.cohorts import all_cohorts, find_cohort
from warehouse.store.decisions.withdrawals import Withdrawn, in_warehouse
from warehouse.store.erasing.identity import masked, word_runs
from warehouse.store.generations import publish, read
from warehouse.wording import command_line

NOT_REPEATABLE = "The latest load cannot be repeated, so nothing was loaded."
UNREADABLE = "The source could not be read, so nothing was loaded."
NEEDS_A_PERSON = "The new data needs a person's attention, so nothing was loaded."
NOT_SCORED = "The data is up to date, but the predictions are not."
NO_SOURCE = (
    "The latest load has no source to read again. It was an upload, a simulation, a merge of only "
    "some rows, or made by an earlier version of Ranvier. Updates work once the whole export has "
    "been loaded from the command line."
)
WORDS_IN_AN_ID = 5
"""The longest run of words in an error that is compared with the ids of withdrawn patients."""


@dataclass(frozen=True)
class RepeatedLoad:
    loaded: Loaded
    tables_left_out: list[str]
    """The cohort's tables that came from earlier loads, and were not read again."""


def repeat_latest_load(cohort: str) -> RepeatedLoad:
    with read() as db:
        if find_cohort(db, cohort).frozen:
            raise UserError(f"The cohort '{cohort}' is frozen, so it cannot be updated.")
        stored = stored_sources(db, cohort)
        last = db.value("SELECT max(load_id) FROM store.sources WHERE cohort = $c", c=cohort)
        earlier = stored_sources(db, cohort, last)
        tables = db.frame("SELECT table_name FROM store.loads WHERE cohort = $c", c=cohort)
    if earlier is None:  # Updates were never set up, so no failure is stored for the Overview.
        command = command_line("load", "PATH", "--cohort", cohort, "--replace")
        raise UserError(f"{NO_SOURCE} Run: {command}")
    with recording_failure(cohort, NOT_REPEATABLE, earlier.load_command(cohort)):
        if stored is None:
            raise UserError(NO_SOURCE)
    with recording_failure(cohort, UNREADABLE):
        memory = memory_of(cohort)
        sources = Sources.of(stored.locations, stored.schema, map(glob.escape, stored.tables))
        sheets, unread = read_sources(sources, None, None, memory)
    with recording_failure(cohort, NEEDS_A_PERSON, stored.load_command(cohort)):
        delivery = deliver(_with_stored_maps(sheets, stored), memory, unread)
        request = LoadRequest(
            cohort, Absent.REMOVE, site=stored.site, sources=sources, repeats=stored
        )
        loaded = load(delivery, request)
    read_again = {batch.table.name for batch in delivery.all_batches}
    return RepeatedLoad(loaded, sorted(set(tables["table_name"]) - read_again))


@contextmanager
def recording_failure(cohort: str, summary: str, command: str | None = None) -> Iterator[None]:
    """Store the reason for any error, to show on the Overview. The summary must name no patient."""
    try:
        yield
    except (UserError, OSError) as error:
        _record(cohort, summary, str(error), command)
        by_hand = f"\nTo load by hand: {command}" if command else ""
        raise UserError(f"{summary} {error}{by_hand}") from error
    except Exception as error:
        _record(cohort, summary, f"Something went wrong in Ranvier ({type(error).__name__}).")
        raise


def clear_failure(cohort: str) -> None:
    of_cohort = "FROM store.failed_updates WHERE cohort = $cohort"
    with read() as db:
        has_failed = db.value(of_cohort, cohort=cohort)
    if has_failed:
        with publish() as draft:
            draft.run(f"DELETE {of_cohort}", cohort=cohort)


def _record(cohort: str, summary: str, details: str, command: str | None = None) -> None:
    # If the reason cannot be stored, as on a full disk, the caller must still get the first error.
    with suppress(UserError, OSError), publish() as db:
        db.run("DELETE FROM store.failed_updates WHERE cohort = $cohort", cohort=cohort)
        if cohort in all_cohorts(db):
            # The source may still hold a patient who withdrew, and the message may quote them.
            withdrawn = Withdrawn(in_warehouse(db), cohort)
            theirs = set(filter(withdrawn.resembling, word_runs(details, WORDS_IN_AN_ID)))
            row = {"summary": summary, "details": masked(details, theirs), "failed_at": now()}
            db.insert_row("store.failed_updates", cohort=cohort, command=command, **row)


def _with_stored_maps(sheets: Sequence[Sheet], stored: StoredSources) -> list[Suggestion]:
    """Pair each sheet with the map that the latest load used for it.

    No map is suggested afresh, so a renamed column stops the update and is not silently dropped.
    """
    by_name = {each.name_without_date: each for each in stored.sheets}
    by_name |= {each.name: each for each in stored.sheets}
    maps = {each: parse_map(each.column_map) for each in stored.sheets}
    expected = Counter(each.name_without_date for each in stored.sheets if maps[each].blocks)
    suggestions = []
    for sheet in sheets:
        name, undated = digests_of(sheet)
        if (earlier := by_name.get(name) or by_name.get(undated)) is None:
            raise InputError("It was not part of the latest load.", file=str(sheet))
        own = maps[earlier]
        expected[undated] -= bool(own.blocks)
        if expected[undated] < 0:  # Yesterday's export would keep the rows that were deleted since.
            raise InputError(
                "The latest load had fewer files with a name like this.",
                "Delete the older export.",
                file=str(sheet),
            )
        suggestions.append(Suggestion(sheet, own, GIVEN, is_skipped=not own.blocks))
    if lacking := {block.table for name in +expected for block in maps[by_name[name]].blocks}:
        raise InputError(
            f"A file or sheet that the latest load read into {', '.join(sorted(lacking))} is now "
            "missing or empty."
        )
    return suggestions
