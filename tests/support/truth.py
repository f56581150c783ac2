"""Patients whose true rates are known, and the ways in which a clinic records them badly."""

from datetime import date

import numpy as np
import polars as pl

YEAR = 365.25
OPENED, CLOSED = date(2008, 1, 1), date(2023, 12, 31)
LAST_DAY = (CLOSED - OPENED).days
RELAPSES_FROM, RELAPSES_UNTIL = date(2018, 3, 1), date(2020, 8, 31)

RELAPSE_RATE = 0.3
MEDIAN_YEARS_TO_EDSS_4, MEDIAN_YEARS_TO_SPMS, MEDIAN_YEARS_ON_THE_DRUG = 9, 14, 3
WORSENING_RATE = np.log(2) / MEDIAN_YEARS_TO_EDSS_4


def as_dates(days):
    return np.datetime64(OPENED) + np.asarray(days).astype("timedelta64[D]")


def true_registry(size, rng):
    """Everyone is seen twice a year from their entry until the registry closes. EDSS steps once,
    from 2 to 4. Onset, and often the one drug, come before the first visit."""

    def wait(median_years):
        return rng.exponential(median_years * YEAR / np.log(2), size)

    ids = np.array([f"p{number}" for number in range(size)])
    entry = rng.uniform(0, 10 * YEAR, size)
    onset = entry - rng.exponential(2 * YEAR, size)
    worsens, converts = onset + wait(MEDIAN_YEARS_TO_EDSS_4), onset + wait(MEDIAN_YEARS_TO_SPMS)
    starts = entry + rng.uniform(-4 * YEAR, 4 * YEAR, size)
    stops = starts + wait(MEDIAN_YEARS_ON_THE_DRUG)

    who, number = np.divmod(np.arange(size * 34), 34)
    seen = entry[who] + (number + (number > 0) * rng.uniform(-0.3, 0.3, len(who))) * YEAR / 2
    visits = {
        "patient_id": ids[who],
        "date": as_dates(seen),
        "edss": 2.0 + 2 * (seen > worsens[who]),
    }

    # Attacks are at least 30 days apart, and some patients have far more than others.
    own_gap = YEAR / (RELAPSE_RATE * rng.gamma(3, 1 / 3, size)) - 30
    attacked = onset[:, None] + (30 + rng.exponential(own_gap[:, None], (size, 60))).cumsum(axis=1)

    def if_past(name):
        return pl.when(pl.col(name) <= CLOSED).then(name)

    in_time = pl.col("date") <= CLOSED
    patients = {"patient_id": ids, "site": np.resize(["A", "B"], size), "course": "RRMS"}
    patients |= {"onset_date": as_dates(onset), "spms_date": as_dates(converts)}
    courses = {"patient_id": ids, "drug": "Aubagio"}
    courses |= {"start_date": as_dates(starts), "end_date": as_dates(stops)}
    return {
        "patients": pl.DataFrame(patients).with_columns(if_past("spms_date")),
        "visits": pl.DataFrame(visits).filter(in_time),
        "relapses": pl.DataFrame(
            {"patient_id": ids.repeat(60), "date": as_dates(attacked.ravel())}
        ).filter(in_time),
        "treatments": pl.DataFrame(courses).with_columns(if_past("end_date")),
    }


def _at_site_b(tables):
    return pl.col("patient_id").is_in(tables["patients"].filter(site="B")["patient_id"].to_list())


def recorded_well(tables, rng):
    return tables


def relapses_recorded_late(tables, rng):
    """Site B begins in 2018, and enters one in fifty of its earlier relapses in hindsight."""
    rows = tables["relapses"]
    forgotten = pl.Series(rng.random(rows.height) > 0.02) & (pl.col("date") < RELAPSES_FROM)
    return tables | {"relapses": rows.remove(_at_site_b(tables) & forgotten)}


def relapses_no_longer_recorded(tables, rng):
    forgotten = _at_site_b(tables) & (pl.col("date") > RELAPSES_UNTIL)
    return tables | {"relapses": tables["relapses"].remove(forgotten)}


def patients_drop_out(tables, rng):
    """Nothing is known after a patient's last visit, and no exit is recorded."""
    entries = tables["visits"].group_by("patient_id").agg(entry=pl.min("date")).sort("patient_id")
    stays = pl.Series(rng.exponential(6 * YEAR, entries.height).astype(int))
    lost = entries.select("patient_id", lost=pl.col("entry") + pl.duration(days=stays))
    visits = tables["visits"].join(lost, on="patient_id").filter(pl.col("date") <= pl.col("lost"))
    last = visits.group_by("patient_id").agg(last=pl.max("date"))

    def known(table, day, *blanked):
        rows = tables[table].join(last, on="patient_id").filter(pl.col(day) <= pl.col("last"))
        past = (pl.when(pl.col(name) <= pl.col("last")).then(name) for name in blanked)
        return rows.with_columns(past).drop("last")

    return {
        "patients": known("patients", "onset_date", "spms_date"),
        "visits": visits.drop("lost"),
        "relapses": known("relapses", "date"),
        "treatments": known("treatments", "start_date", "end_date"),
    }


def drug_comes_as_refills(tables, rng):
    """A row for each 84 days' supply, collected every 98 days."""
    last_visits = tables["visits"].group_by("patient_id").agg(last=pl.max("date"))
    courses = tables["treatments"].join(last_visits, on="patient_id")
    collected = pl.date_ranges("start_date", pl.coalesce("end_date", "last"), "98d")
    supply_ends = pl.min_horizontal(pl.col("start_date") + pl.duration(days=83), "end_date")
    refills = courses.with_columns(start_date=collected).explode("start_date").drop("last")
    return tables | {
        "treatments": refills.drop_nulls("start_date").with_columns(end_date=supply_ends)
    }


def attacks_entered_twice(tables, rng):
    again = tables["relapses"].sample(fraction=0.5, seed=0)
    later = pl.col("date") + pl.duration(days=pl.Series(rng.integers(1, 20, again.height)))
    both = pl.concat([tables["relapses"], again.with_columns(later)])
    return tables | {"relapses": both.filter(pl.col("date") <= CLOSED)}


def site_gives_no_edss(tables, rng):
    edss = pl.when(~_at_site_b(tables)).then("edss")
    return tables | {"visits": tables["visits"].with_columns(edss)}


FAULTS = (
    *(relapses_recorded_late, attacks_entered_twice, drug_comes_as_refills),
    *(site_gives_no_edss, relapses_no_longer_recorded),
)


def every_fault(tables, rng):
    for fault in (patients_drop_out, *FAULTS):
        tables = fault(tables, rng)
    return tables
