"""Ten times a national registry: loading, training and pages."""

from benchmarks.course import COHORT, PATIENTS, simulated_export
from benchmarks.harness import fresh_home, ranvier, report
from benchmarks.pages import measure_first_visits
from tests.support.browser import serving

TIMES = 10


def main() -> None:
    with fresh_home() as folder:
        loading = ranvier("load", simulated_export(folder, PATIENTS * TIMES), "--cohort", COHORT)
        report(f"Load {PATIENTS * TIMES:,} patients, with outcomes and records", loading, "4 GiB")
        report(
            "Train, with --quick",
            ranvier("train", "course", "--cohort", COHORT, "--quick"),
            "16 GiB",
        )
        with serving() as address:
            measure_first_visits(address, COHORT)


if __name__ == "__main__":
    main()
