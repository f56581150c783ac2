"""Finds declarations by scanning a package, so that a new one needs no entry in a list."""

import importlib
import pkgutil
from typing import Any


def declared_in(package: str, attribute: str) -> dict[str, Any]:
    """The named attribute of each module in the package that has it, by module name."""
    path = importlib.import_module(package).__path__
    names = sorted(module.name for module in pkgutil.iter_modules(path))
    modules = {name: importlib.import_module(f"{package}.{name}") for name in names}
    return {
        name: getattr(module, attribute)
        for name, module in modules.items()
        if hasattr(module, attribute)
    }
