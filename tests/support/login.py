"""A shared deployment on loopback: a login provider, a TLS proxy, and a server behind it."""

from contextlib import contextmanager
from dataclasses import dataclass
from operator import attrgetter

import pytest
from authlib.oauth2.rfc6749 import OAuth2Request
from oidc_provider_mock import User, run_server_in_thread
from oidc_provider_mock._app import OpenIDCode

from tests.support.browser import free_port, serving
from tests.support.tls import tls_proxy
from warehouse.home import home, write_durably

AUTH = """
[auth]
redirect_uri = "{address}/oauth2callback"
client_id = "ranvier"
client_secret = "for the mock provider"
server_metadata_url = "http://localhost:{provider}/.well-known/openid-configuration"
[access]
"""
# The mock was written for an Authlib before 1.10, which moved these.
MOVED = {
    OAuth2Request: {
        name: property(attrgetter(f"payload.{name}")) for name in ("redirect_uri", "data")
    },
    OpenIDCode: {
        "get_client_claims": lambda self, client: {"iss": self.get_jwt_config(None)["iss"]},
        "resolve_client_private_key": lambda self, client: self.get_jwt_config(None)["key"],
    },
}


@contextmanager
def login_provider(*names):
    """Yield the provider's port. Each person's address is `<name>@example.org`.

    The provider vouches for all but that of the person named `unverified`.
    """
    people = [
        User(
            sub=name,
            claims={"email": f"{name}@example.org", "email_verified": name != "unverified"},
        )
        for name in names
    ]
    with pytest.MonkeyPatch.context() as patch, run_server_in_thread(user_claims=people) as server:
        for owner, attributes in MOVED.items():
            for name, value in attributes.items():
                patch.setattr(owner, name, value, raising=False)
        yield server.server_port


@dataclass
class Deployment:
    address: str
    provider: int

    def set_access(self, access):
        """Write secrets.toml, with `access` as its [access] table."""
        auth = AUTH.format(address=self.address, provider=self.provider)
        write_durably(home() / "secrets.toml", (auth + access).encode())

    def log_in(self, page, name, path=""):
        page.goto(f"{self.address}/{path}")
        page.get_by_role("link", name="Log in").click()
        page.get_by_role("button", name=name).click()
        page.wait_for_url(f"{self.address}/**")


@contextmanager
def deployed(access, *names):
    """Serve the current home over TLS, with a provider at which `names` can log in."""
    port = free_port()
    with login_provider(*names) as provider, tls_proxy(port) as public_port:
        # Chromium takes any name under `localhost` for loopback.
        deployment = Deployment(f"https://ranvier.localhost:{public_port}", provider)
        deployment.set_access(access)
        with serving(port=port):
            yield deployment
