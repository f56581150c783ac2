"""Slow and lasting changes, on made-up registries in which patients return year after year."""

import numpy as np
import polars as pl
import pytest

from models.monitoring.drift import series_of
from models.monitoring.findings import lasting_changes, within_cohort

FIRST, LAST = 2011, 2021
year, site = pl.col("year"), pl.col("site")


def registry(seed, patients=600, *, stay=8, closed=False, sites="ABCD", shares=None):
    """A row for each visit. `level` is the patient's own, and `noise` the visit's."""
    rng = np.random.default_rng(seed)
    entry = np.full(patients, FIRST) if closed else rng.integers(FIRST, LAST + 1, patients)
    people = pl.DataFrame(
        {
            "patient_id": np.arange(patients),
            "site": rng.choice(list(sites), patients, p=shares),
            "entry": entry,
            "level": rng.normal(size=patients),
            "rare": rng.random(patients) < 0.05,
            "common": rng.random(patients) < 0.4,
        }
    )
    visits = people.join(pl.DataFrame({"followed": range(stay)}), how="cross")
    visits = visits.with_columns(year=pl.col("entry") + pl.col("followed")).filter(year <= LAST)
    visits = visits.with_columns(noise=rng.normal(0, 0.3, visits.height))
    return visits[rng.permutation(visits.height)]


def watched(visits, features):
    columns = visits.select(**features).cast(pl.Float64)
    places = visits.select("patient_id", "site", "year").with_row_index("row")
    return places, series_of({column.name: column.to_numpy() for column in columns})


def findings(visits, **features):
    """The changes and every window."""
    return list(within_cohort(*watched(visits, features)))


def lasting(visits, **features):
    found = lasting_changes(*watched(visits, features)).values()
    return [change for each in found for change in each.changes]


def changes(found):
    spans = [each for each in found if getattr(each, "compared", "change") == "change"]
    return [(each.site, each.since, each.until, each.shift.status) for each in spans]


SCORE = pl.col("level") + pl.col("noise")
AGE = 33 + 9 * pl.col("level")


@pytest.mark.parametrize("seed", range(3))
def test_a_mean_age_that_rises_from_33_to_43_is_one_alert_from_its_start(seed):
    found = findings(registry(seed, 1100, stay=1), age=AGE + year - FIRST)
    [(where, since, until, status)] = changes(found)
    assert (where, until, status) == (None, None, "alert") and since <= FIRST + 4


def test_the_same_rise_in_the_same_patients_is_ageing():
    found = findings(registry(0, 300, stay=11, closed=True), age=AGE + pl.col("followed"))
    assert [status for *_, status in changes(found)] == ["ageing"]
    for each in found:
        if each.period and each.site is None:
            assert each.expected == pytest.approx(each.shift.mean)


@pytest.mark.parametrize(("older_newcomers", "status"), [(0, "ageing"), (1, "alert")])
def test_an_open_registry_may_age_but_older_newcomers_alert(older_newcomers, status):
    age = AGE + pl.col("followed") + older_newcomers * (pl.col("entry") - FIRST)
    found = findings(registry(0, 4000, stay=11), age=age)
    assert [(where, status) for where, *_, status in changes(found)] == [(None, status)]


def test_a_jump_at_every_site_is_not_taken_for_ageing():
    score = SCORE + 0.05 * pl.col("followed") + 0.5 * (year >= 2019)
    found = findings(registry(0, stay=11, closed=True), score=score)
    assert changes(found) == [(None, 2019, None, "alert")]


@pytest.mark.slow
def test_a_small_sites_lasting_shift_is_one_alert_with_its_start_nine_times_in_ten():
    score = SCORE + 0.5 * ((site == "B") & (year >= 2017))
    found = [changes(lasting(registry(seed), score=score)) for seed in range(40)]
    assert np.mean([[where for where, *_ in each] == ["B"] for each in found]) >= 0.9
    assert np.mean([each == [("B", 2017, None, "alert")] for each in found]) >= 0.8


def test_a_shift_that_was_put_right_has_an_end():
    score = SCORE + ((site == "B") & year.is_between(2015, 2017))
    assert changes(lasting(registry(0), score=score)) == [("B", 2015, 2017, "alert")]


def test_a_sites_slow_drift_is_dated_from_where_it_began():
    score = SCORE + (site == "B") * 0.2 * (year - 2014).clip(0)
    [change] = lasting(registry(0, 2000), score=score)
    assert change.site == "B" and abs(change.since - 2015) <= 1
    assert change.measured_from > change.since


@pytest.mark.parametrize(
    ("sites", "shares"), [("ABCD", None), ("ABC", (0.2, 0.6, 0.2)), ("AB", (0.3, 0.7))]
)
def test_one_sites_shift_pulls_nobodys_reference(sites, shares):
    visits = registry(0, 2000, sites=sites, shares=shares)
    found = findings(visits, score=SCORE + 2 * ((site == "B") & (year >= 2017)))
    assert changes(found) == [("B", 2017, None, "alert")]
    others = [f.shift for f in found if f.site not in (None, "B") and (f.period or "") >= "2017"]
    assert others and all(abs(shift.reference_mean or 0) < 0.25 for shift in others)


def test_without_a_calendar_a_site_is_still_found_and_no_year_is_named():
    visits = registry(0, 2000).with_columns(year=pl.lit(None, pl.Int64))
    found = findings(visits, score=SCORE + 2 * (site == "B"))
    assert changes(found) == [("B", None, None, "alert")]
    assert {f.period for f in found} == {None}
    assert {f.site for f in found if f.shift.status == "alert"} == {"B"}


def test_a_value_that_a_site_stops_recording_is_found():
    score = pl.when((site != "C") | (year < 2019)).then(SCORE)
    [change] = lasting(registry(0), score=score)
    assert (change.site, change.since, change.shift.kind) == ("C", 2019, "missingness")


@pytest.mark.slow
@pytest.mark.parametrize(("patients", "stay"), [(150, 8), (600, 8), (600, 1)])
def test_without_drift_at_most_one_site_in_twenty_has_a_lasting_alert(patients, stay):
    features = {
        "score": SCORE + 0.05 * pl.col("followed"),
        "age": AGE + pl.col("followed"),
        "skewed": pl.col("noise").exp(),
        "rare": pl.col("rare"),
        "gappy": pl.when("common").then("noise"),
    }
    registries, places = 60, ["A", "B", "C", "D", None]
    found = (lasting(registry(seed, patients, stay=stay), **features) for seed in range(registries))
    alerting = [{c.site for c in each if c.shift.status == "alert"} for each in found]
    print(f"{sum(map(len, alerting))} of {registries * len(places)}")
    assert sum(map(len, alerting)) <= 0.05 * registries * len(places)
