"""What the latest loads did to a cohort's saved maps, so that undoing one forgets its matches."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from warehouse.store.generations import writer_lock
from warehouse.store.history import UNDOABLE_LOADS
from warehouse.store.home import write_durably


@dataclass(frozen=True)
class Rewrite:
    load_id: int
    suffix: str
    before: str | None
    after: str


def rewrite(map_file: Path, texts: Mapping[str, str], load_id: int | None) -> None:
    """Writes the files beside `map_file` that have these suffixes. The caller holds the lock."""
    if load_id is not None:
        made = [
            Rewrite(load_id, suffix, _text_of(map_file.with_suffix(suffix)), text)
            for suffix, text in texts.items()
        ]
        _record(map_file, [*_history(map_file), *made][-UNDOABLE_LOADS * len(texts) :])
    for suffix, text in texts.items():
        write_durably(map_file.with_suffix(suffix), text.encode())


def take_back(map_file: Path, load_id: int) -> None:
    """A file that has been changed since, as by hand, stays as it is."""
    with writer_lock():
        history = _history(map_file)
        for each in history:
            path = map_file.with_suffix(each.suffix)
            if each.load_id != load_id or _text_of(path) != each.after:
                continue
            if each.before is None:
                path.unlink()
            else:
                write_durably(path, each.before.encode())
        if history:
            _record(map_file, [each for each in history if each.load_id != load_id])


def _record(map_file: Path, history: list[Rewrite]) -> None:
    write_durably(map_file.with_suffix(".undo"), json.dumps(list(map(asdict, history))).encode())


def _history(map_file: Path) -> list[Rewrite]:
    return [Rewrite(**each) for each in json.loads(_text_of(map_file.with_suffix(".undo")) or "[]")]


def _text_of(path: Path) -> str | None:
    return path.read_bytes().decode() if path.exists() else None
