"""The login and the list of people, as set in the home's `secrets.toml`."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlsplit

from dashboard.shell.access.people import Person, Role
from warehouse.errors import UserError
from warehouse.store.home import home

OIDC_SETTINGS = ("redirect_uri", "client_id", "client_secret", "server_metadata_url")
CALLBACK_PATH = "/oauth2callback"
WORKING_DAY_HOURS = 10
ROLES = {role.name.lower(): role for role in Role}


@dataclass(frozen=True)
class Login:
    redirect_uri: str
    client_id: str
    client_secret: str
    server_metadata_url: str
    people: Mapping[str, Person]
    """By email address, in lower case."""
    hours: float

    @property
    def address(self) -> str:
        """Where people reach the dashboard."""
        return self.redirect_uri.removesuffix(CALLBACK_PATH)

    @property
    def host(self) -> str:
        return urlsplit(self.redirect_uri).hostname or ""


def secrets_file() -> Path:
    return home() / "secrets.toml"


def read_login() -> Login:
    """The settings as they are now. A mistake in them lets nobody in, rather than too many."""
    path = secrets_file()
    try:
        return _parse(path.read_text("utf-8-sig") if path.exists() else "")
    except (OSError, ValueError) as error:
        raise UserError(f"{path} cannot be read as TOML: {error}") from error


@lru_cache(maxsize=1)
def _parse(text: str) -> Login:
    secrets = _table(tomllib.loads(text), "the top level", ("auth", "access"))
    auth = _table(secrets.get("auth", {}), "auth")
    access = _table(secrets.get("access", {}), "access", ("allowed", "people", "login_hours"))
    people = _people(access)
    missing = [f"auth.{name}" for name in OIDC_SETTINGS if not auth.get(name)]
    if not people:
        missing.append("access.allowed (a list of email addresses) or access.people")
    if missing:
        _refuse(f"a login, which any address beyond loopback requires, needs {', '.join(missing)}")
    if urlsplit(str(auth["redirect_uri"])).path != CALLBACK_PATH:
        _refuse(f"auth.redirect_uri must be like https://ranvier.example.org{CALLBACK_PATH}")
    hours = access.get("login_hours", WORKING_DAY_HOURS)
    if not isinstance(hours, int | float) or not 0 < hours <= 24 * 365:
        _refuse("access.login_hours must be a number above 0, and at most a year's")
    return Login(**{name: str(auth[name]) for name in OIDC_SETTINGS}, people=people, hours=hours)


def _people(access: Mapping[str, Any]) -> dict[str, Person]:
    allowed = _texts(access.get("allowed", []), "access.allowed")
    listed = _table(access.get("people", {}), "access.people")
    people = [_person(email, {"role": "manager"}) for email in allowed]
    # These come last, so that a limit holds for someone who was also left in `allowed`.
    people += [_person(email, entry) for email, entry in listed.items()]
    return {person.email: person for person in people if person.email}


def _person(email: str, entry: object) -> Person:
    name = f'access.people."{email}"'
    entry = _table(entry, name, ("role", "sites"))
    role = ROLES.get(str(entry.get("role")))
    if role is None:
        _refuse(f"{name} needs a role, one of {', '.join(ROLES)}")
    sites = _texts(entry["sites"], f"{name}.sites") if "sites" in entry else None
    if sites == ():
        _refuse(f"{name}.sites is empty. Name a site, or leave it out for every site")
    if sites and role is Role.MANAGER:
        _refuse(f"{name} cannot be limited to sites, because a manager replaces whole cohorts")
    return Person(role, email.strip().lower(), sites)


def _table(value: object, name: str, known: tuple[str, ...] = ()) -> Mapping[str, Any]:
    if not isinstance(value, dict):
        _refuse(f"{name} must be a table")
    if known and (unknown := sorted(set(value) - set(known))):
        _refuse(f"{name} has no setting '{unknown[0]}'. It takes {', '.join(known)}")
    return value


def _texts(value: object, name: str) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        _refuse(f'{name} must be a list of quoted texts, such as ["one", "two"]')
    return tuple(value)


def _refuse(reason: str) -> NoReturn:
    raise UserError(f"In {secrets_file()}, {reason}. See docs/deployment.md.")
