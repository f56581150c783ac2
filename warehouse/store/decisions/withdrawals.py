"""Patients who withdrew consent, known only by salted digests.

The durable store is their record. `store.withdrawn` lists those that a warehouse has carried out,
and so is a second copy, which outlives damage to the first.
"""

import hashlib
import re
import secrets
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

from warehouse.database import Database
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.durable_tables import DurableTable, Transaction
from warehouse.store.erasing.identity import is_distinctive, normalised_id, unsuffixed, word_runs
from warehouse.store.migrations.older_withdrawals import usual_spellings

DURABLE = DurableTable(
    "withdrawals",
    dict.fromkeys(("cohort", "salt", "digest", "likeness"), str),
    key=("cohort", "salt", "digest"),
    about_erasures=True,
)


@dataclass(frozen=True)
class Withdrawal:
    cohort: str
    salt: str
    digest: str
    """The salted digest of the patient's id."""
    likeness: str | None = field(default=None, compare=False)
    """The salted digest of the patient's `normalised_id`. For a file without ids it is the row's
    number instead, as in `#7`. Withdrawals of format 1 have none."""

    @property
    def numbers(self) -> set[str]:
        return set(re.findall(r"#(\d+)", self.likeness or ""))


class Withdrawn:
    """The withdrawals from one cohort, with ways to look up whether an id is among them."""

    def __init__(self, withdrawals: Iterable[Withdrawal], cohort: str) -> None:
        self.cohort = cohort
        self.all = {each for each in withdrawals if each.cohort == cohort}
        self.numbers = {number for each in self.all for number in each.numbers}
        self._salts = {each.salt for each in self.all}
        self._by_digest = {each.digest: each for each in self.all}
        self._by_likeness: dict[str | None, set[Withdrawal]] = {}
        for each in self.all:
            self._by_likeness.setdefault(each.likeness, set()).add(each)

    def new(self, patient_id: str, *, is_a_number: bool = False) -> Withdrawal:
        """A new withdrawal of this id. A row number is marked, so that it never matches an equal
        id."""
        salt = min(self._salts, default=secrets.token_hex(16))
        if is_a_number:
            return Withdrawal(self.cohort, salt, _digest(salt, f"#{patient_id}"), f"#{patient_id}")
        alike = _digest(salt, normalised_id(patient_id))
        return Withdrawal(self.cohort, salt, _digest(salt, patient_id), alike)

    def known_by(self, text: str) -> Withdrawal | None:
        """The withdrawal of exactly this id."""
        found = (self._by_digest.get(_digest(salt, text)) for salt in self._salts)
        return next(filter(None, found), None)

    def covers(self, patient_id: str) -> bool:
        """Whether this id withdrew. A withdrawal of `217` also covers `217#1` and `217#2`."""
        return any(map(self.known_by, {patient_id, unsuffixed(patient_id)}))

    def named_in(self, name: str) -> set[str]:
        """The parts of a file's name that are, or look like, an id that withdrew."""
        return set(filter(self.resembling, filter(is_distinctive, word_runs(name))))

    def resembling(self, patient_id: str) -> set[Withdrawal]:
        alike = normalised_id(patient_id)
        found = {
            each for salt in self._salts for each in self._by_likeness.get(_digest(salt, alike), ())
        }
        if None in self._by_likeness:
            found.update(filter(None, map(self.known_by, usual_spellings(patient_id))))
        return found


def in_store(store: DurableStore) -> set[Withdrawal]:
    return {Withdrawal(*row) for row in store.frame(DURABLE).rows()}


def in_warehouse(db: Database) -> set[Withdrawal]:
    return {Withdrawal(**row) for row in db.rows("FROM store.withdrawn")}


def note(store: Transaction, withdrawals: Iterable[Withdrawal]) -> None:
    for each in withdrawals:
        store.append(DURABLE, asdict(each))


def _digest(salt: str, text: str) -> str:
    return hashlib.sha256(f"{salt}:{text}".encode()).hexdigest()
