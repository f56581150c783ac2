"""Starts Streamlit with Ranvier's settings, whatever the working directory."""

import importlib
import threading
import tomllib
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from dashboard.shell.access import is_loopback, login_for, secrets_file
from warehouse.store.generations import read

PACKAGE = Path(__file__).parents[1]
SLOW_IMPORTS = (
    "altair",
    "pandas",
    "plotly.graph_objects",
    "dashboard.shell.navigation",
    "models.jobs.calculator",
)


class OwnPagesOnly:
    """Refuses requests addressed to another host name, or made by another site's page.

    Streamlit checks the host only on WebSockets, and on seeing a foreign origin it asks a public
    service for this machine's address. Nothing may leave the machine, so it never sees one.
    """

    def __init__(self, app: ASGIApp, hosts: list[str]) -> None:
        self.app, self.hosts = app, hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if scope["type"] != "lifespan" and not self._is_own(Headers(scope=scope)):
            refusal = PlainTextResponse("This host name or origin is not allowed.", 403)
            app = refusal if scope["type"] == "http" else WebSocketClose(code=1008)
        await app(scope, receive, send)

    def _is_own(self, headers: Headers) -> bool:
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            is_same_origin = origin is None or urlsplit(origin).netloc == host
            return is_same_origin and urlsplit(f"//{host}").hostname in self.hosts
        except ValueError:
            return False


def run_server(host: str, port: int, *, open_browser: bool) -> None:
    login = login_for(host)
    with read():
        pass  # Migrate now, or refuse a newer format, rather than on somebody's first page.
    settings = streamlit_settings()
    hosts = [*settings["server.allowedHosts"], login.host if login else host]
    settings |= {
        "server.address": host,
        "server.port": port,
        "server.allowedHosts": hosts,
        "browser.serverAddress": hosts[-1],
        "secrets.files": [str(secrets_file())],
    }

    @asynccontextmanager
    async def on_start(_: st.App) -> AsyncIterator[None]:
        threading.Thread(target=_import_ahead, daemon=True).start()
        if open_browser and is_loopback(host):
            threading.Timer(0.5, webbrowser.open, [f"http://localhost:{port}"]).start()
        yield

    guard = Middleware(OwnPagesOnly, hosts=hosts)
    st.App(PACKAGE / "app.py", lifespan=on_start, middleware=[guard]).run(config=settings)


def streamlit_settings() -> dict[str, Any]:
    """A checkout has the file at its root; a wheel carries it inside this package."""
    installed, checkout = (
        root / ".streamlit" / "config.toml" for root in (PACKAGE, PACKAGE.parent)
    )
    sections = tomllib.loads((installed if installed.exists() else checkout).read_text("utf-8"))
    return {f"{name}.{key}": v for name, section in sections.items() for key, v in section.items()}


def _import_ahead() -> None:
    for module in SLOW_IMPORTS:
        importlib.import_module(module)
