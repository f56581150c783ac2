"""A browser tab's WebSocket, which closes if its user's rights change or a patient is erased.

Clicks, callbacks and requests for downloads all arrive as WebSocket messages, so checking each
message covers them all.
"""

import asyncio
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from google.protobuf.message import Message as Protobuf
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.AuthRedirect_pb2 import AuthRedirect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from dashboard.shell.access.authenticator import Authenticator
from dashboard.shell.access.people import Person
from warehouse.errors import UserError
from warehouse.store.erasing.erasure_mark import erasure_mark

MEDIA = "/media/"
# Streamlit copies these headers into `st.user`, and resumes no session in which they differ.
PERSON, ERASURE = "ranvier-person", "ranvier-erasure"
CHECK_EVERY_SECONDS = 1
# A redirect to the empty address reloads the page that the tab is on.
RELOAD = ForwardMsg(auth_redirect=AuthRedirect(url="")).SerializeToString()


@dataclass(frozen=True)
class Admission:
    """Whom a page or a download was made for, and after which erasure."""

    person: Person
    erasure: str


def admission_of(browser: HTTPConnection, authenticator: Authenticator) -> Admission | None:
    try:
        person = authenticator.person(browser)
    except UserError:
        return None
    return Admission(person, erasure_mark()) if person else None


class TabConnection:
    def __init__(
        self,
        authenticator: Authenticator,
        downloads: deque[tuple[Admission, str]],
        scope: Scope,
        receive: Receive,
        send: Send,
    ) -> None:
        self._authenticator, self._downloads = authenticator, downloads
        self._scope, self._receive, self._send = scope, receive, send
        self._browser = HTTPConnection(scope)
        self._admission = admission_of(self._browser, authenticator)
        self._is_dismissed = False

    async def serve(self, app: ASGIApp) -> None:
        if self._admission is None:
            await self._receive()
            protocol = next(iter(self._scope["subprotocols"]), None)
            await self._send({"type": "websocket.accept", "subprotocol": protocol})
            await self._dismiss()
            return
        headers = MutableHeaders(scope=self._scope)
        headers[PERSON] = self._admission.person.to_json()
        headers[ERASURE] = self._admission.erasure
        watching = asyncio.create_task(self._watch())
        try:
            await app(self._scope, self._receive_checked, self._send_noting_downloads)
        finally:
            watching.cancel()

    def _has_lapsed(self) -> bool:
        return (
            self._is_dismissed
            or admission_of(self._browser, self._authenticator) != self._admission
        )

    async def _watch(self) -> None:
        """Reload an idle tab once its admission lapses, so that no data stays on the screen."""
        while not self._is_dismissed:
            await asyncio.sleep(CHECK_EVERY_SECONDS)
            if self._has_lapsed():
                await self._dismiss()

    async def _receive_checked(self) -> Message:
        message = await self._receive()
        if message["type"] == "websocket.receive" and self._has_lapsed():
            await self._dismiss()
            return {"type": "websocket.disconnect", "code": 1000}
        return message

    async def _send_noting_downloads(self, message: Message) -> None:
        if self._is_dismissed or self._admission is None:
            return
        content = message.get("bytes") or b""
        if MEDIA.encode() in content:
            for address in _media_addresses(ForwardMsg.FromString(content)):
                self._downloads.append((self._admission, address))
        await self._send(message)

    async def _dismiss(self) -> None:
        if self._is_dismissed:
            return
        self._is_dismissed = True
        with suppress(OSError, RuntimeError):  # The browser has gone already.
            await self._send({"type": "websocket.send", "bytes": RELOAD})
            await self._send({"type": "websocket.close"})


def _media_addresses(message: Protobuf) -> Iterator[str]:
    """Yield the download addresses in a message's `url` fields.

    Other fields can hold text that a user typed, which must not give access to a download.
    """
    for field, content in message.ListFields():
        for value in content if field.is_repeated else [content]:
            if isinstance(value, Protobuf):
                yield from _media_addresses(value)
            elif field.name == "url" and value.startswith(MEDIA):
                yield value
