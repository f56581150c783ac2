"""How long Chromium takes to draw each page and to answer a click, beside Streamlit's floor.

The floor is a Streamlit page with three menus and one chart, and no work behind them.

`python -m benchmarks.drawing COHORT` measures a trained cohort of the current home, and stores a
few verdicts in it.
"""

import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Page

from benchmarks.harness import report
from benchmarks.pages import pages_of
from tests.support.browser import chromium, click_visit, open_first_patient, serving

WARM_UPS, REPEATS = 2, 3
"""Chromium keeps a script's compiled code from its second run on."""
TARGET = "1.5"
FLOOR_PAGE = """
import sys
import streamlit as st
if st.runtime.exists():
    import altair as alt
    import polars as pl

    def draw():
        st.title("Floor")
        for name, place in zip(("Cohort", "Group", "Study"), st.columns(3)):
            place.selectbox(name, ("one", "two", "three"))
        points = {"x": list(range(20)), "y": list(range(20))}
        if "plotly" in st.query_params:
            st.plotly_chart({"data": [points]})
        else:
            st.altair_chart(alt.Chart(pl.DataFrame(points)).mark_line().encode(x="x:Q", y="y:Q"))

    names = ("Patients", "Watchlist")
    st.navigation([st.Page(draw, title=name, url_path=name.lower()) for name in names]).run()
else:
    st.App(__file__).run(config={
        "server.port": int(sys.argv[-1]), "server.address": "127.0.0.1",
        "server.headless": True, "browser.gatherUsageStats": False,
        "runner.postScriptGC": False,  # As in Ranvier, or the floor would be too high.
    })
"""


@contextmanager
def floor_page() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder) / "floor.py"
        script.write_text(FLOOR_PAGE, "utf-8")
        with serving(command=[sys.executable, script], cwd=folder) as address:
            yield address


def seconds_to_draw(page: Page, act: Callable[[int], object]) -> float:
    """Return the median time to draw, over several turns at an action."""
    seconds = []
    for turn in range(WARM_UPS + REPEATS):
        act(turn)
        seconds.append(page.wait_for_function("secondsToDraw()", polling=100).json_value())
    return statistics.median(seconds[WARM_UPS:])


def filter_by_course(page: Page, turn: int) -> None:
    page.get_by_role("combobox", name="Course").focus()
    page.keyboard.press("ArrowDown")
    page.get_by_role("option").last.click()
    page.evaluate("document.activeElement.blur()")  # The list stays open after a choice.


def give_verdict(page: Page, turn: int) -> None:
    if not turn:
        page.get_by_label("Your name").fill("Benchmark")
        page.get_by_role("button", name="Start reviewing").click()
    page.get_by_role("button", name=("Model is right", "Record is right")[turn % 2]).click()


def click_in_sidebar(page: Page, turn: int) -> None:
    name = ("Watchlist", "Patients")[turn % 2]
    page.get_by_test_id("stSidebarNavLink").filter(has_text=name).click()


def go_to_next_patient(page: Page, turn: int) -> None:
    if not turn:
        open_first_patient(page)
    page.get_by_role("link", name="Next").click()


CLICKS = {
    "The next patient in a list": ("patients", go_to_next_patient),
    "A click in the sidebar": ("patients", click_in_sidebar),
    "Choosing a visit": ("patient", click_visit),
    "Filtering Patients by course": ("patients", filter_by_course),
    "A verdict, and the next patient": ("review", give_verdict),
}


def main(cohort: str) -> None:
    with serving() as address, chromium() as page, floor_page() as plain:
        page.set_default_timeout(15_000)
        page.add_init_script(path=Path(__file__).with_name("stopwatch.js"))
        links = {path: f"{address}/{path}?{urlencode(q)}" for path, q in pages_of(cohort).items()}

        def opening(link: str) -> float:
            return seconds_to_draw(page, lambda _: page.goto(link))

        def against_floor(seconds: float) -> str:
            return f"{seconds:.2f} s, {seconds / floor:.1f} times"

        floor = opening(plain)
        report("Three menus and one chart", f"{floor:.2f} s")
        seconds = seconds_to_draw(page, partial(click_in_sidebar, page))
        report("  a click in its sidebar", against_floor(seconds))
        report("  with Plotly for Altair", against_floor(opening(f"{plain}/?plotly=1")))
        for path, link in links.items():
            seconds = opening(link)
            report(f"  {path or 'overview'}", against_floor(seconds), TARGET)
        for name, (path, click) in CLICKS.items():
            page.goto(links[path])
            page.wait_for_function("secondsToDraw()", polling=100)
            seconds = seconds_to_draw(page, partial(click, page))
            report(name, against_floor(seconds), "1")
        report("Three menus and one chart, again", f"{opening(plain):.2f} s")


if __name__ == "__main__":
    main(sys.argv[1])
