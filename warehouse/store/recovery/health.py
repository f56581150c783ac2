"""Whether everything in the home still reads as it was written."""

import zipfile
from pathlib import Path

from warehouse.errors import UserError
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.drafts import open_current
from warehouse.store.leftovers import model_files
from warehouse.store.pointer import current_generation
from warehouse.store.recovery.damage import UNREADABLE_ZIP, DamagedError, verify_warehouse


def require_undamaged() -> None:
    if found := find_damage():
        raise UserError("\n".join(found))


def find_damage() -> list[str]:
    """A message for each damaged store, saying what is wrong and what to do. Reads every stored
    value."""
    found = []
    for verify in (_verify_warehouse_and_models, DurableStore().verify):
        try:
            verify()
        except DamagedError as error:
            found.append(str(error))
    return found


def _verify_warehouse_and_models() -> None:
    generation = current_generation()
    if generation is None:
        return
    try:
        verify_warehouse(generation)
        with open_current() as db:
            models = sorted(model_files(db))
        for path in models:
            _verify_model(path)
    except UserError:
        if current_generation() == generation:
            raise
        _verify_warehouse_and_models()  # A writer removed these files as they were being read.


def _verify_model(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            if altered := archive.testzip():
                raise zipfile.BadZipFile(f"{altered} is altered")
    except (OSError, ValueError, *UNREADABLE_ZIP) as error:
        raise DamagedError(
            f"The model file {path} is damaged ({error}). `ranvier restore FILE` brings back a "
            "backup. Without one, train again and then run `ranvier prune --keep 0`.",
            str(error),
        ) from error
