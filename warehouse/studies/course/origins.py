"""The input rows that `visit_history` reads a visit's features from.

The EDSS history is not listed: it includes the visit's own score, so it points to the visit's row.
"""

from warehouse.schema.records import Origin

IS_COUNTED = "(origin.patient_id, origin.date) IN (SELECT (patient_id, date) FROM counted_relapses)"
RELAPSES = {
    "optic_neuritis_relapses": "origin.optic_neuritis",
    "monofocal_relapses": "NOT origin.multifocal",
    "multifocal_relapses": "origin.multifocal",
    "sensory_relapses": "origin.sensory",
    "steroid_relapses": "origin.steroids",
    **dict.fromkeys(("last_relapse_steroids", "last_relapse_remitted"), "true"),
    "unremitted_relapses": "NOT origin.full_remission",
    **dict.fromkeys(("age_at_last_relapse", "years_since_relapse"), "true"),
    "age_at_first_relapse": """origin.date = (
        SELECT min(date) FROM relapses WHERE relapses.patient_id = origin.patient_id)""",
}
TREATMENTS = {
    "untreated": "NOT record.untreated AND drug_class <> 'symptomatic'",
    "on_first_line": "record.on_first_line AND drug_class = 'first-line'",
    "on_second_line": "record.on_second_line AND drug_class = 'second-line'",
    "on_relapse_treatment": "record.on_relapse_treatment AND drug_class = 'relapse treatment'",
    "on_stem_cell": "record.on_stem_cell AND drug_class = 'stem cell'",
    "on_other_treatment": "record.on_other_treatment AND drug_class = 'other'",
}
IS_TAKEN = """EXISTS (
    FROM treatment_spans span
    WHERE span.patient_id = origin.patient_id AND span.drug = origin.drug
      AND span.start_date = origin.start_date AND {})"""
TESTS = {
    **{test: test for test in ("sdmt", "eq5d", "msis29_physical", "msis29_psychological")},
    **{"age_at_sdmt": "sdmt", "age_at_eq5d": "eq5d", "age_at_msis29": "msis29%"},
}

ORIGINS = (
    *(Origin(name, "patients") for name in ("age_at_onset", "disease_duration")),
    *(Origin(name, "relapses", f"{rows} AND {IS_COUNTED}") for name, rows in RELAPSES.items()),
    *(Origin(name, "treatments", IS_TAKEN.format(rows)) for name, rows in TREATMENTS.items()),
    *(Origin(name, "assessments", f"origin.test LIKE '{test}'") for name, test in TESTS.items()),
    *(Origin(name, "mri") for name in ("t2_lesions", "gd_brain", "gd_spine", "age_at_mri")),
)
