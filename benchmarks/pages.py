"""How long the server takes to answer each page of a trained cohort, for one person and for ten.

`python -m benchmarks.pages COHORT` measures a cohort of the current home.
"""

import random
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from urllib.parse import urlencode

import numpy as np
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from benchmarks.harness import report
from dashboard.navigation import page_entries
from tests.support.browser import key_cookie, serving
from warehouse.store.generations import read

START_UP_SECONDS = 8
PEOPLE, VISITS_EACH = 10, 12
READING_SECONDS = 5
"""The mean time that a person spends on a page before asking for the next."""
NOTHING_SHOWN = re.compile("There is no (patient|cohort|data)|model has been trained")

Query = dict[str, str]


def patients_of(cohort: str) -> list[str]:
    """Those with the most visits first."""
    by_visits = (
        "SELECT patient_id FROM visits WHERE cohort = $c GROUP BY 1 ORDER BY count(*) DESC, 1"
    )
    with read() as db:
        return db.frame(by_visits, c=cohort)["patient_id"].to_list()


def pages_of(cohort: str) -> dict[str, Query]:
    """Every page's path, with its query. The patient is the one with the most visits."""
    scope = {"cohort": cohort}
    paths = ["", *(entry.file.stem for entry in page_entries()[1:])]
    return dict.fromkeys(paths, scope) | {"patient": scope | {"patient": patients_of(cohort)[0]}}


def visit(address: str, page: str, query: Query) -> tuple[float, list[str]]:
    """Ask for a page as a browser does. Returns the seconds to the whole answer, and its tabs."""
    request, tabs = BackMsg(), []
    request.rerun_script.page_name, request.rerun_script.query_string = page, urlencode(query)
    with connect(
        f"{address.replace('http', 'ws')}/_stcore/stream",
        additional_headers={"Cookie": key_cookie(address)},
        max_size=None,
        proxy=None,
    ) as socket:
        started = time.perf_counter()
        socket.send(request.SerializeToString())
        while not (message := ForwardMsg.FromString(socket.recv())).HasField("script_finished"):
            if message.HasField("page_not_found"):
                raise RuntimeError(f"There is no page {page}")
            alert = message.delta.new_element.alert
            # A patient's safety warning is red too, but has an icon.
            if (alert.format == alert.ERROR and not alert.icon) or NOTHING_SHOWN.search(alert.body):
                raise RuntimeError(f"{page} showed nothing to time: {alert.body}")
            if message.delta.add_block.HasField("tab"):
                tabs.append(message.delta.add_block.tab.label)
        return time.perf_counter() - started, tabs


def measure_first_visits(address: str, cohort: str) -> None:
    """No answer is remembered yet, but for those that an earlier page shares."""
    time.sleep(START_UP_SECONDS)  # The server imports its libraries in the background.
    seconds = {}
    for path, query in pages_of(cohort).items():
        name, (first, labels) = path or "overview", visit(address, path, query)
        tabs = {tab: visit(address, path, query | {"tab": tab})[0] for tab in labels[1:]}
        slowest = max(tabs, key=tabs.__getitem__, default=None)
        rest = f"; its slowest other tab, {slowest}: {tabs[slowest]:.2f} s" if slowest else ""
        report(f"  {name}", f"{first:.2f} s, then {visit(address, path, query)[0]:.2f} s{rest}")
        seconds |= {name: first} | {f"{name}, {tab}": each for tab, each in tabs.items()}
    slow = (f"{name} {each:.1f} s" for name, each in seconds.items() if each >= 1)
    report("First visits of a second or more", "; ".join(slow) or "none", "none")


def browse(
    address: str, pages: dict[str, Query], ids: list[str], pause: float, seed: int
) -> list[float]:
    """Every other page is a patient's that nobody has opened before."""
    rng, seconds = random.Random(seed), []
    for turn in range(VISITS_EACH):
        time.sleep(rng.expovariate(1) * pause)
        path = "patient" if turn % 2 else rng.choice(list(pages))
        seconds.append(visit(address, path, pages[path] | {"patient": rng.choice(ids)})[0])
    return seconds


def measure_crowd(address: str, cohort: str) -> None:
    person = partial(browse, address, pages_of(cohort), patients_of(cohort))
    alone = np.percentile([person(0, seed) for seed in range(3)], 95)
    report("One person, 95th percentile", f"{alone:.2f} s")
    for pause, how in ((READING_SECONDS, "reading each page"), (0, "who never pause")):
        seeds = range(PEOPLE * (1 + pause), PEOPLE * (2 + pause))
        with ThreadPoolExecutor(PEOPLE) as pool:
            together = np.percentile(list(pool.map(partial(person, pause), seeds)), 95)
        report(f"{PEOPLE} people {how}", f"{together:.2f} s, {together / alone:.1f} times", "3")


def main(cohort: str) -> None:
    with serving() as address:
        measure_first_visits(address, cohort)
        measure_crowd(address, cohort)


if __name__ == "__main__":
    main(sys.argv[1])
