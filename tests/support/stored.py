"""A plain model of what a home must hold, and the commands that change it."""

from dataclasses import dataclass, replace

from tests.support.files import write
from warehouse.store.decisions import withdrawals
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.reviews import Seen, Verdict, add_reviews, all_reviews
from warehouse.store.generations import read

COHORTS = ("north", "south")
PATIENTS = ("QZ-anna", "QZ-bert", "QZ-cleo", "QZ-dirk", "QZ-emma")


@dataclass(frozen=True)
class Stored:
    """Every item begins with a cohort and a patient."""

    visits: frozenset = frozenset()
    """Then their one visit's EDSS."""
    reviews: frozenset = frozenset()
    """Then the note."""
    withdrawn: frozenset = frozenset()

    @classmethod
    def in_home(cls, patients=PATIENTS):
        with read() as db:
            visits = db.frame("SELECT cohort, patient_id, edss FROM visits").rows()
        reviews = all_reviews().select("cohort", "patient_id", "note").rows()
        assert len(set(visits)) == len(visits) and len(set(reviews)) == len(reviews)
        recorded = withdrawals.in_store(DurableStore())
        withdrawn = (
            (cohort, patient)
            for cohort in COHORTS
            for patient in filter(withdrawals.Withdrawn(recorded, cohort).covers, patients)
        )
        return cls(frozenset(visits), frozenset(reviews), frozenset(withdrawn))

    def patients(self):
        return sorted(visit[:2] for visit in self.visits)

    def loaded(self, cohort, scores, *, whole):
        kept = {v for v in self.visits if v[0] != cohort or not (whole or v[1] in scores)}
        new = {(cohort, patient, edss) for patient, edss in scores.items()}
        return replace(self, visits=kept | new)._without_the_withdrawn()

    def reviewed(self, cohort, patient, note):
        return replace(self, reviews=self.reviews | {(cohort, patient, note)})

    def without_patient(self, cohort, patient):
        withdrawn = self.withdrawn | {(cohort, patient)}
        return replace(self, withdrawn=withdrawn)._without_the_withdrawn()

    def without_cohort(self, cohort):
        return self._keeping(lambda item: item[0] != cohort)

    def restored(self, backup):
        merged = Stored(
            backup.visits, self.reviews | backup.reviews, self.withdrawn | backup.withdrawn
        )
        return merged._without_the_withdrawn()

    def _without_the_withdrawn(self):
        return self._keeping(lambda item: item[:2] not in self.withdrawn)

    def _keeping(self, stays):
        visits, reviews = (frozenset(filter(stays, items)) for items in (self.visits, self.reviews))
        return Stored(visits, reviews, self.withdrawn)


def load_command(folder, cohort, scores, *options):
    """The arguments that load one visit for each patient."""
    lines = "".join(f"{patient},2020-01-01,{edss}\n" for patient, edss in scores.items())
    file = write(folder / "visits.csv", f"patient_id,date,edss\n{lines}")
    return ("load", file, "--cohort", cohort, *options)


def review(cohort, patient, note="", file=None):
    """Store a verdict without training anything."""
    shown = ("model", 1, None, "MS", 0.5, "[]", "[]", "[]", file, None, "signature")
    seen = Seen("cis", cohort, patient, patient, 1, *shown)
    add_reviews(Verdict("Dr Lind", False, "data error", note), [seen])


def leftovers(home):
    """Files of the warehouse besides the current generation."""
    current = home / "warehouse" / "current"
    expected = {"current", "current.partial", "writer.lock"}
    if current.exists():
        expected.add(current.read_text())
    return {path.name for path in (home / "warehouse").iterdir()} - expected
