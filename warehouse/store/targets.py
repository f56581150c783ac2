"""The registry's own targets for its indicators, in a settings file that holds for every cohort."""

import tomllib
from collections.abc import Mapping
from pathlib import Path

import tomli_w

from warehouse.errors import UserError
from warehouse.outcomes.indicators import INDICATORS
from warehouse.store.home import folder, write_durably

HEADING = f"# The lowest acceptable share, in percent, for any of: {', '.join(INDICATORS)}\n"


def targets_file() -> Path:
    return folder("settings") / "indicator_targets.toml"


def targets() -> dict[str, float]:
    """As shares from 0 to 1, for the indicators that have one."""
    return {name: percent / 100 for name, percent in _in_percent().items()}


def set_target(indicator: str, percent: float | None) -> None:
    """None takes the target away."""
    changed = _in_percent() | {indicator: percent}
    kept = _checked({name: value for name, value in changed.items() if value is not None})
    write_durably(targets_file(), (HEADING + tomli_w.dumps(kept)).encode())


def _in_percent() -> dict[str, float]:
    path = targets_file()
    if not path.exists():
        return {}
    try:
        return _checked(tomllib.loads(path.read_text("utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(
            f"{path} cannot be read: {error}. Write each line like this: edss_recorded = 90"
        ) from error


def _checked(written: Mapping[str, object]) -> dict[str, float]:
    checked = {}
    for name, percent in written.items():
        if name not in INDICATORS:
            raise UserError(
                f"{targets_file()}: '{name}' is no indicator. They are: {', '.join(INDICATORS)}."
            )
        # 0.9 is far likelier to be meant as a share than as nine in a thousand.
        if not isinstance(percent, int | float) or not 1 < percent <= 100:
            raise UserError(
                f"{targets_file()}: the target for {name} must be in percent, above 1 and up to "
                f"100, like this: {name} = 90"
            )
        checked[name] = percent
    return checked
