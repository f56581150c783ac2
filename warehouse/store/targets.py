"""The registry's own targets for its indicators, in a settings file that holds for every cohort."""

from collections.abc import Mapping

from warehouse.errors import UserError
from warehouse.home import write_durably
from warehouse.rules.rules_file import all_rules, mistake_in_rules
from warehouse.settings import own_settings, settings_path

TARGETS_FILE = "indicator_targets.toml"
HEADING = "# The lowest acceptable share of each indicator, in percent.\n"


def targets() -> dict[str, float]:
    """The targets as shares from 0 to 1, for the indicators that have one."""
    return {name: percent / 100 for name, percent in _in_percent().items()}


def set_target(indicator: str, percent: float | None) -> None:
    """Saves an indicator's target, or removes it if `percent` is None."""
    import tomlkit

    changed = _in_percent() | {indicator: percent}
    kept = _checked({name: value for name, value in changed.items() if value is not None})
    write_durably(settings_path(TARGETS_FILE), (HEADING + tomlkit.dumps(kept)).encode())


def _in_percent() -> dict[str, float]:
    file = own_settings(TARGETS_FILE)
    return _checked(file.toml()) if file else {}


def _checked(written: Mapping[str, object]) -> dict[str, float]:
    checked, file = {}, settings_path(TARGETS_FILE)
    # The names cannot be checked against a rules file that has a mistake.
    rules = {} if mistake_in_rules() else all_rules()
    indicators = [name for name, rule in rules.items() if not rule.is_warning]
    for name, percent in written.items():
        if rules and name not in rules:
            raise UserError(
                f"{file}: '{name}' is not an indicator. The indicators are: "
                f"{', '.join(indicators)}."
            )
        # 0.9 is far likelier to be meant as a share than as nine in a thousand.
        if not isinstance(percent, int | float) or not 1 < percent <= 100:
            raise UserError(
                f"{file}: the target for {name} must be in percent, above 1 and up to "
                f"100, like this: {name} = 90"
            )
        checked[name] = percent
    return checked
