"""Every feature but training, through each way that users reach it, at two sizes of registry.

It prints the two tables of docs/performance.md, and each time on stderr as it is measured.
"""

import argparse
import logging
import os
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks import page_jobs
from benchmarks.harness import ranvier
from benchmarks.loads import COHORT, PATIENTS, a_month_before, bare_import_seconds
from benchmarks.pages import START_UP_SECONDS, pages_of, visit
from dashboard.navigation import page_entries
from ranvier.home import Home
from tests.support.browser import serving
from tests.support.studies import train_only
from warehouse.read.snapshot import close_snapshot

SIZES = (200, PATIENTS)
WAYS = ("page", "command", "python")
LENDER_PATIENTS = 500
QUERY = "SELECT year(date), avg(edss) FROM visits GROUP BY 1"

Work = Callable[[], object]
Seconds = dict[tuple[str, int, str], float]
"""By the table's row, the number of patients, and the way or the visit."""


@dataclass(frozen=True)
class Feature:
    title: str
    command: Sequence[object] | None
    python: Work
    page: Work | None = None


def use_home(path: Path, copy_of: Path | None = None) -> None:
    close_snapshot()
    shutil.rmtree(path, ignore_errors=True)
    if copy_of:
        shutil.copytree(copy_of, path)
    os.environ["RANVIER_HOME"] = str(path)


def prepare(folder: Path, patients: int, seed: int) -> None:
    """Write two months of exports, a home trained on the first, and another registry's model."""
    if (folder / "lent.model").exists():
        Home(folder / "trained").status()  # Upgrades a home that earlier code made.
        return
    shutil.rmtree(folder, ignore_errors=True)
    use_home(folder / "trained")
    Home().write_simulation("course", folder / "export", patients=patients, seed=seed)
    # An update reads the folder of the latest load again, so the new month goes in its place.
    shutil.copytree(a_month_before(folder / "export"), folder / "inbox")
    Home().load(folder / "inbox", COHORT)
    shutil.copytree(folder / "export", folder / "inbox", dirs_exist_ok=True)
    train_only("course", COHORT, "history_booster", "edss_alone")
    use_home(folder / "lender")
    Home().simulate("course", "lender", patients=LENDER_PATIENTS, seed=seed + 1)
    train_only("course", "lender", "history_booster", "edss_alone")
    Home().export_model("course", "lender", folder / "lent.model")


def features(given: Path, out: Path) -> Iterator[Feature]:
    """The features in turn. Each finds the home as the one before left it."""
    use_home(out / "home")
    home, named = Home(), ("--cohort", COHORT)
    earlier, export, lent = given / "export_earlier", given / "export", given / "lent.model"
    yield Feature(
        "A first load",
        ("load", earlier, *named),
        partial(home.load, earlier, COHORT),
        partial(page_jobs.load, earlier),
    )
    use_home(home.path, given / "trained")
    yield Feature("Update: load, then score", ("update", *named), partial(home.update, COHORT))
    use_home(home.path, given / "trained")
    yield Feature(
        "A dry run of next month's load",
        ("load", export, *named, "--dry-run"),
        partial(home.load, export, COHORT, dry_run=True),
        partial(page_jobs.preview, export),
    )
    yield Feature(
        "Next month's load",
        ("load", export, *named),
        partial(home.load, export, COHORT),
        partial(page_jobs.load, export),
    )
    scoring = ("score", *named), partial(home.score, COHORT)
    yield Feature("Score that month", *scoring, page_jobs.score)
    yield Feature("Score, with nothing new", *scoring)
    yield Feature("Status", ("status",), home.status)
    yield Feature("A query in SQL", ("sql", QUERY), partial(home.sql, QUERY))
    yield Feature("The table of visits", None, partial(home.table, "visits", COHORT))
    yield Feature(
        "The annual report",
        ("report", *named, "--out", out / "report.html"),
        partial(home.report, COHORT, out / "report.html"),
        page_jobs.report,
    )
    yield Feature(
        "Compare two tiers of drugs",
        ("compare", "high", "moderate", *named),
        partial(home.compare, "high", "moderate", COHORT),
        partial(page_jobs.compare, "high", "moderate"),
    )
    yield Feature(
        "An extract",
        ("extract", *named, "--project", "study", "--out", out / "extract"),
        partial(home.extract, COHORT, out / "extract", project="study"),
        partial(page_jobs.extract, "study"),
    )
    yield Feature(
        "Export the model",
        ("export-model", "course", *named, "--out", out / "own.model"),
        partial(home.export_model, "course", COHORT, out / "own.model"),
        page_jobs.export_model,
    )
    backup = out / "backup.zip"
    yield Feature("Back up", ("backup", backup), partial(home.backup, backup))
    yield Feature("Undo a load", ("undo", *named), partial(home.undo, COHORT), page_jobs.undo)
    yield Feature(
        "Import and validate a model",
        ("import-model", lent, *named),
        partial(home.import_model, lent, COHORT),
        partial(page_jobs.import_model, lent),
    )
    yield Feature("Prune", ("prune", "--keep", 0), partial(home.prune, keep=0))
    yield Feature("Restore", ("restore", backup, "--yes"), partial(home.restore, backup))
    yield Feature(
        "Make a release",
        ("release", "first", *named),
        partial(home.release, "first", COHORT),
        partial(page_jobs.release, "first"),
    )
    use_home(home.path, given / "trained")
    patient = home.sql("SELECT min(patient_id) FROM visits").item()
    yield Feature(
        "Drop a patient",
        ("drop", COHORT, "--patient", patient, "--yes"),
        partial(home.drop, COHORT, patient=patient),
    )
    yield Feature(
        "Drop the cohort", ("drop", COHORT, "--yes"), partial(home.drop, COHORT), page_jobs.drop
    )


def timed(what: str, work: Work) -> float:
    close_snapshot()  # Otherwise a page could reuse the answers of the feature before.
    started, cpu_before = time.perf_counter(), sum(os.times()[:4])
    work()
    seconds, cpu = time.perf_counter() - started, sum(os.times()[:4]) - cpu_before
    print(f"{what}: {seconds:.2f} s, {cpu:.2f} s of CPU", file=sys.stderr, flush=True)
    return seconds


def time_features(given: Path, patients: int, way: str) -> Seconds:
    seconds = {}
    with tempfile.TemporaryDirectory() as out:
        for feature in features(given, Path(out)):
            command = feature.command and partial(ranvier, *feature.command)
            if work := {"page": feature.page, "command": command, "python": feature.python}[way]:
                seconds[feature.title, patients, way] = timed(
                    f"{feature.title}, {patients:,}, {way}", work
                )
    return seconds


def time_pages(given: Path, patients: int) -> Seconds:
    """The server's whole answer. A first visit may reuse answers that an earlier page asked for."""
    seconds = {}
    with tempfile.TemporaryDirectory() as out:
        use_home(Path(out) / "home", given / "trained")
        with serving() as address:
            time.sleep(START_UP_SECONDS)
            for entry, (path, query) in zip(page_entries(), pages_of(COHORT).items(), strict=True):
                for which in ("first visit", "revisit"):
                    seconds[entry.title, patients, which] = visit(address, path, query)[0]
    return seconds


def markdown(seconds: Seconds, corner: str, sizes: Sequence[int], ways: Sequence[str]) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def cell(taken: float | None) -> str:
        return "" if taken is None else f"{taken:.{2 if taken < 1 else 1 if taken < 10 else 0}f}"

    columns = [(size, way) for size in sizes for way in ways]
    headers = [f"{size:,}: {way.replace('python', 'Python')}" for size, way in columns]
    rows = [
        line([title, *(cell(seconds.get((title, *column))) for column in columns)])
        for title in dict.fromkeys(title for title, _, _ in seconds)
    ]
    return "\n".join([line([corner, *headers]), "|---" + "|---:" * len(columns) + "|", *rows])


def measure(folder: Path, seed: int, sizes: Sequence[int], ways: Sequence[str]) -> None:
    jobs: Seconds = {}
    visits: Seconds = {}
    given = {patients: folder / f"{patients}_{seed}" for patients in sizes}
    for patients in sizes:
        timed(f"Preparing {patients:,}", partial(prepare, given[patients], patients, seed))
    # Python comes first because it has every feature, which puts the rows in order. Its first
    # round only imports the libraries, as a server or a notebook has done by its second job.
    time_features(given[sizes[0]], sizes[0], "python")
    for patients in sizes:
        for way in sorted(ways, reverse=True):
            jobs |= time_features(given[patients], patients, way)
        if "page" in ways:
            visits |= time_pages(given[patients], patients)
    floor = min(bare_import_seconds(given[sizes[-1]] / "export") for _ in range(3))
    print(markdown(jobs, "Seconds, by patients", sizes, ways), end="\n\n")
    print(
        f"The seed was {seed}. DuckDB's bare import of the CSV files of {sizes[-1]:,} patients "
        f"took {floor:.1f} s.\n"
    )
    print(markdown(visits, "Seconds on the server", sizes, ("first visit", "revisit")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: new")
    parser.add_argument("--keep", type=Path, help="a folder for trained homes, reused by seed")
    parser.add_argument("--patients", type=int, nargs="+", default=SIZES)
    parser.add_argument("--ways", choices=WAYS, nargs="+", default=WAYS)
    chosen = parser.parse_args()
    logging.disable(logging.WARNING)  # AppTest warns at every page that it has no server.
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(chosen.keep or folder).resolve(), chosen.seed, chosen.patients, chosen.ways)


if __name__ == "__main__":
    main()
