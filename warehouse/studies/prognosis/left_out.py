"""How the visits that are left out of training differ from those that are trained on."""

import polars as pl

from warehouse.studies.prognosis.records import FOLLOW_UP_ENDED, RECORDS, TOO_RECENT

TRAINED_ON = "Trained and evaluated on"
GROUPS = (TRAINED_ON, TOO_RECENT, FOLLOW_UP_ENDED)
FEWEST_PATIENTS = 10
"""A smaller group is counted, but not compared."""
NOTABLE_DIFFERENCE = 0.2
"""The smallest difference worth a note, in standard deviations. It is Cohen's small effect."""


def group_sizes(records: pl.DataFrame) -> dict[str, tuple[int, int]]:
    """The numbers of visits and of patients in each group that has any."""
    return {
        name: (rows.height, rows["patient_id"].n_unique())
        for name, rows in _groups(records).items()
    }


def differences(records: pl.DataFrame) -> pl.DataFrame:
    """Each `feature`'s `mean` in each `group`, and its standardised `difference` from training."""
    groups = {
        name: rows.select(RECORDS.feature_names).cast(pl.Float64)
        for name, rows in _groups(records).items()
        if rows["patient_id"].n_unique() >= FEWEST_PATIENTS
    }
    found = []
    for feature in RECORDS.feature_names if TRAINED_ON in groups else ():
        trained = groups[TRAINED_ON][feature]
        for name, rows in groups.items():
            found.append((feature, name, rows[feature].mean(), _difference(rows[feature], trained)))
    schema = {"feature": str, "group": str, "mean": float, "difference": float}
    return pl.DataFrame(found, schema, orient="row").drop_nulls("mean")


def left_out_notes(records: pl.DataFrame) -> list[str]:
    """A sentence or two for each group that is left out, with its largest differences."""
    compared, notes = differences(records), []
    for name, (visits, _) in group_sizes(records).items():
        if name == TRAINED_ON:
            continue
        # A count stands directly before its noun, where a rounded report finds it.
        said = f"{name}: {visits:,} {RECORDS.record}{'s' * (visits != 1)}, left out."
        own = compared.filter(group=name).drop_nulls("difference")
        notes.append(f"{said} {_largest_in_words(own)}" if own.height else said)
    return notes


def _largest_in_words(compared: pl.DataFrame) -> str:
    size = pl.col("difference").abs()
    largest = compared.filter(size >= NOTABLE_DIFFERENCE).sort(size, descending=True).head(3)
    if largest.is_empty():
        return f"They differ from the other visits by under {NOTABLE_DIFFERENCE} SD throughout."
    listed = ", ".join(
        f"{RECORDS.feature(feature).label} ({difference:+.1f} SD)"
        for feature, difference in largest.select("feature", "difference").rows()
    )
    return f"They differ most from the other visits in: {listed}."


def _groups(records: pl.DataFrame) -> dict[str, pl.DataFrame]:
    group = pl.col("exclusion").fill_null(TRAINED_ON)
    return {name: rows for name in GROUPS if (rows := records.filter(group == name)).height}


def _difference(values: pl.Series, reference: pl.Series) -> float | None:
    """The difference in means, over the root of the mean variance."""
    a, b = (each.drop_nulls().to_numpy() for each in (values, reference))
    if min(len(a), len(b)) < FEWEST_PATIENTS:
        return None
    spread = ((a.var(ddof=1) + b.var(ddof=1)) / 2) ** 0.5
    return float((a.mean() - b.mean()) / spread) if spread else None
