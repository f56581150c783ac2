"""A real server and a real Chromium."""

import os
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

from tests.support.commands import COMMAND, ROOT

PATIENCE_SECONDS = 120
QUIET_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(*options, verb="serve", port=None, command=COMMAND, cwd=ROOT):
    """Run `ranvier serve` on the current home, and yield its address."""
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
        yield address
    finally:
        server.kill()
        server.wait()


@contextmanager
def chromium():
    """Yield a page the size of a clinic's screen."""
    executable = os.environ.get("RANVIER_CHROMIUM") or shutil.which("chromium")
    if executable is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=QUIET_FLAGS)
        context = browser.new_context(viewport={"width": 1366, "height": 768})
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        yield context.new_page()
        browser.close()


def settle(page):
    """Wait until the page's script has finished and everything is drawn."""
    page.wait_for_selector("h1")
    page.wait_for_selector('[data-testid="stApp"][data-test-script-state="notRunning"]')
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)


def open_first_patient(page):
    """Click the first id of the page's first table, which is a canvas, and return the new tab."""
    settle(page)
    grid = page.locator(".dvn-scroller").first
    grid.hover(position={"x": 14, "y": 50})
    with page.context.expect_page() as opened:
        grid.click(position={"x": 14, "y": 50}, delay=100)
    settle(opened.value)
    return opened.value


def _answers(address):
    with suppress(OSError), urllib.request.urlopen(f"{address}/_stcore/health", timeout=5):
        return True
    return False


def listening_addresses(address):
    port = urlsplit(address).port
    sockets = psutil.net_connections("tcp")
    return {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN and s.laddr.port == port}
