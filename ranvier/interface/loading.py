"""Methods that bring data in."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from ranvier.interface.base import Folder, Result, in_home
from warehouse.errors import UserError
from warehouse.progress import named_step

if TYPE_CHECKING:
    import polars as pl

    from etl.checking.delivery import Delivery
    from etl.loading.plan import LoadRequest, Plan


@dataclass(frozen=True)
class LoadResult(Result):
    cohort: str
    stored: bool
    """Whether anything was stored. It is False after a dry run, or if the files changed nothing."""
    counts: pl.DataFrame
    """The number of rows `added`, `updated`, `unchanged` and `removed` in each `table`."""


class Loading(Folder):
    @in_home("Loading")
    def load(
        self,
        sources: str | Path | Sequence[str | Path],
        cohort: str,
        *,
        schema: str | None = None,
        source_tables: Sequence[str] = (),
        table: str | None = None,
        map: str | Path | None = None,
        replace: bool = False,
        merge: bool = False,
        site: str | None = None,
        allow_removals: bool = False,
        write_map: str | Path | None = None,
        dry_run: bool = False,
        as_of: date | None = None,
        not_withdrawn: Collection[str] = (),
    ) -> LoadResult:
        """Load files, folders or database URLs into a cohort, all or nothing."""
        from etl.checking.delivery import deliver, suggest_for_sources
        from etl.checking.sources import Sources
        from etl.loading.changes import Absent
        from etl.loading.memory import memory_of
        from etl.loading.plan import LoadRequest, preview
        from etl.loading.report import describe_plan
        from etl.loading.written_map import write_whole_map
        from etl.mapping.map_files import read_map

        if replace and merge:
            raise UserError("Choose either --replace or --merge.")
        if (site or allow_removals) and not replace:
            raise UserError(
                "--site and --allow-removals say what --replace may remove. Add --replace."
            )
        origin = Sources.of(sources, schema, source_tables)
        memory = memory_of(cohort)
        given = read_map(Path(map)) if map else None
        suggestions, unread = suggest_for_sources(origin, table, given, memory)
        if write_map:
            written = write_whole_map(Path(write_map), suggestions, memory)
            return LoadResult(cohort, False, counts_of(None), messages=written)
        delivery = deliver(suggestions, memory, unread)
        absent = Absent.REMOVE if replace else Absent.KEEP if merge else Absent.ASK
        request = LoadRequest(cohort, absent, as_of, not_withdrawn, site, allow_removals, origin)
        if not dry_run:
            return store(delivery, request)
        plan = preview(delivery, request)
        return LoadResult(cohort, False, counts_of(plan), messages=[*describe_plan(plan)])

    @in_home("Simulating patients")
    def simulate(
        self, study: str, cohort: str, *, patients: int | None = None, seed: int = 0
    ) -> LoadResult:
        """Simulate patients for a study, and load them in place of the cohort's rows."""
        from etl.loading.changes import Absent
        from etl.loading.plan import LoadRequest
        from etl.loading.simulate import simulated_delivery

        request = LoadRequest(cohort, Absent.REMOVE, allow_removals=True)
        return store(simulated_delivery(study, patients, seed), request)

    @named_step("Simulating patients")
    def write_simulation(
        self, study: str, out: str | Path, *, patients: int | None = None, seed: int = 0
    ) -> list[Path]:
        """Write the files of simulated patients to a folder, and load nothing."""
        from etl.simulators import write_simulation

        return list(write_simulation(study, Path(out), patients, seed))

    @in_home("Undoing the load")
    def undo(self, cohort: str) -> Result:
        """Undo a cohort's latest load."""
        from etl.loading.report import describe_undo, next_steps
        from etl.loading.undo import undo

        return Result(messages=[*describe_undo(undo(cohort)), *next_steps(cohort)])


def store(delivery: Delivery, request: LoadRequest) -> LoadResult:
    from etl.loading.load import load
    from etl.loading.report import describe_load, next_steps

    loaded = load(delivery, request)
    done = describe_load(loaded)
    steps = next_steps(request.cohort) if loaded.load_ids else ()
    messages = [*done.stored, *done.problems, *steps]
    return LoadResult(
        request.cohort, bool(loaded.load_ids), counts_of(loaded.plan), messages=messages
    )


def counts_of(plan: Plan | None) -> pl.DataFrame:
    import polars as pl

    changes = [table.changes for table in plan.tables] if plan else []
    numbers = dict.fromkeys(("added", "updated", "unchanged", "removed"), pl.Int64)
    rows = [{"table": each.table.name, **asdict(each.counts())} for each in changes]
    return pl.DataFrame(rows, {"table": pl.String, **numbers})
