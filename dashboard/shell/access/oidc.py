"""Logging in and out at the registry's OpenID Connect provider."""

import logging
import time
from typing import Any
from urllib.parse import urlencode

from authlib.integrations.starlette_client import OAuth
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from dashboard.shell.access.authenticator import Authenticator, Identity
from dashboard.shell.access.notice import notice
from dashboard.shell.access.settings import CALLBACK_PATH, Login

# These routes replace Streamlit's, whose logins last 30 days and cannot be ended by the server.
LOGIN_PATH, LOGOUT_PATH = "/auth/login", "/auth/logout"
WANTED = "wanted_page"

log = logging.getLogger(__name__)


def login_link(login: Login, page: str) -> str:
    return f"{login.address}{LOGIN_PATH}?{urlencode({'next': page})}"


def login_routes(authenticator: Authenticator) -> list[Route]:
    async def start(request: Request) -> Response:
        if (login := authenticator.login()) is None:
            return RedirectResponse("/")
        page = request.session[WANTED] = "/" + request.query_params.get("next", "").lstrip("/")
        try:
            return await _provider(login).authorize_redirect(request, login.auth.redirect_uri)
        except Exception as error:
            return _failure("The login service does not answer.", error, login, page)

    async def finish(request: Request) -> Response:
        # The provider also sends people here after Log out.
        if (login := authenticator.login()) is None or not {"code", "error"} & set(
            request.query_params
        ):
            return RedirectResponse("/")
        page = request.session.get(WANTED, "/")
        try:
            token = await _provider(login).authorize_access_token(request)
            identity = Identity(_email(token["userinfo"]), token["id_token"], time.time())
        except Exception as error:
            return _failure("The login did not go through.", error, login, page)
        response = RedirectResponse(login.address + page)
        authenticator.log_out(request)
        authenticator.log_in(response, identity, login)
        return response

    async def end(request: Request) -> Response:
        identity, login = authenticator.log_out(request), authenticator.login()
        if identity and login:
            try:
                return await _provider(login).logout_redirect(
                    request,
                    login.auth.redirect_uri,
                    identity.id_token,
                    client_id=login.auth.client_id,
                )
            except Exception as error:
                log.info("Logged out here, but not at the provider: %r", error)
        return RedirectResponse("/")

    return [Route(LOGIN_PATH, start), Route(CALLBACK_PATH, finish), Route(LOGOUT_PATH, end)]


def _provider(login: Login) -> Any:
    return OAuth().register(
        "provider",
        client_id=login.auth.client_id,
        client_secret=login.auth.client_secret,
        server_metadata_url=login.auth.server_metadata_url,
        client_kwargs={
            "scope": "openid email profile",
            "prompt": "select_account",
            "code_challenge_method": "S256",
        },
    )


def _email(claims: dict[str, object]) -> str:
    """The account's address in lower case, or "" if the provider says that it is unverified.

    Some providers omit `email_verified`, so an absent claim is accepted.
    """
    is_denied = str(claims.get("email_verified")).lower() == "false"
    return "" if is_denied else str(claims.get("email", "")).lower()


def _failure(text: str, error: Exception, login: Login, page: str) -> Response:
    log.warning("%s %r", text, error)
    advice = "If this happens again, tell whoever runs Ranvier."
    return notice(502, f"{text} {advice}", "Try again", login_link(login, page))
