"""Someone who is limited to one site reads no other site's id in a note."""

import polars as pl

from warehouse.read.id_masking import OTHER_SITE_MASK, mask_other_sites_ids
from warehouse.read.population import Population, Viewer
from warehouse.read.snapshot import reading
from warehouse.store.scratch import SCRATCH_COHORT, scratch

NOTES = {
    "Same as patient 217.": "Same as patient X.",
    "See pt #3, and AB-0012": "See pt #X, and X",
    "Patients 3, 5 and 2019 are siblings": "Patients X, 5 and X are siblings",
    "patient_217_visits.csv": "patient_X_visits.csv",
    "Like patient HAS": "Like patient X",
    "The patient has had EDSS 3 since 2019": "The patient has had EDSS 3 since 2019",
}


def test_a_short_id_is_masked_where_it_names_a_patient_and_scores_and_years_stay():
    sites = {"5": "North"} | dict.fromkeys(("3", "217", "2019", "HAS", "AB-0012"), "South")
    patients = pl.DataFrame({"patient_id": [*sites], "site": [*sites.values()]})
    with scratch({"patients": patients}, "patient_details") as db, reading(db):
        north = Population(SCRATCH_COHORT, viewer=Viewer(True, ("North",)))
        shown = mask_other_sites_ids(north, pl.DataFrame({"note": [*NOTES]}))["note"]
    assert [note.replace(OTHER_SITE_MASK, "X") for note in shown] == [*NOTES.values()]
