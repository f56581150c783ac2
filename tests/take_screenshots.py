"""Retakes the manual's pictures, in docs/images.

python -m tests.take_screenshots        all of them
python -m tests.take_screenshots walk  those of docs/first-report.md, by following it
python -m tests.take_screenshots demo  the others, of the demo
"""

import io
import os
import sys
import tempfile
from pathlib import Path

from PIL import Image

from tests.support.browser import chromium, see, serving
from tests.support.commands import COMMAND, ROOT, ranvier
from tests.support.walk import follow_the_walk

DEMO_PAGES = {
    "overview": ("?cohort=demo_course", "data up to"),
    "timeline": ("patient?cohort=demo_course&patient=SIM-000423", "Probability of SPMS"),
    "cohort": (
        "cohort?cohort=demo_course&site=Eastfield&site=Harbour+View",
        "Cells give the median",
    ),
    "review": ("review?cohort=demo_course&study=course", "Start reviewing"),
}
"""Each picture's address, and words that show that it has opened."""
MARGIN = 16
DRAWING_MILLISECONDS = 1500


def save(page, name, first=None, last=None):
    """The window or, without the menu, from the top of `first` to the bottom of `last`."""
    if first:
        first.evaluate("element => element.scrollIntoView({block: 'start', behavior: 'instant'})")
    page.mouse.move(page.viewport_size["width"] - 1, 0)
    page.wait_for_timeout(DRAWING_MILLISECONDS)
    image = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    if first:
        start, end = first.bounding_box(), last and last.bounding_box()
        bottom = end["y"] + end["height"] + MARGIN if end else image.height
        image = image.crop((start["x"] - MARGIN, start["y"], image.width, bottom))
    image.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1000).save(
        ROOT / "docs" / "images" / f"{name}.png", optimize=True
    )


def of_the_walk(folder):
    follow_the_walk(COMMAND, folder, picture=save)


def of_the_demo(folder):
    ranvier("demo", "--no-serve")
    with serving() as address, chromium() as page:
        for name, (path, words) in DEMO_PAGES.items():
            page.goto(f"{address}/{path}")
            see(page, words)
            if name == "review":
                page.get_by_label("Your name").fill("Anna Berg")
                page.get_by_role("button", name=words).click()
                see(page, "Reviewing as")
            save(page, name)


if __name__ == "__main__":
    parts = {"walk": of_the_walk, "demo": of_the_demo}
    for part in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["RANVIER_HOME"] = str(Path(scratch) / "home")
            parts[part](Path(scratch))
