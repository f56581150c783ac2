"""What the methods of a home have in common."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial, wraps
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from ranvier.progress import steps_in_terminal
from warehouse.home import home, run_in_home
from warehouse.progress import named_step


class Folder:
    _named_mistake: str | None = None

    def __init__(self, path: str | Path | None = None) -> None:
        self.path = home() if path is None else run_in_home(Path(path), home)

    def __repr__(self) -> str:
        return f"ranvier.open({str(self.path)!r})"

    def _name_a_mistake_in_rules(self) -> None:
        """Prints a mistake in the registry's rules file, once."""
        if (self.path / "settings" / "rules.toml").exists():  # The import below is slow.
            from warehouse.rules.rules_file import mistake_in_rules

            mistake = run_in_home(self.path, mistake_in_rules)
            if mistake and mistake != self._named_mistake:
                with named_step(None):  # The spinner would rewrap the text and obey its controls.
                    print(f"Warning: {mistake}", file=sys.stderr)
            self._named_mistake = mistake


@dataclass(frozen=True, kw_only=True)
class Result:
    messages: list[str] = field(repr=False)
    """The lines that the command prints."""

    def __str__(self) -> str:
        return "\n".join(self.messages)


Self = TypeVar("Self", bound=Folder)
Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
Method = Callable[Concatenate[Self, Arguments], Returned]


def in_home(
    step: str,
) -> Callable[[Method[Self, Arguments, Returned]], Method[Self, Arguments, Returned]]:
    """Runs a method in its object's home, and leaves no file of the warehouse open.

    `step` is what a terminal shows while the method runs.
    """

    def decorate(method: Method[Self, Arguments, Returned]) -> Method[Self, Arguments, Returned]:
        @wraps(method)
        def run(self: Self, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
            with steps_in_terminal(), named_step(step):
                from warehouse.read.snapshot import close_snapshot

                self._name_a_mistake_in_rules()
                try:
                    return run_in_home(self.path, partial(method, self, *args, **kwargs))
                finally:
                    close_snapshot()

        return run

    return decorate
