"""Loading, training and pages for a registry of the paper's size."""

import re
from pathlib import Path

from benchmarks.harness import Cost, fresh_home, ranvier, report
from benchmarks.pages import measure_pages

PATIENTS, COHORT = 22_748, "registry"
SUBSAMPLE_STEP = re.compile(r"^\s*([\d.]+) Fitting models \(cv_subsample\)", re.MULTILINE)


def subsample_seconds(training: Cost) -> float:
    moments = [float(second) for second in SUBSAMPLE_STEP.findall(training.log)]
    return moments[-1] - moments[0] if moments else 0.0


def load_registry(folder: Path, patients: int, cohort: str) -> Cost:
    ranvier("simulate", "course", "--patients", patients, "--out", folder / cohort)
    return ranvier("load", folder / cohort, "--cohort", cohort)


def measure_national_registry(folder: Path) -> Cost:
    """Leaves the trained cohort in the current home, and returns what loading it cost."""
    loading = load_registry(folder, PATIENTS, COHORT)
    report(f"Load {PATIENTS:,} patients, with outcomes and records", loading, "20 s")
    training = ranvier("train", "course", "--cohort", COHORT)
    apart = subsample_seconds(training)
    report(
        "Champion, plain baselines and SHAP for every visit, stored",
        f"{(training.seconds - apart) / 60:.1f} min, {training.peak_gib:.1f} GiB",
        "15 min, 6 GiB",
    )
    report("Other candidates and ablations, on the subsample", f"{apart / 60:.1f} min")
    print(f"Pages at {PATIENTS:,} patients")
    measure_pages(COHORT, target=1)
    return loading


def main() -> None:
    with fresh_home() as folder:
        measure_national_registry(folder)


if __name__ == "__main__":
    main()
