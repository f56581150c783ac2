"""A local OpenID Connect provider, at which anyone listed logs in with one click."""

from contextlib import contextmanager
from operator import attrgetter

import pytest
from authlib.oauth2.rfc6749 import OAuth2Request
from oidc_provider_mock import User, run_server_in_thread
from oidc_provider_mock._app import OpenIDCode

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
    """Yield the provider's port. Each person's address is `<name>@example.org`."""
    people = [User(sub=name, claims={"email": f"{name}@example.org"}) for name in names]
    with pytest.MonkeyPatch.context() as patch, run_server_in_thread(user_claims=people) as server:
        for owner, attributes in MOVED.items():
            for name, value in attributes.items():
                patch.setattr(owner, name, value, raising=False)
        yield server.server_port
