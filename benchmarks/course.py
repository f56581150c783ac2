"""Loading and training on a registry of the paper's size, and the queries over its predictions."""

import re
from functools import partial

from benchmarks.harness import Cost, fresh_home, median_seconds, ranvier, report
from warehouse.generations import read

SUBSAMPLE_STEP = re.compile(r"^\s*([\d.]+) Fitting models \(cv_subsample\)", re.MULTILINE)


def subsample_seconds(training: Cost) -> float:
    moments = [float(second) for second in SUBSAMPLE_STEP.findall(training.log)]
    return moments[-1] - moments[0] if moments else 0.0


def main(patients: int = 22_748, *options: str) -> None:
    with fresh_home() as folder:
        ranvier("simulate", "course", "--patients", patients, "--out", folder / "files")
        loading = ranvier("load", folder / "files", "--cohort", "registry")
        report(f"Load {patients:,} patients, with outcomes and records", loading, "20 s")

        training = ranvier("train", "course", "--cohort", "registry", *options)
        apart = subsample_seconds(training)
        report(
            "Champion, plain baselines and SHAP for every visit, stored",
            f"{(training.seconds - apart) / 60:.1f} min, {training.peak_gib:.1f} GiB",
            "15 min, 6 GiB",
        )
        report("Other candidates and ablations, on the subsample", f"{apart / 60:.1f} min")
        stored = sum(path.stat().st_size for path in (folder / "home" / "models").iterdir())
        report("Stored forests", f"{stored / 1024**2:.0f} MiB")

        with read() as db:
            for macro in ("course_watchlist", "course_transitions", "course_reversals"):
                seconds = median_seconds(partial(db.frame, f"FROM {macro}('registry', 0.92)"))
                report(macro, f"{seconds:.2f} s")


if __name__ == "__main__":
    main()
