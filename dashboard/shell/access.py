"""Who may come in, as set in the home's `secrets.toml`."""

import ipaddress
import tomllib
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from warehouse.errors import UserError
from warehouse.store.home import home

OIDC_SETTINGS = (
    "redirect_uri",
    "cookie_secret",
    "client_id",
    "client_secret",
    "server_metadata_url",
)
MIN_COOKIE_SECRET = 32


@dataclass(frozen=True)
class Login:
    allowed: frozenset[str]
    """Email addresses, in lower case."""
    host: str
    """The name by which people reach the dashboard."""


def secrets_file() -> Path:
    return home() / "secrets.toml"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def login_for(host: str) -> Login | None:
    """None only if the server listens on loopback and no login is configured."""
    path = secrets_file()
    if not path.exists() and is_loopback(host):
        return None
    try:
        secrets = tomllib.loads(path.read_text("utf-8")) if path.exists() else {}
    except ValueError as error:
        raise UserError(f"{path} is not valid TOML: {error}") from error
    auth, allowed = secrets.get("auth", {}), secrets.get("access", {}).get("allowed")
    missing = [f"auth.{name}" for name in OIDC_SETTINGS if not auth.get(name)]
    if not allowed or not isinstance(allowed, list):
        missing.append("access.allowed (a list of email addresses)")
    if missing:
        raise UserError(
            f"Serving on {host} with a login, which any address beyond loopback requires, needs "
            f"these in {path}: {', '.join(missing)}. See docs/deployment.md."
        )
    if len(str(auth["cookie_secret"])) < MIN_COOKIE_SECRET:
        raise UserError(
            f"auth.cookie_secret in {path} must be at least {MIN_COOKIE_SECRET} random characters: "
            "whoever guesses it can log in as anyone."
        )
    public_host = urlsplit(auth["redirect_uri"]).hostname or ""
    return Login(frozenset(str(email).strip().lower() for email in allowed), public_host)
