"""The dashboard's users, with their roles and the sites that they may see."""

import json
from dataclasses import asdict, dataclass, replace
from enum import IntEnum
from typing import Self


class Role(IntEnum):
    """Each role may do everything that the lower roles may."""

    VIEWER = 1
    REVIEWER = 2
    MANAGER = 3


@dataclass(frozen=True)
class Person:
    role: Role
    email: str | None = None
    """The login's address, or None where no login is set up."""
    sites: tuple[str, ...] | None = None
    """The sites that the person may see, or None for every site."""
    real_cohorts: bool = True

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        raw = cls(**json.loads(text))
        return replace(raw, role=Role(raw.role), sites=raw.sites and tuple(raw.sites))


# Without a login, a browser either has the server's key or does not.
KEY_HOLDER = Person(Role.MANAGER)
GUEST = Person(Role.REVIEWER, real_cohorts=False)
