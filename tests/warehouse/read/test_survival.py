import numpy as np
import polars as pl
import pytest
from scipy.stats import CensoredData, ecdf

from warehouse.read.registry.survival import kaplan_meier, median_years, too_few_for_a_median


def tally(entry, end, reached):
    entering = pl.DataFrame({"day": entry, "entered": 1, "left": 0, "reached": 0})
    leaving = pl.DataFrame({"day": end, "entered": 0, "left": 1, "reached": reached.astype(int)})
    days = pl.concat([entering, leaving], how="vertical_relaxed").group_by("day").sum()
    return days.sort("day").with_columns(grp=pl.lit("all"))


def test_with_everyone_present_from_the_start_it_equals_scipys_curve_and_interval():
    rng = np.random.default_rng(0)
    end, reached = rng.integers(1, 60, 200), rng.random(200) < 0.6
    curve = kaplan_meier(tally(np.zeros(200, int), end, reached))

    survival = ecdf(CensoredData.right_censored(end, ~reached)).sf
    interval = survival.confidence_interval(method="log-log")
    days = (365.25 * curve["years"]).round()
    for ours, theirs in {"value": survival, "low": interval.high, "high": interval.low}.items():
        assert curve[ours].to_numpy() == pytest.approx(1 - theirs.evaluate(days))


def test_late_entry_recovers_the_true_median_although_early_events_are_never_seen():
    rng = np.random.default_rng(0)
    event = 1 + rng.exponential(3652.5 / np.log(2), 20_000).astype(int)
    entry = rng.integers(0, 5000, 20_000) * (rng.random(20_000) < 0.8)
    end, seen = np.minimum(event, entry + 3000), event > entry

    curve = kaplan_meier(tally(entry[seen], end[seen], (event == end)[seen]))
    assert median_years(curve)["value"].item() == pytest.approx(10, abs=0.4)


def test_too_few_patients_is_not_taken_for_not_reached():
    def group(name, patients, reaching):
        rows = [(name, day, 0, 1, int(day <= reaching)) for day in range(1, patients + 1)]
        return [(name, 0, patients, 0, 0), *rows]

    rows = [*group("tiny", 4, 0), *group("small", 12, 12), *group("well", 40, 2)]
    columns = ["grp", "day", "entered", "left", "reached"]
    counts = pl.DataFrame([*rows, *group("ill", 40, 40)], columns, orient="row")
    assert too_few_for_a_median(counts) == {"tiny", "small"}
