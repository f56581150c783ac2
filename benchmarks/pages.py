"""How long the server takes to answer each page and tab of a registry, on its first visit."""

import time
from urllib.parse import urlencode

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from benchmarks.harness import report
from tests.support.browser import key_cookie, serving
from warehouse.store.generations import read

PAGES = (
    *("", "cohort", "indicators", "import_files"),
    *("patients", "patient", "watchlist", "triage", "calculator"),
    *("review", "drift", "data_quality", "leaderboard", "explanations", "robustness"),
)
START_UP_SECONDS = 8


def visit(address: str, page: str, query: dict[str, str]) -> tuple[float, list[str]]:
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
            if message.delta.add_block.HasField("tab"):
                tabs.append(message.delta.add_block.tab.label)
        return time.perf_counter() - started, tabs


def measure_pages(cohort: str, target: float) -> None:
    with read() as db:
        busiest = db.value(
            """SELECT patient_id FROM visits WHERE cohort = $cohort
               GROUP BY 1 ORDER BY count(*) DESC, 1""",
            cohort=cohort,
        )
    scope = {"cohort": cohort, "study": "course"}
    slow = {}
    with serving() as address:
        time.sleep(START_UP_SECONDS)  # The server imports its libraries in the background.
        for name in PAGES:
            query = scope | ({"patient": busiest} if name == "patient" else {})
            first, labels = visit(address, name, query)
            tabs = {tab: visit(address, name, query | {"tab": tab})[0] for tab in labels[1:]}
            slowest = max(tabs, key=tabs.__getitem__, default=None)
            rest = f"; its slowest other tab, {slowest}: {tabs[slowest]:.2f} s" if slowest else ""
            report(f"  {name or 'overview'}", f"{first:.2f} s{rest}")
            slow |= {f"{name} {tab}": s for tab, s in {"": first, **tabs}.items() if s >= target}
    report(
        "Pages and tabs that miss",
        ", ".join(f"{n} {s:.1f} s" for n, s in slow.items()) or "none",
        f"{target:g} s",
    )
