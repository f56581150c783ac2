"""The file format of fitted models: a zip archive of one JSON document and NumPy arrays.

A file holds numbers, text and the names of `Storable` classes, and no library's objects. So opening
one runs no code, and a new version of a library cannot make it unreadable.
"""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, ClassVar

import numpy as np

DOCUMENT = "model.json"
ARRAY, CLASS = "$array", "$class"


class Storable:
    """A dataclass that an archive may hold. Stored files rely on its name and its fields' names."""

    by_name: ClassVar[dict[str, type]] = {}

    def __init_subclass__(cls) -> None:
        Storable.by_name[cls.__name__] = cls


def write_archive(content: object, attachments: Mapping[str, str] | None = None) -> bytes:
    """The bytes of an archive. Attachments are text files for people, and are never read back."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def as_json(value: Any) -> object:
            if isinstance(value, Storable):
                own = {field.name: getattr(value, field.name) for field in fields(value)}  # type: ignore[arg-type]
                return {CLASS: type(value).__name__, **own}
            name = f"arrays/{len(archive.namelist())}.npy"
            with archive.open(name, "w") as member:
                np.lib.format.write_array(member, value, allow_pickle=False)
            return {ARRAY: name}

        archive.writestr(DOCUMENT, json.dumps(content, default=as_json, indent=1))
        for name, text in (attachments or {}).items():
            archive.writestr(name, text)
    return file.getvalue()


def read_archive(archive: zipfile.ZipFile) -> Any:
    """The object that an archive holds. Only `Storable` classes are constructed."""
    # Each array is read once at most, so the archive's size limits the memory that it takes.
    unread = {member.filename: member for member in archive.infolist()}

    def from_json(node: dict[str, Any]) -> object:
        if CLASS in node:
            return Storable.by_name[node.pop(CLASS)](**node)
        if ARRAY in node:
            content = io.BytesIO(read_member(archive, unread.pop(node[ARRAY])))
            return np.lib.format.read_array(content, allow_pickle=False)
        return node

    return json.loads(read_member(archive, unread[DOCUMENT]), object_hook=from_json)


def has_undeclared_classes(archive: zipfile.ZipFile) -> bool:
    """Whether the archive names a class whose module has not been imported yet."""
    names: set[str | None] = set()
    document = read_member(archive, archive.getinfo(DOCUMENT))
    json.loads(document, object_hook=lambda node: names.add(node.get(CLASS)))
    return not names <= {None, *Storable.by_name}


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """A member's content, with its checksum verified and no more unpacked than its stated size."""
    # zipfile limits how much it unpacks at once for deflate alone.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(f"{member.filename} has an unexpected compression.")
    with archive.open(member) as file:
        return file.read(member.file_size)
