"""How long a new user waits."""

import subprocess
import sys
import time

from benchmarks.harness import ROOT, fresh_home, median_seconds, report
from tests.support.browser import chromium, serving, settle


def seconds_to_dashboard() -> float:
    with chromium() as page:
        started = time.perf_counter()
        with serving(verb="demo") as address:
            page.goto(address)
            settle(page)
            return time.perf_counter() - started


def main() -> None:
    command = [sys.executable, "-m", "ranvier", "--help"]
    seconds = median_seconds(lambda: subprocess.run(command, cwd=ROOT, capture_output=True))
    report("ranvier --help", f"{seconds:.2f} s", "0.5 s")
    with fresh_home():
        report(
            "ranvier demo, until the Overview is drawn", f"{seconds_to_dashboard():.0f} s", "90 s"
        )
        report("The second time", f"{seconds_to_dashboard():.1f} s", "10 s")


if __name__ == "__main__":
    main()
