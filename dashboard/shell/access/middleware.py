"""Middleware that checks every request, since Streamlit checks nobody once a page is open."""

import logging
from collections import deque
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from dashboard.shell.access.authenticator import Authenticator
from dashboard.shell.access.notice import notice
from dashboard.shell.access.oidc import LOGIN_PATH, LOGOUT_PATH, login_link
from dashboard.shell.access.settings import CALLBACK_PATH
from dashboard.shell.access.tab import MEDIA, Admission, TabConnection, admission_of
from warehouse.errors import UserError

OPEN_PATHS = ("/_stcore/health", "/_stcore/host-config", LOGIN_PATH, LOGOUT_PATH, CALLBACK_PATH)
REMEMBERED_DOWNLOADS = 10_000

log = logging.getLogger(__name__)


class SameOriginOnly:
    """Refuses requests addressed to another host name, or made by another site's page.

    Streamlit checks the host only on WebSockets, and on seeing a foreign origin it asks a public
    service for this machine's address. Nothing may leave the machine, so such a request must never
    reach Streamlit.
    """

    def __init__(self, app: ASGIApp, hosts: list[str]) -> None:
        self.app, self.hosts = app, hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if scope["type"] != "lifespan" and not self._is_allowed(Headers(scope=scope)):
            refusal = PlainTextResponse("This host name or origin is not allowed.", 403)
            app = refusal if scope["type"] == "http" else WebSocketClose(code=1008)
        await app(scope, receive, send)

    def _is_allowed(self, headers: Headers) -> bool:
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            is_same_origin = origin is None or urlsplit(origin).netloc == host
            return is_same_origin and urlsplit(f"//{host}").hostname in self.hosts
        except ValueError:
            return False


class AdmittedOnly:
    """Authenticates every request, and serves a download only to the person it was made for."""

    def __init__(self, app: ASGIApp, authenticator: Authenticator) -> None:
        self.app, self.authenticator = app, authenticator
        self.downloads: deque[tuple[Admission, str]] = deque(maxlen=REMEMBERED_DOWNLOADS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await TabConnection(self.authenticator, self.downloads, scope, receive, send).serve(
                self.app
            )
        elif answer := self._refusal_or_redirect(HTTPConnection(scope)):
            await answer(scope, receive, send)
        else:
            is_download = scope["path"].startswith(MEDIA)
            await self.app(scope, receive, _uncached(send) if is_download else send)

    def _refusal_or_redirect(self, request: HTTPConnection) -> Response | None:
        """Return None if the request may go on to Streamlit."""
        path = request.scope["path"]
        try:
            login = self.authenticator.login()
        except UserError as error:
            log.warning("%s", error)
            text = "Nobody can log in until a mistake in secrets.toml is corrected."
            return notice(503, f"{text} Tell whoever runs Ranvier.", "Try again", "")
        if path in OPEN_PATHS:
            return None
        if login is None and "key" in request.query_params:
            return self._take_key(request)
        admission = admission_of(request, self.authenticator)
        if login and admission is None:
            if identity := self.authenticator.identity(request, login):
                who = identity.email or "An account without a verified address"
                text = f"{who} is not on the list of allowed people."
                return notice(403, text, "Log out", LOGOUT_PATH)
            page = f"{request.url.path}?{request.url.query}".removesuffix("?")
            text = "This dashboard holds patient data. Log in to continue."
            return notice(401, text, "Log in", login_link(login, page))
        if path.startswith(MEDIA) and (admission, path) not in self.downloads:
            text = "This download has expired, or was made for someone else. Download it again."
            return notice(404, text, "Open the dashboard", "/")
        return None

    def _take_key(self, request: HTTPConnection) -> Response:
        if not self.authenticator.is_key(request.query_params["key"]):
            text = "This link has expired. Open the latest link that “ranvier serve” printed."
            return notice(403, text, "See simulated cohorts only", "/")
        response = RedirectResponse(request.url.remove_query_params("key"))
        self.authenticator.set_key_cookie(response)
        return response


def _uncached(send: Send) -> Send:
    async def send_uncached(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message)["Cache-Control"] = "no-store"
        await send(message)

    return send_uncached
