"""The login and the list of people, as set in the home's `secrets.toml`."""

import tomllib
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from dashboard.shell.access.people import Person, Role
from warehouse.errors import UserError
from warehouse.home import home
from warehouse.validation import SettingsTable, in_words

CALLBACK_PATH = "/oauth2callback"
WORKING_DAY_HOURS = 10
ROLES = {role.name.lower(): role for role in Role}


class Auth(BaseModel, frozen=True, coerce_numbers_to_str=True, str_min_length=1):
    redirect_uri: str
    client_id: str
    client_secret: str
    server_metadata_url: str

    @field_validator("redirect_uri")
    @classmethod
    def _ends_in_callback(cls, uri: str) -> str:
        if urlsplit(uri).path != CALLBACK_PATH:
            raise ValueError(f"must be like https://ranvier.example.org{CALLBACK_PATH}")
        return uri


class Grant(SettingsTable):
    role: str = ""
    sites: list[str] | None = None

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.role not in ROLES:
            raise ValueError(f"needs a role, one of {', '.join(ROLES)}")
        if self.sites == []:
            raise ValueError("sees nothing, as sites is empty. Leave it out for every site")
        if self.sites and ROLES[self.role] is Role.MANAGER:
            raise ValueError("cannot be limited to sites, because a manager replaces whole cohorts")
        return self

    def to(self, email: str) -> Person:
        return Person(ROLES[self.role], email, tuple(self.sites) if self.sites else None)


class Access(SettingsTable):
    allowed: list[str] = Field(default_factory=list)
    people: dict[str, Grant] = Field(default_factory=dict)
    login_hours: float = Field(WORKING_DAY_HOURS, gt=0, le=24 * 365)

    @cached_property
    def by_email(self) -> dict[str, Person]:
        """Everyone who may log in, by email address in lower case."""
        # `people` comes last, so that a limit holds for someone who was also left in `allowed`.
        grants = [*((email, Grant(role="manager")) for email in self.allowed), *self.people.items()]
        return {email: grant.to(email) for text, grant in grants if (email := text.strip().lower())}

    @model_validator(mode="after")
    def _names_someone(self) -> Self:
        if not self.by_email:
            raise ValueError("needs access.allowed (a list of email addresses) or access.people")
        return self


class Login(SettingsTable):
    # An absent table is validated as an empty table, so that the error names the missing keys.
    auth: Auth = Field({}, validate_default=True)
    access: Access = Field({}, validate_default=True)

    @property
    def address(self) -> str:
        """The dashboard's public URL."""
        return self.auth.redirect_uri.removesuffix(CALLBACK_PATH)

    @property
    def host(self) -> str:
        return urlsplit(self.auth.redirect_uri).hostname or ""


def secrets_file() -> Path:
    return home() / "secrets.toml"


def read_login() -> Login:
    """Read the current login settings. A mistake in them raises an error, so nobody gets in."""
    path = secrets_file()
    try:
        return _parse(path.read_text("utf-8-sig") if path.exists() else "")
    except ValidationError as error:
        # Not chained, because pydantic's own message quotes the secrets.
        raise UserError(
            f"Serving other computers requires a login, and {path} does not set one up. "
            f"{in_words(error)} See docs/deployment.md."
        ) from None
    except (OSError, ValueError) as error:
        raise UserError(f"{path} cannot be read as TOML: {error}") from error


@lru_cache(maxsize=1)
def _parse(text: str) -> Login:
    return Login.model_validate(tomllib.loads(text))
