"""The columns of `visit_history`, in a clinician's words."""

from warehouse.schema.records import Feature

NO_YES = ("no", "yes")
LESION_BINS = ("none", "1-9", "10-20", "over 20")


def _age(name: str, label: str, group: str) -> Feature:
    return Feature(name, label, group, "years")


def _relapse_count(name: str, label: str, group: str = "relapses") -> Feature:
    meaning = "How many so far. Unknown if none of the patient's relapses has this detail."
    return Feature(name, label, group, meaning=meaning)


def _treatment(name: str, label: str) -> Feature:
    return Feature(name, label, "treatment", levels=NO_YES, meaning="On the day of the visit.")


def _lesions(name: str, label: str) -> Feature:
    return Feature(name, label, "MRI", levels=LESION_BINS, meaning="On the latest scan.")


def _score(name: str, label: str, group: str, scale: str) -> Feature:
    return Feature(name, label, group, meaning=f"The latest score. {scale}")


FEATURES = (
    Feature("edss", "EDSS", "basic", meaning="Disability at this visit, from 0 to 10."),
    _age("age", "Age", "basic"),
    Feature("female", "Sex", "basic", levels=("male", "female")),
    _age("age_at_onset", "Age at onset", "basic"),
    _relapse_count("optic_neuritis_relapses", "Optic neuritis relapses"),
    _relapse_count("monofocal_relapses", "Monofocal relapses"),
    _relapse_count("multifocal_relapses", "Multifocal relapses"),
    _relapse_count("sensory_relapses", "Sensory relapses"),
    _relapse_count("steroid_relapses", "Steroid-treated relapses"),
    Feature("last_relapse_steroids", "Steroids for last relapse", "relapses", levels=NO_YES),
    Feature("last_relapse_remitted", "Last relapse fully remitted", "relapses", levels=NO_YES),
    _age("age_at_first_relapse", "Age at first relapse", "relapses"),
    _age("age_at_last_relapse", "Age at last relapse", "relapses"),
    _treatment("untreated", "Untreated"),
    _treatment("on_first_line", "First-line treatment"),
    _treatment("on_second_line", "Second-line treatment"),
    _treatment("on_relapse_treatment", "Relapse treatment"),
    _treatment("on_stem_cell", "Stem cell treatment"),
    _treatment("on_other_treatment", "Other treatment"),
    _score("sdmt", "SDMT", "tests", "Higher is faster thinking."),
    _age("age_at_sdmt", "Age at last SDMT", "tests"),
    _score("eq5d", "EQ-5D", "tests", "1 is full health."),
    _age("age_at_eq5d", "Age at last EQ-5D", "tests"),
    _lesions("t2_lesions", "T2 lesions"),
    _lesions("gd_brain", "Enhancing brain lesions"),
    _lesions("gd_spine", "Enhancing cord lesions"),
    _age("age_at_mri", "Age at last MRI", "MRI"),
    _score("msis29_physical", "MSIS-29 physical", "MSIS-29", "Higher is worse."),
    _score("msis29_psychological", "MSIS-29 psychological", "MSIS-29", "Higher is worse."),
    _age("age_at_msis29", "Age at last MSIS-29", "MSIS-29"),
    Feature(
        "lorscheider",
        "Lorscheider definition met",
        "Lorscheider",
        levels=NO_YES,
        meaning="From the visit that confirms it.",
    ),
)


def _change(years: int, span: str) -> Feature:
    meaning = (
        f"This visit's EDSS minus the EDSS {span} earlier, which is read off the straight line "
        "between the visits on either side. Unknown if no score is that old."
    )
    label = f"EDSS change over {span}"
    return Feature(f"edss_change_{years}y", label, "history", "points", meaning=meaning)


def _level(name: str, label: str) -> Feature:
    return Feature(name, label, "history", meaning="This visit's score is included.")


# Windows are spans of time, not counts of visits, so that clinics with different rhythms compare.
HISTORY_FEATURES = (
    _change(1, "1 year"),
    _change(2, "2 years"),
    _change(5, "5 years"),
    Feature(
        "edss_slope",
        "EDSS trend over 5 years",
        "history",
        "per year",
        meaning="The slope of the straight line that best fits the scores of the last five "
        "years. Unknown if they span less than a year.",
    ),
    _level("edss_recent_mean", "Mean EDSS over 3 years"),
    _level("edss_recent_lowest", "Lowest EDSS in 3 years"),
    _level("edss_lowest", "Lowest EDSS so far"),
    _level("edss_highest", "Highest EDSS so far"),
    Feature(
        "years_since_relapse",
        "Time since last relapse",
        "history",
        "years",
        meaning="Unknown if no relapse is recorded.",
    ),
    _relapse_count("unremitted_relapses", "Relapses without full recovery", "history"),
    Feature("disease_duration", "Time since onset", "history", "years"),
)
ALL_FEATURES = (*FEATURES, *HISTORY_FEATURES)
