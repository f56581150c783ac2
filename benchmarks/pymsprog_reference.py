"""Runs in pymsprog's own environment: reads a folder's visits and relapses, writes its events.

It prints the seconds that pymsprog took for each baseline, leaving out start-up and files.
"""

import json
import sys
import time
from pathlib import Path

SETTINGS = {
    "fixed": {"event": "firstCDW", "baseline": "fixed"},
    "roving": {"event": "multiple", "baseline": "roving"},
}


def find_events(folder: Path) -> dict[str, float]:
    import pandas as pd
    from pymsprog import MSprog

    visits, relapses = (pd.read_csv(folder / f"{name}.csv") for name in ("visits", "relapses"))
    seconds = {}
    for baseline, settings in SETTINGS.items():
        started = time.perf_counter()
        _, results = MSprog(
            *(visits, "patient_id", "edss", "date", "edss"),
            relapse=relapses,
            RAW_PIRA=True,
            include_dates=True,
            verbose=0,
            **settings,
        )[:2]
        seconds[baseline] = time.perf_counter() - started
        events = results[results["event_type"] == "CDW"]
        events[["patient_id", "date", "CDW_type"]].to_csv(folder / f"{baseline}.out", index=False)
    return seconds


if __name__ == "__main__":
    print(json.dumps(find_events(Path(sys.argv[1]))))
