"""The methods of a home, by job. Each imports its work lazily, so that Ranvier starts quickly."""

from importlib.util import find_spec
from pathlib import Path


def _require_own_packages() -> None:
    """Refuse to start if a user's file, such as `etl.py`, hides one of Ranvier's packages.

    Python looks beside a notebook first, so Ranvier would otherwise run that file.
    """
    for name in ("dashboard", "etl", "models", "warehouse"):
        spec = find_spec(name)
        found = Path(spec.origin).resolve() if spec and spec.origin else None
        if found and not found.is_relative_to(Path(__file__).resolve().parents[2] / name):
            raise ImportError(
                f"{found} hides the part of Ranvier that is called '{name}'. Rename that file or "
                "its folder, or work in another folder."
            )


_require_own_packages()
