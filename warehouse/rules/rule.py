"""What a rule is, and how one is written."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from warehouse.errors import UserError
from warehouse.rules.facts import rule_field
from warehouse.selection.conditions import Between, OneOf, Value
from warehouse.selection.fields import MONTHS_SINCE
from warehouse.selection.written_conditions import read_conditions, write_conditions

NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,79}")
TEXTS = ("title", "eligible", "standard", "source")
KEYS = (*TEXTS, "among", "met", "warn", "enabled")
LONGEST_TITLE = 80

Conditions = tuple[OneOf | Between, ...]


@dataclass(frozen=True)
class Rule:
    """An indicator or a warning: the patients whom it concerns, and the conditions that it
    tests."""

    name: str
    title: str
    among: Conditions
    tested: Conditions
    """The conditions under `met` or under `warn`."""
    is_warning: bool
    eligible: str = ""
    standard: str = ""
    """The tested conditions in the author's own words, as `eligible` is for those under `among`."""
    source: str = ""
    enabled: bool = True

    @classmethod
    def read(cls, name: str, written: object, values: Mapping[str, Sequence[Value]]) -> Self:
        """Parses and checks a written rule. `values` has the possible values of each field with a
        fixed list."""
        if not NAME.fullmatch(name):
            raise UserError("Name a rule with letters from a to z, digits and underscores.")
        if not isinstance(written, Mapping):
            raise UserError(f"Begin the rule with a line like [{name}].")
        if unknown := [key for key in written if key not in KEYS]:
            raise UserError(f"A rule has no part '{unknown[0]}'. Its parts are: {', '.join(KEYS)}.")
        texts = {key: written.get(key, "") for key in TEXTS}
        enabled = written.get("enabled", True)
        if not isinstance(enabled, bool) or not all(isinstance(t, str) for t in texts.values()):
            raise UserError(f"Put {', '.join(TEXTS)} in quotes, and make enabled true or false.")
        if not 0 < len(texts["title"].strip()) <= LONGEST_TITLE:
            raise UserError(f"Give the rule a title of up to {LONGEST_TITLE} characters.")
        if ("met" in written) == ("warn" in written):
            raise UserError("Give either `met`, for an indicator, or `warn`, for a warning.")
        among, tested = (
            read_conditions(part, rule_field, lambda f: values.get(f.name.partition(".")[0]))
            for part in (written.get("among", {}), written.get("met", written.get("warn")))
        )
        if not tested:
            raise UserError("Give at least one condition to meet, or to warn of.")
        warns = "warn" in written
        return cls(name, among=among, tested=tested, is_warning=warns, enabled=enabled, **texts)

    def written(self) -> dict[str, Any]:
        parts = {
            "title": self.title,
            "among": write_conditions(self.among),
            "warn" if self.is_warning else "met": write_conditions(self.tested),
            **{key: getattr(self, key) for key in TEXTS},
        }
        switch = {} if self.enabled else {"enabled": False}
        return {key: part for key, part in parts.items() if part} | switch

    @property
    def concerned(self) -> Conditions:
        """The conditions for the rule to concern a patient. They include being active, unless the
        rule has its own condition on `active`."""
        says_so = any(condition.field == "active" for condition in self.among)
        return self.among if says_so else (OneOf("active", (True,)), *self.among)

    @property
    def is_about_being_overdue(self) -> bool:
        """Whether a patient can fail the rule only by going too long without a test, visit or
        event."""
        return all(
            isinstance(condition, Between)
            and condition.field.startswith(MONTHS_SINCE + ".")
            and (condition.below if self.is_warning else condition.low) is None
            for condition in self.tested
        )

    @property
    def depends_on_edss(self) -> bool:
        return any(condition.field == "edss" for condition in (*self.among, *self.tested))

    @property
    def who_in_words(self) -> str:
        first = [] if self.concerned == self.among else ["Active patients"]
        return self.eligible or "; ".join([*first, *map(str, self.among)])

    @property
    def what_in_words(self) -> str:
        return self.standard or "; ".join(map(str, self.tested))
