"""A registry of the paper's size: loading, training, the next month, its report and its pages."""

import re
import subprocess
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from benchmarks import drawing, pages
from benchmarks.harness import ROOT, Cost, fresh_home, ranvier, report

PATIENTS, COHORT = 22_748, "registry"
RELEASE = "56d1b08"
SUBSAMPLE_STEP = re.compile(r"^\s*([\d.]+) Fitting models \(cv_subsample\)", re.MULTILINE)


def subsample_seconds(training: Cost) -> float:
    moments = [float(second) for second in SUBSAMPLE_STEP.findall(training.log)]
    return moments[-1] - moments[0] if moments else 0.0


def simulated_export(folder: Path, patients: int) -> Path:
    ranvier("simulate", "course", "--patients", patients, "--out", folder / f"export_{patients}")
    return folder / f"export_{patients}"


def a_month_before(export: Path) -> Path:
    """The export without the rows of its last 31 days."""
    earlier = export.with_name(f"{export.name}_earlier")
    earlier.mkdir()
    tables = {file.name: pl.read_csv(file, infer_schema=False) for file in export.glob("*.csv")}
    until = date.fromisoformat(tables["visits.csv"]["date"].max()) - timedelta(31)
    for name, rows in tables.items():
        is_later = (pl.col(day) > str(until) for day in ("date", "start_date") if day in rows)
        rows.remove(pl.any_horizontal(False, *is_later)).write_csv(earlier / name)
    return earlier


def beside_the_release() -> None:
    """Both load the same files, each into an empty home."""
    with fresh_home() as folder:
        subprocess.run(
            ["git", "clone", "--quiet", "--no-checkout", ROOT, folder / "old"], check=True
        )
        subprocess.run(["git", "-C", folder / "old", "checkout", "--quiet", RELEASE], check=True)
        export = simulated_export(folder, PATIENTS)

        def first_load(source: Path) -> float:
            with fresh_home():
                return ranvier("load", export, "--cohort", COHORT, source=source).seconds

        turns = [(first_load(folder / "old"), first_load(ROOT)) for _ in range(2)]
    old, new = map(min, zip(*turns, strict=True))
    report(
        "A first load, beside 0.1.0", f"{new:.1f} s and {old:.1f} s, {new / old:.2f} times", "1.3"
    )


def measure_national_registry(folder: Path) -> Cost:
    """Leaves the trained cohort in the current home, and returns what its first load cost."""
    export = simulated_export(folder, PATIENTS)
    loading = ranvier("load", a_month_before(export), "--cohort", COHORT)
    report(f"Load {PATIENTS:,} patients, with outcomes and records", loading)
    training = ranvier("train", "course", "--cohort", COHORT)
    apart = subsample_seconds(training)
    report(
        "Champion, plain baselines and SHAP for every visit, stored",
        f"{(training.seconds - apart) / 60:.1f} min, {training.peak_gib:.1f} GiB",
        "15 min, 6 GiB",
    )
    report("Other candidates and ablations, on the subsample", f"{apart / 60:.1f} min")
    month = ranvier("load", export, "--cohort", COHORT), ranvier("score", "--cohort", COHORT)
    if not re.search(r"scored [1-9]", month[1].log):
        raise RuntimeError(f"The next month had nothing to score:\n{month[1].log}")
    ratio = sum(cost.seconds for cost in month) / loading.seconds
    report(
        "The next month, loaded and scored",
        f"{month[0]}, then {month[1]}; {ratio:.2f} times",
        "1.5",
    )
    annual = ranvier("report", "--cohort", COHORT, "--out", folder / "report.html")
    report("The annual report", annual, "10 s")
    pages.main(COHORT)
    drawing.main(COHORT)
    return loading


def main() -> None:
    beside_the_release()
    with fresh_home() as folder:
        measure_national_registry(folder)


if __name__ == "__main__":
    main()
