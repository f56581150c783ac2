"""Identifies a browser's user from its cookie, which holds the server's key or a login token.

The key and the tokens are kept only in the server's memory, so Log out ends a login, and a restart
ends them all.
"""

import secrets
import time
from dataclasses import dataclass

from starlette.requests import HTTPConnection
from starlette.responses import Response

from dashboard.shell.access.people import GUEST, KEY_HOLDER, Person
from dashboard.shell.access.settings import Login, read_login, secrets_file

HOUR_SECONDS = 3600
KEY_COOKIE_HOURS = 24 * 30


@dataclass(frozen=True)
class Identity:
    """A login that the OpenID Connect provider has confirmed."""

    email: str
    id_token: str
    since: float


class Authenticator:
    def __init__(self, port: int, *, needs_login: bool) -> None:
        self.key = secrets.token_urlsafe()
        self._cookie = f"ranvier_{port}"  # Browsers share a host's cookies between its ports.
        self._needs_login = needs_login
        self._identities: dict[str, Identity] = {}

    def login(self) -> Login | None:
        """Return the login settings, or None if the server needs no login.

        Once a login has been needed, deleting its settings is an error. It does not give everyone
        access.
        """
        self._needs_login = self._needs_login or secrets_file().exists()
        return read_login() if self._needs_login else None

    def person(self, browser: HTTPConnection) -> Person | None:
        login = self.login()
        if login is None:
            return KEY_HOLDER if self.is_key(self._token(browser)) else GUEST
        identity = self.identity(browser, login)
        return login.access.by_email.get(identity.email) if identity else None

    def identity(self, browser: HTTPConnection, login: Login) -> Identity | None:
        identity = self._identities.get(self._token(browser))
        return identity if identity and _is_unexpired(identity, login) else None

    def is_key(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(), self.key.encode())

    def set_key_cookie(self, response: Response) -> None:
        self._set_cookie(response, self.key, KEY_COOKIE_HOURS, secure=False)

    def log_in(self, response: Response, identity: Identity, login: Login) -> None:
        token = secrets.token_urlsafe()
        still_open = {t: each for t, each in self._identities.items() if _is_unexpired(each, login)}
        self._identities = still_open | {token: identity}
        self._set_cookie(
            response, token, login.access.login_hours, secure=login.address.startswith("https:")
        )

    def log_out(self, browser: HTTPConnection) -> Identity | None:
        return self._identities.pop(self._token(browser), None)

    def _token(self, browser: HTTPConnection) -> str:
        return browser.cookies.get(self._cookie, "")

    def _set_cookie(self, response: Response, value: str, hours: float, *, secure: bool) -> None:
        max_age = round(hours * HOUR_SECONDS)
        response.set_cookie(self._cookie, value, max_age, secure=secure, httponly=True)


def _is_unexpired(identity: Identity, login: Login) -> bool:
    return time.time() - identity.since < login.access.login_hours * HOUR_SECONDS
