"""Finds declarations by their folder, so that adding one edits no list."""

import importlib
import pkgutil
from types import ModuleType
from typing import Any


def modules_in(package: str) -> dict[str, ModuleType]:
    path = importlib.import_module(package).__path__
    names = sorted(module.name for module in pkgutil.iter_modules(path))
    return {name: importlib.import_module(f"{package}.{name}") for name in names}


def declared_in(package: str, attribute: str) -> dict[str, Any]:
    """The named attribute of each module in the package that has it, by module name."""
    return {
        name: getattr(module, attribute)
        for name, module in modules_in(package).items()
        if hasattr(module, attribute)
    }
