"""The rules that Ranvier ships, and the registry's own in `settings/rules.toml`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

from warehouse.errors import UserError
from warehouse.home import write_durably, writer_lock
from warehouse.outcomes.drugs import EFFICACY_TIERS, known_drugs
from warehouse.rules.rule import Rule
from warehouse.selection.conditions import Value
from warehouse.selection.fields import COURSE_ORDER, DAY_FIELDS, EVENT
from warehouse.settings import SettingsFile, own_settings, settings_path, shipped

SHIPPED_RULES = Path(__file__).with_name("rules.toml")
MOST_RULES = 100


def possible_values() -> dict[str, Sequence[Value]]:
    """The possible values of each field that has a fixed list of them."""
    return {
        **{field.name: (True, False) for field in DAY_FIELDS if not field.step},
        **dict.fromkeys(("active", EVENT), (True, False)),
        "sex": ("female", "male"),
        "course": COURSE_ORDER,
        "onset_course": ("relapsing onset", "progressive onset"),
        "efficacy": ("none", *EFFICACY_TIERS, "other"),
        "treatment": ("none", *(drug.generic_name for drug in known_drugs())),
    }


def shipped_rules() -> dict[str, Rule]:
    return _read(shipped(SHIPPED_RULES), {})


def all_rules() -> dict[str, Rule]:
    """The shipped rules and then the registry's own, including rules that are switched off."""
    rules, own = shipped_rules(), own_settings(SHIPPED_RULES.name)
    return rules | _read(own, rules) if own else rules


def mistake_in_rules() -> str | None:
    """What to tell people if the registry's file has a mistake."""
    try:
        if own_settings(SHIPPED_RULES.name):
            all_rules()
    except UserError as error:
        return f"Each cohort keeps its earlier rules until this mistake is corrected. {error}"
    return None


def _read(file: SettingsFile, earlier: Mapping[str, Rule]) -> dict[str, Rule]:
    rules, values, entries = {}, possible_values(), file.toml()
    if len(entries) > MOST_RULES:
        raise UserError(f"{file} has {len(entries)} rules, and Ranvier takes up to {MOST_RULES}.")
    for name, written in entries.items():
        if name in earlier and isinstance(written, dict) and written.keys() == {"enabled"}:
            written = earlier[name].written() | written
        try:
            rules[name] = Rule.read(name, written, values)
        except UserError as error:
            raise UserError(f"{file}, rule '{name}': {error}") from error
    return rules


def name_for(title: str) -> str:
    """A name for a new rule, which no other rule has."""
    words = re.findall(
        r"[a-z0-9]+", normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    )
    stem = "_".join(words if words and words[0][0].isalpha() else ["rule", *words])[:60]
    names = (stem if number == 1 else f"{stem}_{number}" for number in range(1, 2 * MOST_RULES))
    taken = all_rules()
    return next(name for name in names if name not in taken)


def refuse_if_changed(name: str, opened: Rule | None) -> None:
    if all_rules().get(name) != opened:
        raise UserError(
            "Someone changed this rule while you had it open, so nothing was saved. Reload the "
            "page to see their version."
        )


def save_rule(name: str, rule: Rule | None, *, replaces: Rule | None) -> None:
    """Write one rule to the registry's file, and keep the rest of the file as it is.

    None takes the rule out, which brings back a shipped rule of that name. `replaces` is the rule
    that the person had open, so that nobody overwrites another's change unseen.
    """
    import tomlkit

    if rule:  # So that a mistake in the form is not reported as one in the file.
        Rule.read(name, rule.written(), possible_values())
    with writer_lock():
        refuse_if_changed(name, replaces)
        rules, own = all_rules(), own_settings(SHIPPED_RULES.name)
        if rule and any(r.title == rule.title and r.name != name for r in rules.values()):
            raise UserError(f"There is already a rule called “{rule.title}”. Choose another title.")
        document = tomlkit.parse(own.content.decode("utf-8-sig") if own else "")
        # A copy of a shipped rule would hide the corrections that a later Ranvier makes to it.
        ours = shipped_rules().get(name)
        if rule is None or rule == ours:
            document.pop(name, None)
        elif replace(rule, enabled=True) == ours:
            document[name] = {"enabled": False}
        else:
            document[name] = entry = tomlkit.table()
            for key, part in rule.written().items():
                if isinstance(part, dict):
                    conditions, part = part, tomlkit.inline_table()
                    part.update(conditions)
                entry[key] = part
        changed = SettingsFile(settings_path(SHIPPED_RULES.name), document.as_string().encode())
        _read(changed, shipped_rules())
        write_durably(changed.path, changed.content)
