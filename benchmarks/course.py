"""A registry of the paper's size: loading, training, the next month, its report and its pages."""

import re
from pathlib import Path

from benchmarks import drawing, pages
from benchmarks.harness import Cost, fresh_home, ranvier, report
from benchmarks.loads import COHORT, PATIENTS, Loads

SUBSAMPLE_STEP = re.compile(r"^\s*([\d.]+) Fitting models \(cv_subsample\)", re.MULTILINE)


def subsample_seconds(training: Cost) -> float:
    moments = [float(second) for second in SUBSAMPLE_STEP.findall(training.log)]
    return moments[-1] - moments[0] if moments else 0.0


def measure_national_registry(folder: Path) -> None:
    """Leaves the trained cohort in the current home."""
    loads = Loads(folder, PATIENTS)
    loads.first()
    training = ranvier("train", "course", "--cohort", COHORT)
    apart = subsample_seconds(training)
    report(
        "A full training, with SHAP for every visit, stored",
        f"{training.seconds / 60:.1f} min, {training.peak_gib:.1f} GiB",
        "2 min, 6 GiB",
    )
    report("Of which other candidates and ablations, on the subsample", f"{apart / 60:.1f} min")
    loads.next_month()
    loads.single_rows()
    annual = ranvier("report", "--cohort", COHORT, "--out", folder / "report.html")
    report("The annual report", annual, "10 s")
    pages.main(COHORT)
    drawing.main(COHORT)


def main() -> None:
    with fresh_home() as folder:
        measure_national_registry(folder)


if __name__ == "__main__":
    main()
