"""A plain model of what a home must hold, and the commands that change it."""

from dataclasses import dataclass, replace

from tests.support.files import write
from warehouse.store.decisions import withdrawals
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.reviews import (
    FieldValue,
    ReviewedPrediction,
    Verdict,
    WrongField,
    add_reviews,
    all_reviews,
)
from warehouse.store.generations import read
from warehouse.store.leftovers import model_files

COHORTS = ("north", "south")
PATIENTS = ("QZ-anna", "QZ-bert", "QZ-cleo", "QZ-dirk", "QZ-emma")


@dataclass(frozen=True)
class Stored:
    """Every item of the sets begins with a cohort and a patient."""

    workups: frozenset = frozenset()
    """Then their age. Little is derived from a work-up, so commands are quick."""
    reviews: frozenset = frozenset()
    """Then the note."""
    withdrawn: frozenset = frozenset()
    runs: int = 0

    @classmethod
    def in_home(cls, patients=PATIENTS):
        with read() as db:
            workups = db.frame(
                "SELECT cohort, patient_id, age FROM cis WHERE cohort IN $all", all=list(COHORTS)
            ).rows()
            runs, champion, newest = db.frame(
                """SELECT count(*), (SELECT max(run_id) FROM store.current_predictions), max(run_id)
                   FROM store.runs"""
            ).row(0)
            assert champion == newest and all(path.exists() for path in model_files(db))
        reviews = all_reviews().select("cohort", "patient_id", "note").rows()
        assert len(set(workups)) == len(workups) and len(set(reviews)) == len(reviews)
        recorded = withdrawals.in_store(DurableStore())
        withdrawn = (
            (cohort, patient)
            for cohort in COHORTS
            for patient in filter(withdrawals.Withdrawn(recorded, cohort).covers, patients)
        )
        return cls(frozenset(workups), frozenset(reviews), frozenset(withdrawn), runs)

    def patients(self):
        return sorted(workup[:2] for workup in self.workups)

    def loaded(self, cohort, ages, *, whole):
        kept = {w for w in self.workups if w[0] != cohort or not (whole or w[1] in ages)}
        new = {(cohort, patient, age) for patient, age in ages.items()}
        return replace(self, workups=kept | new)._without_the_withdrawn()

    def reviewed(self, cohort, patient, note):
        return replace(self, reviews=self.reviews | {(cohort, patient, note)})

    def without_patient(self, cohort, patient):
        withdrawn = self.withdrawn | {(cohort, patient)}
        return replace(self, withdrawn=withdrawn)._without_the_withdrawn()

    def without_cohort(self, cohort):
        return self._keeping(lambda item: item[0] != cohort)

    def restored(self, backup):
        reviews, withdrawn = self.reviews | backup.reviews, self.withdrawn | backup.withdrawn
        return replace(backup, reviews=reviews, withdrawn=withdrawn)._without_the_withdrawn()

    def _without_the_withdrawn(self):
        return self._keeping(lambda item: item[:2] not in self.withdrawn)

    def _keeping(self, stays):
        workups, reviews = (frozenset(filter(stays, each)) for each in (self.workups, self.reviews))
        return replace(self, workups=workups, reviews=reviews)


def workups_command(folder, cohort, ages, *options):
    """The arguments that load one work-up for each patient."""
    lines = "".join(f"{patient},{age},yes\n" for patient, age in ages.items())
    file = write(folder / "cis.csv", f"patient_id,age,vep\n{lines}")
    return ("load", file, "--cohort", cohort, *options)


def load_command(folder, cohort, scores, *options):
    """The arguments that load one visit for each patient."""
    lines = "".join(f"{patient},2020-01-01,{edss}\n" for patient, edss in scores.items())
    file = write(folder / "visits.csv", f"patient_id,date,edss\n{lines}")
    return ("load", file, "--cohort", cohort, *options)


def review(cohort, patient, note="Wrong", file=None):
    """Store a verdict without training anything."""
    shown = ("model", 1, None, "MS", 0.5, "[]", "[]", "[]", file, None)
    seen = ReviewedPrediction(
        "cis", cohort, patient, patient, 1, *shown, '{"label": null, "features": {}}'
    )
    field = WrongField("cis.age", {patient: FieldValue("digest", "30")})
    add_reviews(Verdict("Dr Lind", False, "data error", note, field), [seen])


def leftovers(home):
    """Files of the warehouse besides the current generation."""
    current = home / "warehouse" / "current"
    expected = {"current", "current.partial", "writer.lock"}
    if current.exists():
        expected.add(current.read_text())
    return {path.name for path in (home / "warehouse").iterdir()} - expected
