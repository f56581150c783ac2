"""However badly the same patients are recorded, an estimate stays near the truth or is unknown."""

import numpy as np
import polars as pl
import pytest

from tests.support import truth
from tests.support.registry import all_derived
from warehouse.read.describing.comparison import by_field, together
from warehouse.read.population import Population
from warehouse.read.registry import outcomes, survival, treatments
from warehouse.read.registry.event_rates import CountedEvents, event_rates
from warehouse.read.snapshot import reading
from warehouse.selection.conditions import Listed
from warehouse.store.scratch import SCRATCH_COHORT, scratch

PATIENTS = 2000
STANDARD_ERRORS = 3.3
"""One estimate in a thousand lies further from the truth by chance."""
WANTED = ("store.people", "milestones", "worsening_follow_up", "patient_years")
TRUTH = {
    "relapse rate": truth.RELAPSE_RATE,
    "relapse rate on the drug": truth.RELAPSE_RATE,
    "worsening rate": truth.WORSENING_RATE,
    "years to EDSS 4": truth.MEDIAN_YEARS_TO_EDSS_4,
    "years to SPMS": truth.MEDIAN_YEARS_TO_SPMS,
    "years on the drug": truth.MEDIAN_YEARS_ON_THE_DRUG,
}


def medians(counts):
    return survival.median_years(survival.kaplan_meier(counts))


def worsening_rates(sites):
    """Among those who had not yet worsened when they were first seen."""
    years = outcomes.worsening_rates_by_year(sites, "fixed", 3)
    rate = pl.sum("events") / pl.sum("person_years")
    error = 1.96 * rate / pl.sum("events").sqrt()
    return years.group_by("grp").agg(value=rate, low=rate - error, high=rate + error)


def estimates(tables):
    """Each site's estimates, with their 95% intervals, as the Cohort page gets them."""
    first = tables["visits"].sort("date").group_by("patient_id").first()
    not_yet_worse = Listed(tuple(first.filter(edss=2)["patient_id"]))
    with scratch(tables, *WANTED) as db, reading(db):
        everyone = Population(SCRATCH_COHORT)
        sites = by_field(everyone, "site")
        found = {
            "relapse rate": outcomes.relapse_rates(sites),
            "relapse rate on the drug": treatments.relapse_rates(treatments.Courses(sites)),
            "worsening rate": worsening_rates(by_field(everyone.where(not_yet_worse), "site")),
            "years to EDSS 4": medians(outcomes.milestone_counts(sites, "EDSS 4", "onset")),
            "years to SPMS": medians(outcomes.milestone_counts(sites, "SPMS", "onset")),
            "years on the drug": medians(treatments.persistence_counts(treatments.Courses(sites))),
        }
    return {
        (name, site): (value, low, high)
        for name, rows in found.items()
        for site, value, low, high in rows["grp", "value", "low", "high"].drop_nulls().rows()
    }


@pytest.mark.parametrize(
    "record", [truth.recorded_well, truth.patients_drop_out, *truth.FAULTS, truth.every_fault]
)
def test_each_estimate_is_within_sampling_error_of_the_truth_or_unknown(record):
    rng = np.random.default_rng(0)
    found = estimates(record(truth.true_registry(PATIENTS, rng), rng))
    unknown = {(name, site) for name in TRUTH for site in "AB"} - found.keys()
    lacks_edss = record in (truth.site_gives_no_edss, truth.every_fault)
    assert unknown == ({("worsening rate", "B"), ("years to EDSS 4", "B")} if lacks_edss else set())
    for (name, site), (value, low, high) in found.items():
        error = (high - low) / (2 * 1.96)
        assert error < 0.15 * TRUTH[name], "So wide an interval would let anything pass."
        assert abs(value - TRUTH[name]) < STANDARD_ERRORS * error, (name, site, value)


def test_the_worsening_rate_of_the_first_and_last_years_is_as_true_as_any_other():
    """Visits are yearly, and the registry closes at the end of 2020."""
    tables = truth.true_registry(5 * PATIENTS, np.random.default_rng(0))
    yearly = pl.int_range(pl.len()).over("patient_id") % 2 == 0
    seen = tables["visits"].filter(yearly, pl.col("date").dt.year() <= 2020)
    not_yet_worse = seen.filter(pl.first("edss").over("patient_id") == 2)
    with scratch({"visits": not_yet_worse}, *WANTED) as db, reading(db):
        years = outcomes.worsening_rates_by_year(together(Population(SCRATCH_COHORT)), "fixed", 3)
    expected = truth.WORSENING_RATE * years["person_years"]
    assert years["year"].max() == 2019
    assert ((years["events"] - expected).abs() < STANDARD_ERRORS * expected.sqrt()).all()


def yearly_shares(tables):
    [years] = all_derived(tables, "indicators")
    return years.filter(pl.col("site").is_not_null(), pl.col("denominator") >= 30)


@pytest.mark.parametrize(
    "record",
    [truth.relapses_recorded_late, truth.relapses_no_longer_recorded, truth.drug_comes_as_refills],
)
def test_each_indicator_is_close_to_what_good_records_give_or_unknown(record):
    rng = np.random.default_rng(0)
    tables = truth.true_registry(PATIENTS, rng)
    both = yearly_shares(record(tables, rng)).join(
        yearly_shares(tables), on=["year", "site", "indicator"], suffix="_true"
    )
    assert both.filter(indicator="relapse_free_on_treatment").height > 15
    share = pl.col("numerator") / pl.col("denominator")
    interval = pl.col("ci_low_true").round(9), pl.col("ci_high_true").round(9)
    assert both.remove(share.is_between(*interval)).is_empty()


def test_the_start_of_recording_is_found_to_the_month_and_early_worsening_is_untyped():
    rng = np.random.default_rng(0)
    tables = truth.relapses_recorded_late(truth.true_registry(PATIENTS, rng), rng)
    sites, events = all_derived(tables, "site_recording", "worsening_events")
    starts = dict(sites.filter(kind="relapses")["site", "from_date"].rows())
    assert starts == {"A": None, "B": truth.RELAPSES_FROM}
    early = events.join(tables["patients"], on="patient_id").filter(
        pl.col("date") < truth.RELAPSES_FROM
    )
    assert set(early.filter(site="B")["type"]) == {"undefined"}
    assert {"PIRA", "RAW"} <= set(early.filter(site="A")["type"])


def test_the_end_of_recording_is_found_to_the_month_and_later_years_are_unknown():
    rng = np.random.default_rng(0)
    tables = truth.relapses_recorded_late(truth.true_registry(PATIENTS, rng), rng)
    tables = truth.relapses_no_longer_recorded(tables, rng)
    sites, events, years = all_derived(
        tables, "site_recording", "worsening_events", "patient_years"
    )
    ended = sites.drop_nulls("to_date")["site", "kind", "from_date", "to_date"].rows()
    assert ended == [("B", "relapses", truth.RELAPSES_FROM, truth.RELAPSES_UNTIL)]
    at_b = tables["patients"].filter(site="B").select("patient_id")
    late = events.join(at_b, on="patient_id").filter(pl.col("date") > truth.RELAPSES_UNTIL)
    assert set(late["type"]) == {"undefined"}
    known = years.join(at_b, on="patient_id").drop_nulls("relapses")
    assert set(known["year"]) == {2018, 2019, 2020}


def test_fatal_events_are_counted_though_no_visit_follows_them():
    rng, rate = np.random.default_rng(0), 0.05
    tables = truth.true_registry(PATIENTS, rng)
    entries = tables["visits"].group_by("patient_id").agg(entry=pl.min("date")).sort("patient_id")
    lives = pl.Series(rng.exponential(truth.YEAR / rate, PATIENTS).astype(int))
    deaths = entries.select("patient_id", date=pl.col("entry") + pl.duration(days=lives))
    deaths = deaths.filter(pl.col("date") <= truth.CLOSED)
    exits = deaths.select("patient_id", exit_date="date", exit_reason=pl.lit("death"))
    visits = tables["visits"].join(exits, on="patient_id", how="left")
    tables = {
        "patients": tables["patients"].join(exits, on="patient_id", how="left"),
        "visits": visits.remove(pl.col("date") > pl.col("exit_date"))["patient_id", "date"],
        "treatments": entries.select("patient_id", drug=pl.lit("Tysabri"), start_date="entry"),
        "events": deaths.with_columns(kind=pl.lit("pml")),
    }
    with scratch(tables, *WANTED) as db, reading(db):
        courses = treatments.Courses(together(Population(SCRATCH_COHORT)))
        [found] = event_rates(courses, CountedEvents()).to_dicts()
    assert found["events"] == deaths.height
    assert found["low"] < 100 * rate < found["high"]


def test_no_time_is_cut_from_small_sites_that_always_recorded():
    rng = np.random.default_rng(0)
    tables = truth.true_registry(6000, rng)
    small_sites = pl.Series(rng.integers(0, 400, 6000)).cast(pl.String)
    tables["patients"] = tables["patients"].with_columns(site=small_sites)
    [sites] = all_derived(tables, "site_recording")
    relapses = sites.filter(kind="relapses")
    assert relapses.height == 400 and relapses["recorded"].all()
    assert relapses["from_date"].count() == relapses["to_date"].count() == 0
