"""Which patient each reviewer has open, so that two reviewers are not given the same patient.

Claims are only advisory, so they are kept in the server's memory. The check in `add_reviews` is
what stops one verdict from overwriting another.
"""

import threading
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from warehouse.home import home
from warehouse.read.population import Scope

CLAIM_SECONDS = 15 * 60


class Claim(NamedTuple):
    patient_id: str
    since: float


_claims: dict[tuple[Path, str, str], dict[str, Claim]] = {}
_lock = threading.RLock()


def claim(scope: Scope, reviewer: str, patient_id: str) -> list[str]:
    """Claim a patient in place of the reviewer's last claim.

    Return who else has the patient open.
    """
    with _lock:
        claims = _current(scope)
        claims[reviewer] = Claim(patient_id, time.monotonic())
        return [
            name for name, c in claims.items() if c.patient_id == patient_id and name != reviewer
        ]


def claim_first_free(scope: Scope, reviewer: str, patient_ids: Iterable[str]) -> str | None:
    with _lock:
        claims = _current(scope)
        claims.pop(reviewer, None)
        taken = {each.patient_id for each in claims.values()}
        free = next((id_ for id_ in patient_ids if id_ not in taken), None)
        if free is not None:
            claim(scope, reviewer, free)
        return free


def claimed_by(scope: Scope, reviewer: str) -> str | None:
    with _lock:
        held = _current(scope).get(reviewer)
        return held.patient_id if held else None


def _current(scope: Scope) -> dict[str, Claim]:
    claims = _claims.setdefault((home(), scope.cohort, scope.study), {})
    for name, each in list(claims.items()):
        if time.monotonic() - each.since >= CLAIM_SECONDS:
            del claims[name]
    return claims
