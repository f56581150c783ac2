"""A model file names each class with the module that held it in the release that wrote it."""

import io
import json
import warnings
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

SCHEMA = "schema.json"


def with_todays_modules(file: Path, own_types: Iterable[type]) -> bytes:
    """The content of the skops file, with each of these classes in its present module."""
    modules = {kind.__name__: kind.__module__ for kind in own_types}

    def relocated(node: dict[str, Any]) -> dict[str, Any]:
        if str(node.get("__module__")).startswith("models."):
            node["__module__"] = modules[node["__class__"]]
        return node

    content = io.BytesIO(file.read_bytes())
    # Of two members with one name the later is read, which spares repacking a large forest.
    with zipfile.ZipFile(content, "a") as archive, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Duplicate name")
        archive.writestr(
            SCHEMA, json.dumps(json.loads(archive.read(SCHEMA), object_hook=relocated))
        )
    return content.getvalue()
