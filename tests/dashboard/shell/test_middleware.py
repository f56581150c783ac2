"""The check on each request and message, before a stand-in for Streamlit that does as asked."""

import time

import pytest
from starlette.responses import PlainTextResponse, Response
from starlette.testclient import TestClient
from starlette.websockets import WebSocket
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from dashboard.shell.access.authenticator import Authenticator, Identity
from dashboard.shell.access.middleware import AdmittedOnly
from dashboard.shell.access.people import GUEST, KEY_HOLDER, Person
from dashboard.shell.access.settings import read_login, secrets_file
from dashboard.shell.access.tab import PERSON, RELOAD
from tests.support.login import Deployment
from warehouse.store.erasing.erasure_mark import mark_erasure

DEPLOYMENT = Deployment("http://testserver", provider=0)
LIND = 'allowed = ["lind@example.org"]'
FILE = "/media/abc.csv"
OFFER = ForwardMsg(backend_operation_response={"deferred_file": {"url": FILE}}).SerializeToString()


class Server:
    def __init__(self):
        self.authenticator, self.people, self.heard = Authenticator(1, needs_login=False), [], []
        self.guard = AdmittedOnly(self.echo, self.authenticator)

    async def echo(self, scope, receive, send):
        if scope["type"] == "http":
            await PlainTextResponse("patients")(scope, receive, send)
            return
        socket = WebSocket(scope, receive, send)
        self.people.append(Person.from_json(socket.headers[PERSON]))
        await socket.accept()
        async for message in socket.iter_bytes():
            self.heard.append(message)
            await socket.send_bytes(message)

    def browser(self, email=None):
        if email is None:
            return TestClient(self.guard)
        response = Response()
        self.authenticator.log_in(response, Identity(email, "", time.time()), read_login())
        cookie = response.headers["set-cookie"].partition(";")[0]
        return TestClient(self.guard, headers={"cookie": cookie})


def say(browser, message, **headers):
    with browser.websocket_connect("/_stcore/stream", headers=headers) as tab:
        tab.send_bytes(message)
        return tab.receive_bytes()


@pytest.mark.parametrize(
    "change",
    [
        lambda: DEPLOYMENT.set_access('allowed = ["berg@example.org"]'),
        lambda: DEPLOYMENT.set_access('people."lind@example.org" = { role = "viewer" }'),
        lambda: DEPLOYMENT.set_access(f"{LIND}\nlogin_hours = 1e-12"),
        lambda: DEPLOYMENT.set_access("allowed = ["),
        lambda: secrets_file().unlink(),
        mark_erasure,
    ],
    ids=["removed", "demoted", "expired", "broken settings", "no settings", "an erasure"],
)
def test_after_a_change_the_very_next_click_and_download_get_nowhere(change):
    DEPLOYMENT.set_access(LIND)
    server = Server()
    lind = server.browser("lind@example.org")
    with lind.websocket_connect("/_stcore/stream") as tab:
        tab.send_bytes(OFFER)
        assert tab.receive_bytes() == OFFER
        assert lind.get(FILE).text == "patients"
        change()
        tab.send_bytes(b"a verdict")
        assert tab.receive_bytes() == RELOAD
    assert server.heard == [OFFER]
    assert lind.get(FILE).status_code in (401, 403, 404, 503)


def test_without_a_login_cookie_nothing_reaches_streamlit():
    DEPLOYMENT.set_access(LIND)
    server = Server()
    stranger = server.browser()
    for path in ("/", FILE, "/_stcore/metrics", f"/?key={server.authenticator.key}"):
        assert stranger.get(path).status_code == 401
    assert stranger.put("/_stcore/upload_file/a/b").status_code == 401
    assert say(stranger, b"a click") == RELOAD
    assert server.people == []


def test_a_download_is_for_the_person_who_made_it_and_is_never_cached():
    DEPLOYMENT.set_access(f'{LIND}\npeople."berg@example.org" = {{ role = "viewer" }}')
    server = Server()
    lind, berg = server.browser("lind@example.org"), server.browser("berg@example.org")
    say(lind, OFFER)
    assert lind.get(FILE).headers["cache-control"] == "no-store"
    repeated = ForwardMsg(delta={"new_element": {"markdown": {"body": FILE}}})
    say(berg, repeated.SerializeToString())
    assert berg.get(FILE).status_code == 404


def test_only_the_key_makes_a_key_holder_and_it_leaves_the_address():
    server = Server()
    browser = server.browser()
    assert browser.get("/?key=öld").status_code == 403
    say(browser, b"", **{PERSON: KEY_HOLDER.to_json()})
    arrived = browser.get(f"/patients?cohort=a&key={server.authenticator.key}")
    assert arrived.url == "http://testserver/patients?cohort=a"
    say(browser, b"")
    assert server.people == [GUEST, KEY_HOLDER]
