"""Starts Streamlit with Ranvier's settings, whatever the working directory."""

import gc
import importlib
import ipaddress
import json
import threading
import time
import tomllib
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware

from dashboard.shell.access.authenticator import Authenticator
from dashboard.shell.access.middleware import AdmittedOnly, SameOriginOnly
from dashboard.shell.access.oidc import login_routes
from dashboard.shell.access.tab import ERASURE, PERSON
from dashboard.shell.downloads import keep_downloads_until_fetched
from dashboard.shell.errors import install_error_log, show_error
from warehouse.home import folder
from warehouse.store.generations import read

PACKAGE = Path(__file__).parent
COLLECT_EVERY_SECONDS = 120
SLOW_IMPORTS = (
    "altair",
    "pandas",
    "plotly.graph_objects",
    "dashboard.navigation",
    "scipy.stats",
)


def run_server(host: str, port: int, *, open_browser: bool) -> None:
    authenticator = Authenticator(port, needs_login=not _is_loopback(host))
    login = authenticator.login()
    with read():
        pass  # Migrate now, or refuse a newer format, rather than on somebody's first page.
    settings = streamlit_settings()
    hosts = [*settings["server.allowedHosts"], login.host if login else host]
    settings |= {
        "server.address": host,
        "server.port": port,
        "server.allowedHosts": hosts,
        "server.trustedUserHeaders": json.dumps({name: name for name in (PERSON, ERASURE)}),
        "browser.serverAddress": hosts[-1],
    }
    link = (
        login.address if login else f"http://{_name_in_links(host)}:{port}/?key={authenticator.key}"
    )
    # Otherwise an upload over 1 MB passes through the system's temporary folder.
    MultiPartParser.spool_max_size = 0
    install_error_log()
    keep_downloads_until_fetched()

    @asynccontextmanager
    async def on_start(_: st.App) -> AsyncIterator[None]:
        threading.Thread(target=_import_ahead, daemon=True).start()
        threading.Thread(target=_keep_collecting_garbage, daemon=True).start()
        print(f"Ranvier is at {link}", flush=True)
        if not login:
            print("Anyone with this link can open real cohorts. Do not share it.", flush=True)
        opener = _write_opener(link, port)
        if open_browser and _is_loopback(host):
            threading.Timer(0.5, webbrowser.open, [opener.as_uri()]).start()
        yield
        opener.unlink(missing_ok=True)

    st.App(
        PACKAGE / "app.py",
        lifespan=on_start,
        routes=login_routes(authenticator),
        middleware=[
            Middleware(SameOriginOnly, hosts=hosts),
            Middleware(AdmittedOnly, authenticator=authenticator),
        ],
        on_script_error=show_error,
    ).run(config=settings)


def streamlit_settings() -> dict[str, Any]:
    """Read `.streamlit/config.toml`, from this package in a wheel or from a checkout's root."""
    installed, checkout = (
        root / ".streamlit" / "config.toml" for root in (PACKAGE, PACKAGE.parent)
    )
    sections = tomllib.loads((installed if installed.exists() else checkout).read_text("utf-8"))
    return {f"{name}.{key}": v for name, section in sections.items() for key, v in section.items()}


def _write_opener(link: str, port: int) -> Path:
    """Write a private HTML file that redirects to the link.

    The browser is started on this file, because any account on the computer can read a program's
    arguments, and the link holds the key.
    """
    opener = folder("serving") / f"{port}.html"
    opener.write_text(f'<meta http-equiv="refresh" content="0; url={link}">', "utf-8")
    return opener


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _name_in_links(host: str) -> str:
    return "localhost" if host in ("127.0.0.1", "::1") else host


def _keep_collecting_garbage() -> None:
    """Run the garbage collector regularly, to free the uploads of closed tabs.

    Uploads are large but few, and Python starts a collection by the number of objects.
    """
    while True:
        time.sleep(COLLECT_EVERY_SECONDS)
        gc.collect()


def _import_ahead() -> None:
    for module in SLOW_IMPORTS:
        importlib.import_module(module)
    importlib.import_module("models.jobs.calculator").warm_up()
