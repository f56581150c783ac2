"""What a registry's own rules add to a load, and what releases cost."""

from pathlib import Path

import tomlkit

from benchmarks.harness import fresh_home, ranvier, report
from benchmarks.loads import COHORT, PATIENTS, a_month_before, simulated_export
from warehouse.settings import settings_path

TESTS = ("sdmt", "eq5d", "lymphocytes", "igg", "jcv_index")
COURSES = ("RRMS", "SPMS")
REPEATS = 3


def twenty_rules() -> str:
    """Indicators, which are asked in every year, cost more than warnings. So all are indicators."""
    rules = {
        f"{test}_{course}_{kind}": {
            "title": f"{test} {course} {kind}",
            "among": {"course": [course], "age": {"low": 18}},
            "met": {f"{kind}.{test}": {"below": 1 if kind == "test" else 12}},
        }
        for test in TESTS
        for course in COURSES
        for kind in ("test", "months_since")
    }
    return tomlkit.dumps(rules)


def first_load_seconds(export: Path, rules: str) -> float:
    with fresh_home():
        settings_path("rules.toml").write_text(rules, "utf-8")
        return ranvier("load", export, "--cohort", COHORT).seconds


def next_month_seconds(export: Path) -> float:
    seconds = ranvier("load", export, "--cohort", COHORT).seconds
    ranvier("undo", "--cohort", COHORT)
    return seconds


def main() -> None:
    with fresh_home() as folder:
        export = simulated_export(folder, PATIENTS)
        earlier = a_month_before(export)
        ranvier("load", earlier, "--cohort", COHORT)
        before = next_month_seconds(export)
        for name in ("first", "second", "third"):
            report(f"The {name} release", ranvier("release", name, "--cohort", COHORT), "5 s")
        after = next_month_seconds(export)
        report("A month's load, without and with three releases", f"{before:.1f} s, {after:.1f} s")

        pairs = [
            [first_load_seconds(export, r) for r in ("", twenty_rules())] for _ in range(REPEATS)
        ]
        plain, ruled = map(min, zip(*pairs, strict=True))
        report("Twenty rules in a first load", f"{ruled:.1f} s against {plain:.1f} s", "2 s more")


if __name__ == "__main__":
    main()
