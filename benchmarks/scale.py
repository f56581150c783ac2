"""Ten times a national registry: loading, training and pages."""

from benchmarks.harness import fresh_home, ranvier, report
from benchmarks.loads import COHORT, PATIENTS, Loads
from benchmarks.pages import measure_first_visits
from tests.support.browser import serving

TIMES = 10


def main() -> None:
    with fresh_home() as folder:
        loads = Loads(folder, PATIENTS * TIMES)
        loads.first()
        report(
            "Train, with --quick",
            ranvier("train", "course", "--cohort", COHORT, "--quick"),
            "16 GiB",
        )
        loads.next_month()
        loads.single_rows()
        with serving() as address:
            measure_first_visits(address, COHORT)


if __name__ == "__main__":
    main()
