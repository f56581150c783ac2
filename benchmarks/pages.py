"""How long the server takes to answer each page and tab of a registry, on its first visit."""

import time
from urllib.parse import urlencode

from playwright.sync_api import Page

from benchmarks.harness import report
from tests.support.browser import chromium, serving, settle
from warehouse.generations import read

PAGES = (
    *("", "cohort", "import_files", "patients", "patient", "watchlist", "triage", "calculator"),
    *("review", "drift", "data_quality", "leaderboard", "explanations", "robustness"),
)
START_UP_SECONDS = 8


def answer_seconds(page: Page, url: str) -> float:
    """From the browser's request on the WebSocket to the last message of the answer."""
    moments: dict[str, list[float]] = {"Sent": [], "Received": []}
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    for direction, seen in moments.items():
        network.on(
            f"Network.webSocketFrame{direction}", lambda e, seen=seen: seen.append(e["timestamp"])
        )
    page.goto(url)
    settle(page)
    network.detach()
    if page.get_by_test_id("stException").count():
        raise RuntimeError(f"{url} failed")
    return moments["Received"][-1] - moments["Sent"][0]


def measure_pages(cohort: str, target: float) -> None:
    with read() as db:
        busiest = db.value(
            "SELECT patient_id FROM visits WHERE cohort = $cohort GROUP BY 1 ORDER BY count(*) "
            "DESC, 1",
            cohort=cohort,
        )
    scope = {"cohort": cohort, "study": "course"}
    slow = {}
    with serving() as address, chromium() as page:
        time.sleep(START_UP_SECONDS)  # The server imports its libraries in the background.
        for name in PAGES:
            query = scope | ({"patient": busiest} if name == "patient" else {})
            url = f"{address}/{name}?{urlencode(query)}"
            first = answer_seconds(page, url)
            others = page.get_by_role("tab").all_inner_texts()[1:]
            tabs = {tab: answer_seconds(page, f"{url}&{urlencode({'tab': tab})}") for tab in others}
            slowest = max(tabs, key=tabs.__getitem__, default=None)
            rest = f"; its slowest other tab, {slowest}: {tabs[slowest]:.2f} s" if slowest else ""
            report(f"  {name or 'overview'}", f"{first:.2f} s{rest}")
            slow |= {f"{name} {tab}": s for tab, s in {"": first, **tabs}.items() if s >= target}
    report(
        "Pages and tabs that miss",
        ", ".join(f"{n} {s:.1f} s" for n, s in slow.items()) or "none",
        f"{target:g} s",
    )
