"""Patients who start one of two drugs, with confounding by indication and a known effect.

Active, disabled and young patients tend to get the first drug, and do worse on either. The same
patients are given as the frames that the comparison analyses, and as a registry's files.

Each patient's time passes in slots of 41 to 50 days. A relapse falls on a slot's first day and a
visit on its last, so that no two relapses are one attack and no score is too soon after one.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit

from tests.support.commands import ranvier
from warehouse.intervals import Z_95
from warehouse.read.drug_comparison.comparing import compare_new_users
from warehouse.read.drug_comparison.effects import RECORDED_FOR, RELAPSES, WORSENING, time_at_risk
from warehouse.read.drug_comparison.new_users import first_starts_in_shared_years
from warehouse.read.drug_comparison.ratios import cox, poisson
from warehouse.read.drug_comparison.weighting import weigh

ARMS = ("natalizumab", "fingolimod")
SLOTS, SLOTS_TO_CONFIRM = 28, 4


@dataclass(frozen=True)
class Scenario:
    rate_ratio: float = 1
    hazard_ratio: float = 1
    """The ratio for each patient. That of all patients, `true_hazard_ratio`, is nearer to 1."""
    confounding: float = 1
    first_years: tuple[int, int] = (2012, 2012)
    """Each drug is started for six years from then."""
    slots_between_visits: tuple[int, int] = (4, 4)


def draw(scenario, patients, seed, *, randomised=False):
    """One row per patient, with both the covariates and what followed."""
    rng = np.random.default_rng(seed)
    age_days = rng.integers(20 * 365, 55 * 365, patients)
    onset_days = rng.integers(800, 5000, patients)
    activity = rng.gamma(2, 0.5, patients)  # Nobody records it, but past relapses betray it.
    last_year, year_before = rng.binomial(8, np.minimum(activity / 10, 1), (2, patients))
    edss = 1 + rng.binomial(8, 0.35, patients) / 2
    site = rng.integers(0, 4, patients)
    mri = rng.choice(3, patients, p=[0.3, 0.4, 0.3])
    youth = (37 - age_days / 365.25) / 10
    indication = 0.55 * (last_year - 0.8) + 0.7 * (edss - 2.4) + 0.3 * youth + 0.5 * (mri == 0)
    propensity = expit(scenario.confounding * (indication + 0.3 * (site == 0) - 0.4))
    first = rng.random(patients) < (0.5 if randomised else propensity)
    year = np.where(first, *scenario.first_years) + rng.integers(0, 6, patients)

    slot_days = rng.integers(41, 51, patients)
    every = np.where(first, *scenario.slots_between_visits)
    last_slot = np.minimum(SLOTS, 4 * rng.geometric(0.08, patients) - 4)
    slots = np.arange(1, SLOTS + 1)
    seen = (slots <= last_slot[:, None]) & (slots % every[:, None] == 0)
    rate = 0.3 * activity * np.exp(0.25 * youth + 0.4 * (mri == 0) + 0.15 * (edss - 2.4))
    rate *= np.where(first, scenario.rate_ratio, 1)
    relapsed = rng.random((patients, SLOTS)) < (rate * slot_days / 365.25)[:, None]
    relapsed &= slots <= last_slot[:, None]
    hazard = 0.12 * np.exp(0.7 * (edss - 2.4) + 0.3 * (last_year - 0.8))
    hazard *= np.where(first, scenario.hazard_ratio, 1)
    worse_from = rng.exponential(365.25 / hazard)
    found_in = every * np.ceil(worse_from / slot_days / every).astype(int)
    confirmable = np.maximum(last_slot - SLOTS_TO_CONFIRM, 0)

    def days_where(chosen, days):
        rows, columns = np.nonzero(chosen)
        lists = pl.DataFrame({"row": rows, "day": days[rows, columns]}).group_by("row").agg("day")
        every_row = pl.DataFrame({"row": np.arange(patients)})
        return every_row.join(lists, on="row", how="left", maintain_order="left")["day"]

    ends = slot_days[:, None] * slots
    columns = {
        "in_first_arm": first,
        "propensity": propensity,
        "age": age_days / 365.25,
        "years_from_onset": onset_days / 365.25,
        "edss": edss,
        "relapses_in_one_year": last_year,
        "relapses_in_two_years": last_year + year_before,
        "year": year,
        "day_of_year": rng.integers(0, 365, patients),
        "sex": pl.Series(["female", "male"]).gather((rng.random(patients) < 0.3).astype(int)),
        "site": pl.Series(["North", "East", "South", "West"]).gather(site),
        "mri_activity": pl.Series(["active", "not active", None]).gather(mri),
        "has_edss": rng.random(patients) < 0.9,
        "days_on_drug": 30 + rng.exponential(1500, patients).astype(int).clip(max=2500),
        "relapse_days": days_where(relapsed, ends - slot_days[:, None] + 1),
        "score_days": days_where(seen, ends),
        "relapses_until": last_slot * slot_days,
        "worse_from": worse_from,
        "worsening_day": np.where(found_in <= confirmable, found_in * slot_days, np.nan),
        "worsening_until": confirmable * slot_days,
    }
    return pl.DataFrame(columns, nan_to_null=True).with_columns(
        pl.when("has_edss").then(pl.col("edss", "worsening_day", "worsening_until")).name.keep(),
        patient_id=pl.format("P{}", pl.int_range(pl.len()).cast(pl.String).str.zfill(6)),
        true_edss="edss",
        course=pl.lit("RRMS"),
        earlier_drugs=0,
        site_recorded_relapses=True,
        earlier_tier=pl.lit("none"),
        reason=pl.lit(None, pl.String),
    ).cast({"worsening_day": pl.Int64})  # fmt: skip


def compare_frames(patients):
    return compare_new_users(first_starts_in_shared_years(patients), lambda rows: rows, ARMS, 2)


def true_hazard_ratio(scenario):
    """What a very large trial would find among patients who might get either drug."""
    if scenario.hazard_ratio == 1:
        return 1
    trial = draw(scenario, 600_000, seed=10**6, randomised=True)
    rows = trial.hstack(time_at_risk(trial, WORSENING, 2, False).rename({"reason": "why"}))
    rows = rows.filter(pl.col("why").is_null())
    first, events, days, propensity = (
        rows[name].to_numpy() for name in ("in_first_arm", "events", "days", "propensity")
    )
    return cox(first, events, days, propensity * (1 - propensity)).ratio.value


def as_tables(patients):
    """The same patients, as a registry would export them."""
    rows = patients.with_columns(start=pl.date("year", 1, 1) + pl.duration(days="day_of_year"))

    def after(days):
        return pl.col("start") + pl.duration(days=days)

    def before(years):
        return after(-(pl.col(years) * 365.25).round().cast(int))

    def listed(days):
        return rows.with_columns(day=days).explode("day").drop_nulls("day")

    last_year = pl.col("relapses_in_one_year")
    history = pl.concat_list(
        pl.int_ranges(-40, -40 - 35 * last_year, -35),
        pl.int_ranges(-400, -400 - 35 * (pl.col("relapses_in_two_years") - last_year), -35),
        pl.col("relapse_days").fill_null([]),
    )
    later_edss = pl.col("true_edss") + (pl.col("day") >= pl.col("worse_from"))
    return {
        "patients": rows.select(
            "patient_id",
            "sex",
            "site",
            birth_date=before("age"),
            onset_date=before("years_from_onset"),
        ),
        "visits": listed(pl.concat_list(0, pl.col("score_days").fill_null([]))).select(
            "patient_id",
            "course",
            date=after("day"),
            edss=pl.when(pl.col("day") > 0).then(later_edss).otherwise("edss"),
        ),
        "relapses": listed(history).select("patient_id", date=after("day")),
        "treatments": rows.select(
            "patient_id",
            drug=pl.when("in_first_arm").then(pl.lit(ARMS[0])).otherwise(pl.lit(ARMS[1])),
            start_date="start",
            end_date=after("days_on_drug"),
            stop_reason=pl.lit("side effects"),
        ),
        "mri": rows.drop_nulls("mri_activity").select(
            "patient_id",
            date=after(0),
            new_t2_lesions=(pl.col("mri_activity") == "active").cast(int),
        ),
    }


def load_tables(tables, folder, cohort):
    (folder / cohort).mkdir()
    for name, rows in tables.items():
        rows.write_csv(folder / cohort / f"{name}.csv")
    ranvier("load", folder / cohort, "--cohort", cohort)


ANALYSES = {
    "relapses": (RELAPSES, False),
    "worsening": (WORSENING, False),
    "relapses_on_drug": (RELAPSES, True),
    "worsening_on_drug": (WORSENING, True),
}


def patients_checked_in_r():
    return draw(Scenario(0.6, 0.6), 800, seed=0)


def figures_to_check(users, followed):
    """Ranvier's own figures, by the names that benchmarks/drug_comparison_reference.R prints."""
    found = compare_new_users(users, lambda _: followed, ARMS, 2)
    figures = {
        "effective_first": found.checks.effective_patients[0],
        "in_equipoise": found.checks.in_equipoise,
        "largest_difference": found.checks.balance["after"].abs().max(),
    }
    for (name, (outcome, on_drug)), effect in zip(ANALYSES.items(), found.effects, strict=True):
        weighting = weigh(users.included.filter(RECORDED_FOR[outcome]))
        rows = time_at_risk(followed.filter(RECORDED_FOR[outcome]), outcome, 2, on_drug)
        kept = rows["reason"].is_null().to_numpy()
        events, days = (rows.filter(kept)[column].to_numpy() for column in ("events", "days"))
        model = poisson if outcome == RELAPSES else cox
        fit = model(weighting.in_first_arm[kept], events, days, weighting.weights[kept])
        figures[f"{name}.robust_error"] = fit.robust_error
        for kind, ratio in {"": effect.ratios.weighted, "crude_": effect.ratios.crude}.items():
            curve = effect.ratios.curves.filter(
                "in_first_arm", pl.col("years") < 1, weighted=not kind
            )
            figures[f"{name}.{kind}log_ratio"] = np.log(ratio.value)
            figures[f"{name}.{kind}error"] = np.log(ratio.ci_high / ratio.value) / Z_95
            figures[f"{name}.{kind}curve"] = curve["value"][-1]
    return figures
