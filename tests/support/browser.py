"""A real server and a real Chromium."""

import os
import re
import shutil
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from dashboard.shell.errors import log_file
from tests.support.commands import COMMAND, ROOT
from warehouse.home import folder

PATIENCE_SECONDS = 120
QUIET_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
# The TLS proxy signs its own certificate. Playwright's setting for that does not reach downloads.
FLAGS = [*QUIET_FLAGS, "--ignore-certificate-errors"]
_running = []


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(*options, verb="serve", port=None, command=COMMAND, cwd=ROOT, faulty=False):
    """Run `ranvier serve` on the current home, and yield its address. It must log no error."""
    port = port or free_port()
    server = subprocess.Popen(
        [*command, verb, "--port", str(port), *options], cwd=cwd, stdout=subprocess.DEVNULL
    )
    address = f"http://localhost:{port}"
    try:
        deadline = time.monotonic() + 5 * PATIENCE_SECONDS
        while not _answers(address):
            assert server.poll() is None and time.monotonic() < deadline, "The server did not start"
            time.sleep(0.1)
        _running.append(address)
        yield address
    finally:
        with suppress(ValueError):
            _running.remove(address)
        server.kill()
        server.wait()
        assert faulty or not log_file().exists(), log_file().read_text("utf-8")


def opener_of(address):
    """The file that `serve` opens in its owner's browser."""
    return folder("serving") / f"{urlsplit(address).port}.html"


def key_cookie(address):
    """The Cookie header of a browser that has the key."""
    jar = urllib.request.HTTPCookieProcessor()
    urllib.request.build_opener(jar).open(link_of(address)).close()
    return "; ".join(f"{cookie.name}={cookie.value}" for cookie in jar.cookiejar)


def link_of(address):
    """The link that `serve` prints, with the key unless there is a login."""
    return re.search('url=(.*)"', opener_of(address).read_text("utf-8"))[1]


@contextmanager
def chromium(*, key=True):
    """Yield a page the size of a clinic's screen, in a browser that has opened `serve`'s link."""
    executable = os.environ.get("RANVIER_CHROMIUM") or shutil.which("chromium")
    if executable is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=FLAGS)
        yield _new_profile(browser, key)
        browser.close()


def another_browser(page, *, key=True):
    """A page that shares no cookies with `page`, as a second person's would."""
    return _new_profile(page.context.browser, key)


def _new_profile(browser, key):
    context = browser.new_context(viewport={"width": 1366, "height": 768}, ignore_https_errors=True)
    context.set_default_timeout(PATIENCE_SECONDS * 1000)
    for link in map(link_of, _running):
        if key and "?key=" in link:
            context.request.get(link)
    return context.new_page()


def settle(page):
    """Wait until the page's script has finished and everything is drawn."""
    page.wait_for_selector("h1")
    page.wait_for_selector('[data-testid="stApp"][data-test-script-state="notRunning"]')
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)


def pick(page, label, option):
    # Scrolling closes a list of options, so the picker is brought to the middle first.
    picker = page.get_by_role("combobox", name=label)
    picker.evaluate("element => element.scrollIntoView({block: 'center', behavior: 'instant'})")
    picker.click()
    picker.fill(option)
    page.get_by_role("option", name=option).click()
    # Escape would close the list too, but it clears a picker that holds one value.
    page.evaluate("document.activeElement.blur()")


def see(page, text):
    expect(page.get_by_text(text).first).to_be_visible()
    settle(page)


def click_visit(page, position):
    """On a timeline. Plotly takes a click only on a point whose tooltip it has drawn."""
    token = page.locator(".subplot.xy2 .trace").nth(1).locator(".point").nth(position)
    tooltip = page.locator(".hovertext", has_text="Recorded:")
    # Soon after any other press, even a drag's, Plotly would see a double click.
    page.wait_for_timeout(
        page.locator(".js-plotly-plot").evaluate("plot => plot._context.doubleClickDelay")
    )
    page.mouse.move(0, 0)
    expect(tooltip).to_have_count(0)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not tooltip.count():
        assert time.monotonic() < deadline, "The visit has no tooltip"
        token.hover(force=True)
        page.wait_for_timeout(100)
    page.mouse.down()
    page.mouse.up()


def open_first_patient(page):
    """Click the first id of the page's first table, which is a canvas, and return the page."""
    settle(page)
    grid = page.locator(".dvn-scroller").first
    grid.hover(position={"x": 14, "y": 50})
    grid.click(position={"x": 14, "y": 50}, delay=100)
    expect(page.get_by_role("heading", name=re.compile("^Patient "))).to_be_visible()
    settle(page)
    return page


def _answers(address):
    with suppress(OSError), urllib.request.urlopen(f"{address}/_stcore/health", timeout=5):
        return True
    return False


def server_process(address):
    port = urlsplit(address).port
    return psutil.Process(next(s.pid for s in _listening() if s.laddr.port == port))


def _listening():
    return [s for s in psutil.net_connections("tcp") if s.status == psutil.CONN_LISTEN]


def listening_addresses(address):
    return {s.laddr.ip for s in _listening() if s.laddr.port == urlsplit(address).port}
