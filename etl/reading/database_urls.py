"""Database URLs, and keeping their passwords out of everything that is stored or printed."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from warehouse.errors import UserError

if TYPE_CHECKING:
    from sqlalchemy import URL

PASSWORD_VARIABLE = "RANVIER_DATABASE_PASSWORD"
EXAMPLE = "postgresql://reader@server/registry"
SECRET_SETTING = re.compile(r"(?i)(pass(word|wd|phrase)?|pwd|secret|token)\w{0,4}(?<!file)\s*=")
"""A setting that holds a password, such as `password=` or `sslpassword=`, but not `passfile=`."""
MEANT_AS_URL = re.compile(rf"{SECRET_SETTING.pattern}|://|^[\w+]{{2,}}:/|:[^/\\]*@")
"""Matches URLs, and also mistyped URLs, whose password an error about a missing file would
print."""


def location_of(given: str | Path) -> str | Path:
    """The location as a URL in text, or as an absolute path."""
    if os.path.exists(given) or not MEANT_AS_URL.search(str(given)):  # noqa: PTH110
        return Path(given).absolute()
    url = parse_url(str(given))
    file = url.database if url.get_backend_name() == "sqlite" else None
    return Path(file).absolute() if file else str(given)


def parse_url(text: str) -> "URL":
    import sqlalchemy

    try:
        # After a second @, the rest of a password would be taken for the server's name.
        if text.count("@") < 2:
            url = sqlalchemy.make_url(re.sub(r"^postgres:", "postgresql:", text))
            # After a slip such as & for ?, a password would be printed as the database's name.
            before_settings = f"{url.username} {url.password} {url.host} {url.database}"
            if not SECRET_SETTING.search(before_settings) and "@" not in (url.database or ""):
                return url
    except (sqlalchemy.exc.ArgumentError, ValueError):
        pass
    raise UserError(
        f"That database URL cannot be read. Write it like {EXAMPLE}, with %40 for any other @. "
        "It is not repeated here, since it may hold a password."
    )


def without_password(text: str) -> str:
    """The URL with every password removed.

    >>> without_password("postgresql://ann:secret@server/ms?sslmode=require&sslpassword=secret")
    'postgresql://ann@server/ms?sslmode=require'
    """
    url = parse_url(text)
    return str(url._replace(password=None).difference_update_query(_secret_settings(url)))


def with_password(url: "URL") -> "URL":
    """The URL with the password from the environment, if it has none of its own. If neither has a
    password, the driver looks in its own files."""
    password = os.environ.get(PASSWORD_VARIABLE)
    return url.set(password=password) if password and not has_password(url) else url


def has_password(url: "URL") -> bool:
    return bool(url.password or _secret_settings(url))


def hide_passwords(message: str, url: "URL") -> str:
    """The message with the URL's passwords masked, since a driver may quote what it was given."""
    secrets = (url.password, *(v for values in _secret_settings(url).values() for v in values))
    for secret in filter(None, secrets):
        message = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", message)
    return message


def _secret_settings(url: "URL") -> dict[str, Sequence[str]]:
    settings = url.normalized_query.items()
    return {key: each for key, each in settings if SECRET_SETTING.search(f"{key}=")}
