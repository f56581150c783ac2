"""The pointer file, which names the current generation among the files in `warehouse/`."""

import re
from contextlib import suppress
from pathlib import Path

from warehouse.home import folder, retry_while_locked, write_durably
from warehouse.store.recovery.damage import DamagedWarehouseError

RANDOM_NAME = "[0-9a-f]{32}"
GENERATION = re.compile(rf"{RANDOM_NAME}\.duckdb")
"""The pattern of a generation's file name. A file gets such a name only once it is complete."""


def current_generation() -> Path | None:
    """The published warehouse's file, or None if nothing was ever published."""
    if named := named_generation():
        return named
    found = [path for path in folder("warehouse").iterdir() if GENERATION.fullmatch(path.name)]
    if len(found) == 1 or not (found or _pointer().exists()):
        return next(iter(found), None)
    if named := named_generation():  # The very first writer has published meanwhile.
        return named
    choice = f"; write the right one of {', '.join(sorted(p.name for p in found))} in it"
    raise DamagedWarehouseError(f"{_pointer()} names no warehouse file{choice if found else ''}")


def named_generation() -> Path | None:
    """The file that the pointer names, unless the pointer is missing or garbled."""
    with suppress(FileNotFoundError):
        name = retry_while_locked(_pointer().read_bytes).decode("ascii", "replace").strip()
        if GENERATION.fullmatch(name):
            return folder("warehouse") / name
    return None


def point_to(generation: Path) -> None:
    write_durably(_pointer(), generation.name.encode("ascii"))


def _pointer() -> Path:
    return folder("warehouse") / "current"
