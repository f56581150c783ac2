"""Lets a running dashboard notice an erasure, and void whatever it made before."""

import uuid

from warehouse.home import home, write_durably

MARK_FILE = "last_erasure"


def mark_erasure() -> None:
    """Changes the mark. Call this as an erasure begins, in case it fails, and again once it is
    published."""
    write_durably(home() / MARK_FILE, uuid.uuid4().hex.encode("ascii"))


def erasure_mark() -> str:
    """Text that is different after each erasure."""
    path = home() / MARK_FILE
    return path.read_text("ascii") if path.exists() else ""
