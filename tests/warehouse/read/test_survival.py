import numpy as np
import polars as pl
import pytest
from scipy.stats import CensoredData, ecdf, logrank

from warehouse.read.registry.survival import (
    kaplan_meier,
    log_rank,
    median_years,
    numbers_at_risk,
    too_few_for_a_median,
)


def tally(entry, end, reached, name="all"):
    entering = pl.DataFrame({"day": entry, "entered": 1, "left": 0, "reached": 0})
    leaving = pl.DataFrame({"day": end, "entered": 0, "left": 1, "reached": reached.astype(int)})
    days = pl.concat([entering, leaving], how="vertical_relaxed").group_by("day").sum()
    return days.sort("day").with_columns(grp=pl.lit(name))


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


def late_entrants():
    """Three groups with late entry and many tied events. Nobody enters on the day of an event."""
    n = np.arange(150)
    group, entry = n % 3, 2 * (n * 7 % 40) * (n % 4 > 0)
    return group, entry, entry + 1 + 2 * (n * 11 % (50 - 9 * group)), n % 7 < 5


def tally_groups(group, entry, end, reached):
    return pl.concat(
        tally(entry[group == g], end[group == g], reached[group == g], str(g))
        for g in np.unique(group)
    )


def test_the_log_rank_test_equals_scipys_without_late_entry():
    group, _, end, reached = late_entrants()
    first = group == 0
    theirs = logrank(*(CensoredData.right_censored(end[s], ~reached[s]) for s in (first, ~first)))
    ours = log_rank(tally_groups(first, 0 * end, end, reached))
    assert (ours.chi_square, ours.p_value) == pytest.approx((theirs.statistic**2, theirs.pvalue))


def test_with_late_entry_the_test_and_the_medians_equal_those_of_statsmodels():
    """The figures are from `survdiff` and `SurvfuncRight` of statsmodels 0.15.0, with `entry`.
    The score test of `coxph` in R's survival 3.5.3, with exact ties, gives the same chi-square."""
    counts = tally_groups(*late_entrants())
    ours = log_rank(counts)
    assert (ours.chi_square, ours.p_value) == pytest.approx((5.12612, 0.07706855))
    assert ours.degrees_of_freedom == 2
    medians = median_years(kaplan_meier(counts, fewest_at_risk=1)).sort("grp")
    assert (365.25 * medians["value"]).round().to_list() == [81, 59, 37]


def test_the_log_rank_test_keeps_its_error_rate_when_one_group_enters_later():
    rng, rejected = np.random.default_rng(0), 0
    for _ in range(200):
        group = np.arange(300) % 2
        event, entry = 1 + rng.exponential(1000, 300).astype(int), rng.integers(0, 800, 300) * group
        seen = event > entry
        spans = (group, entry, np.minimum(event, 2000), event <= 2000)
        rejected += log_rank(tally_groups(*(each[seen] for each in spans))).p_value < 0.05
    assert 3 <= rejected <= 18


def test_groups_that_were_never_at_risk_together_have_no_test():
    spans = np.array([[0, 0, 1, 1], [0, 0, 9, 9], [3, 5, 12, 14], [1, 1, 1, 1]])
    assert log_rank(tally_groups(*spans)) is None


def test_numbers_at_risk_equal_a_count_of_the_patients():
    _, entry, end, reached = late_entrants()
    entry, end = 30 * entry, 30 * end
    ours = numbers_at_risk(tally(entry, end, reached), [0, 2, 4, 8, 20])["at_risk"].to_list()
    days = 365.25 * np.array([0, 2, 4, 8, 20])
    assert ours == [((entry <= day) & (day < end)).sum() for day in days]


def test_a_late_entry_curve_that_dips_below_ten_at_risk_equals_that_of_r():
    """The figures are from `survfit` of R's survival 3.5.3, with `conf.type = "log-log"` and
    `start.time = 190.5`. The number at risk falls to none between the two waves of entry."""
    n = np.arange(80)
    entry = np.where(n < 30, 100 + 10 * n, 900 + 7 * n)
    curve = kaplan_meier(tally(entry, entry + 150 + n * 37 % 700, n % 5 < 2))
    survival_and_interval = {
        500: (0.81052632, 0.565138869, 0.92558591),
        900: (0.52631579, 0.294305648, 0.71403759),
        1200: (0.26315789, 0.051728216, 0.54785323),
        1800: (0.20634810, 0.044146322, 0.45012321),
    }
    for day, theirs in survival_and_interval.items():
        ours = curve.filter(pl.col("years") <= day / 365.25)["value", "high", "low"].row(-1)
        assert 1 - np.array(ours) == pytest.approx(theirs)
    median = median_years(curve)["starts", "value", "low", "high"].row(0)
    assert 365.25 * np.array(median) == pytest.approx((190, 955, 720, 1630))
