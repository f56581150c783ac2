"""Where Ranvier wrote its backups, so that an erasure can name those that still hold a patient."""

from pathlib import Path

from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.durable_tables import DurableTable

DURABLE = DurableTable("backups", {"path": str}, key=("path",), about_erasures=True)


def note(path: Path) -> None:
    with DurableStore().writing() as store:
        store.append(DURABLE, {"path": str(path.resolve())})


def paths() -> list[Path]:
    return list(map(Path, DurableStore().frame(DURABLE)["path"]))
