"""Paired CSF and serum samples, drawn around the medians of the SYNAPSI cohort.

Proteins reach the CSF through a barrier that leaks more with age and with other diseases. People
with bands also make IgG behind it. The medians and the IgG index's sensitivity and specificity
are the paper's; every other number is our assumption.
"""

from datetime import date

import numpy as np
import polars as pl

from etl.simulators import Simulator, simulated_ids

SITES = ("Northgate", "Riverside", "St Anne")
FIRST_DAY, LAST_DAY = date(2016, 1, 1), date(2024, 12, 31)

ANALYSER_CHANGED_ON = date(2024, 1, 1)
ANALYSER_BIAS = {"csf_protein": 1.3, "csf_sodium": 1.025}
"""The factors by which the laboratory, which serves every site, reads higher on its new
analyser."""

MS_SHARE = 0.4
BANDS_WITH_MS, BANDS_WITHOUT_MS = 0.9, 0.1
REPEAT_SHARE = 0.05
AWAITING_SHARE = 0.03
"""The share of samples, the newest, that have no result yet."""

DECIMALS = {"csf_albumin": 0, "csf_microalbumin": 0, "csf_wbc": 0, "csf_rbc": 0, "esr": 0}


def draw_samples(people: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """A `csf` row for each row of patient_id, date, age, sex, site and `has_ms`.

    Rows of one patient share their bands, their barrier and their IgG synthesis.
    """
    count = people.height
    person = people["patient_id"].rank("dense").to_numpy() - 1
    has_ms, age = people["has_ms"].to_numpy(), people["age"].cast(pl.Float64).to_numpy()

    def around(median: float | np.ndarray, spread: float) -> np.ndarray:
        return median * rng.lognormal(0, spread, count)

    def lasting(median: float | np.ndarray, spread: float) -> np.ndarray:
        return median * rng.lognormal(0, spread, count)[person]

    has_bands = rng.random(count)[person] < np.where(has_ms, BANDS_WITH_MS, BANDS_WITHOUT_MS)
    is_inflamed = rng.random(count)[person] < np.where(has_ms, 0.05, 0.33)
    leak = np.where(is_inflamed, lasting(2.6, 0.45), 1)
    albumin_quotient = around(lasting(2.6 + age / 24, 0.34), 0.1) * leak
    serum_albumin = rng.normal(np.where(is_inflamed, 37, 41), 3.5)
    serum_igg = around(lasting(8.8, 0.36), 0.1)
    synthesis = np.where(has_bands, lasting(0.36, 1.1).clip(max=8), 0)
    csf_igg = serum_igg * albumin_quotient * around(0.56, 0.215) * (1 + synthesis)
    csf_albumin = albumin_quotient * serum_albumin
    sodium = rng.normal(146, 3.5, count)
    measured = {
        "csf_igg": csf_igg,
        "serum_igg": serum_igg,
        "csf_albumin": csf_albumin,
        "serum_albumin": serum_albumin,
        "csf_protein": (csf_albumin * (1 + around(0.95, 0.25)) + csf_igg) / 10,
        "csf_microalbumin": around(209 * (csf_albumin / 189) ** 0.15, 0.06),
        "csf_glucose": around(np.where(is_inflamed, 76, 65), 0.18),
        "csf_sodium": sodium,
        "csf_potassium": rng.normal(3.0, 0.1, count),
        "csf_chloride": rng.normal(128.1 + 0.5 * (sodium - 146), 2.4),
        "csf_lactate": around(np.where(is_inflamed, 1.8, 1.5), 0.08),
        "csf_wbc": around(10, 0.8) * (rng.random(count) < np.where(has_bands, 0.45, 0.25)),
        "csf_rbc": around(50, 1.6) * (rng.random(count) < 0.6),
        "crp": around(np.where(is_inflamed, 3.0, 0.42), 1.5).clip(0.1, 400),
        "esr": around(np.where(is_inflamed, 12, 7.4), 0.35),
    }
    on_new_analyser = (people["date"] >= ANALYSER_CHANGED_ON).to_numpy()
    for name, bias in ANALYSER_BIAS.items():
        measured[name] = np.where(on_new_analyser, bias, 1) * measured[name]

    has_result = pl.col("date").rank("ordinal", descending=True) > round(AWAITING_SHARE * count)
    return people.select("patient_id", "date", "age", "sex", "site").with_columns(
        ocb_pattern=pl.when(has_result).then(pl.Series(_patterns(has_bands, rng))),
        **{name: values.round(DECIMALS.get(name, 1)) for name, values in measured.items()},
    )


def _patterns(has_bands: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw each sample's band pattern, from 1 to 5, in the proportions of the paper's cohort."""
    positive = rng.choice([2, 3], len(has_bands), p=np.array([116, 606]) / 722)
    negative = rng.choice([1, 4, 5], len(has_bands), p=np.array([184, 801, 2]) / 987)
    return np.where(has_bands, positive, negative)


def draw(patients: int, rng: np.random.Generator) -> dict[str, pl.DataFrame]:
    has_ms = rng.random(patients) < MS_SHARE
    days = rng.integers(0, (LAST_DAY - FIRST_DAY).days + 1, patients)
    people = pl.DataFrame(
        {
            "patient_id": simulated_ids(patients),
            "date": np.datetime64(FIRST_DAY) + days,
            "age": rng.lognormal(np.log(np.where(has_ms, 36, 49)), 0.29).clip(18, 90).round(),
            "sex": np.where(rng.random(patients) < np.where(has_ms, 0.55, 0.33), "female", "male"),
            "site": rng.choice(SITES, patients),
            "has_ms": has_ms,
        }
    )
    earliest = people.sort("date", "patient_id").head(patients * 3 // 4)
    again = earliest[rng.permutation(earliest.height)[: round(REPEAT_SHARE * patients)]]
    gap_days = pl.lit(pl.Series(rng.integers(30, 700, again.height)))
    repeats = again.with_columns(
        date=pl.col("date") + pl.duration(days=gap_days), age=pl.col("age") + gap_days // 365
    )
    return {"csf": draw_samples(pl.concat([people, repeats]).sort("date", "patient_id"), rng)}


# With their repeats, 1,628 patients give the paper's 1,709 samples.
SIMULATOR = Simulator(draw, default_patients=1628, demo_patients=400)
