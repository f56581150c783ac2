"""The weights, checks and ratios, on frames of simulated patients whose truth is known."""

import numpy as np
import polars as pl
import pytest

from tests.support.two_drugs import (
    ARMS,
    Scenario,
    compare_frames,
    draw,
    figures_to_check,
    patients_checked_in_r,
)
from warehouse.read.drug_comparison.comparing import compare_new_users
from warehouse.read.drug_comparison.effects import RELAPSES, WORSENING
from warehouse.read.drug_comparison.new_users import first_starts_in_shared_years
from warehouse.read.drug_comparison.output import as_dict, as_lines
from warehouse.read.drug_comparison.ratios import cox, e_value

# R 4.2.2's glm, coxph and survfit, from `python -m benchmarks.drug_comparison --figures`.
CHECKS_IN_R = {"effective_first": 341.3336607, "in_equipoise": 615, "largest_difference": 0.0563504}
FIGURES = "log_ratio robust_error error crude_log_ratio crude_error curve crude_curve"
EFFECTS_IN_R = """
    relapses           -0.4685374 0.1201083 0.1113486 -0.1934490 0.1152744 0.1996595 0.2319600
    worsening          -0.5586818 0.2376318 0.2327521 -0.2865509 0.2223134 0.0453926 0.0575196
    relapses_on_drug   -0.4280618 0.1296874 0.1206087 -0.1497058 0.1246487 0.2049480 0.2394519
    worsening_on_drug  -0.4927980 0.2553079 0.2503704 -0.3013418 0.2407012 0.0527318 0.0667837"""


def test_weights_ratios_errors_and_curves_agree_with_r():
    expected = CHECKS_IN_R | {
        f"{analysis}.{name}": float(value)
        for analysis, *values in map(str.split, EFFECTS_IN_R.strip().splitlines())
        for name, value in zip(FIGURES.split(), values, strict=True)
    }
    patients = patients_checked_in_r()
    found = figures_to_check(first_starts_in_shared_years(patients), patients)
    assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("truth", [0.6, 1])
def test_the_crude_ratio_is_wrong_and_the_weighted_interval_covers_the_truth(truth):
    """`truth` is each patient's hazard ratio. Where it is 0.6, the whole population's ratio is
    0.616. Thirty runs cannot tell those two apart, so the test compares with `truth`."""
    runs = [compare_frames(draw(Scenario(truth, truth), 1500, seed)) for seed in range(30)]
    for position in (0, 1):
        ratios = [run.effects[position].ratios for run in runs]
        assert np.median([each.crude.value for each in ratios]) > 1.25 * truth
        assert np.median([each.weighted.value for each in ratios]) == pytest.approx(truth, rel=0.1)
        assert sum(each.weighted.ci_low < truth < each.weighted.ci_high for each in ratios) >= 26
    assert not any(run.warnings for run in runs)


def middle_aged_get_the_second_drug():
    patients = draw(Scenario(), 1500, 0)
    extreme = (pl.col("age") - 37.5).abs() > 10
    return patients.filter((pl.col("in_first_arm") == extreme) | (pl.col("day_of_year") < 30))


@pytest.mark.parametrize(
    ("patients", "reason"),
    [
        (lambda: draw(Scenario(first_years=(2014, 2004)), 600, 0), "No overlap in time"),
        (lambda: draw(Scenario(), 90, 0), "Too few patients: under 50"),
        (lambda: draw(Scenario(), 3, 1), "Too few patients"),
        (lambda: draw(Scenario(), 300, 0).filter("in_first_arm"), "no new user of fingolimod"),
        (lambda: draw(Scenario(confounding=8), 3000, 0), "Too little overlap"),
        (lambda: draw(Scenario(), 600, 0).with_columns(site="in_first_arm"), "Too little overlap"),
        (middle_aged_get_the_second_drug, "over 0.1 for “Age, squared”"),
    ],
)
def test_a_failed_check_is_named_and_no_outcome_is_read(patients, reason):
    def read_follow_up(included):
        raise AssertionError("An outcome was read.")

    outcomes = pl.selectors.matches("relapse_days|score_days|until|worse|days_on_drug")
    users = first_starts_in_shared_years(patients().drop(outcomes))
    found = compare_new_users(users, read_follow_up, ARMS, 2)
    assert reason in " ".join(found.withheld())
    assert found.effects == ()
    assert as_dict(found)["relapse_rate_ratio"] is None


def test_a_missing_value_or_a_site_with_one_drug_excludes_nobody():
    patients = draw(Scenario(), 800, 0).with_columns(
        site=pl.when("in_first_arm", pl.col("day_of_year") < 40).then(None).otherwise("site"),
        age=pl.when(pl.col("day_of_year") % 5 > 0).then("age"),
        years_from_onset=pl.lit(None, pl.Float64),
    )
    found = compare_frames(patients)
    balance = found.checks.balance
    assert sum(found.patients) == 800
    assert {"Age: not recorded", "Site: not recorded"} <= set(balance["term"])
    assert balance.filter(pl.col("kind") != "square")["after"].abs().max() < 1e-6
    assert found.ratio(RELAPSES).ci_low < 1 < found.ratio(RELAPSES).ci_high


@pytest.mark.parametrize(
    ("kept", "reason"),
    [
        (pl.col("worsening_day").rank("ordinal") < 10, "there were under 10 events"),
        (pl.col("in_first_arm"), "one arm had too few events"),
    ],
)
def test_an_outcome_with_too_few_events_is_withheld_alone(kept, reason):
    patients = draw(Scenario(), 800, 0).with_columns(pl.when(kept).then("worsening_day"))
    found = compare_frames(patients)
    assert found.ratio(RELAPSES)
    assert [effect.ratios for effect in found.effects if effect.outcome == WORSENING] == [None] * 2
    [said] = found.withheld()
    assert reason in said
    assert "hazard ratio 0" not in " ".join(as_lines(found))


def test_relapses_are_balanced_among_the_sites_that_record_them():
    """Here sicker patients get the first drug, and where relapses go unrecorded, the second."""
    recording = draw(Scenario(confounding=1.5), 3000, 0)
    silent = draw(Scenario(confounding=-1.5), 3000, 1).with_columns(
        pl.col("patient_id", "site") + " silent", site_recorded_relapses=False
    )
    ratio = compare_frames(pl.concat([recording, silent])).ratio(RELAPSES)
    assert ratio.ci_low < 1 < ratio.ci_high
    assert ratio.value == pytest.approx(compare_frames(recording).ratio(RELAPSES).value)


@pytest.mark.parametrize("recorded", [0, 2, 60])
def test_an_outcome_that_is_recorded_for_few_patients_is_withheld_alone(recorded):
    is_recorded = pl.int_range(pl.len()) < recorded
    found = compare_frames(
        draw(Scenario(), 1500, 0).with_columns(
            pl.when(is_recorded).then(pl.col("relapses_in_one_year", "relapses_in_two_years")),
            site_recorded_relapses=is_recorded,
        )
    )
    [said] = found.withheld()
    assert "whose site records relapses" in said
    assert "too few patients" in said.lower()
    assert found.ratio(RELAPSES) is found.ratio(RELAPSES, on_drug=True) is None
    assert found.ratio(WORSENING)


def test_an_undated_cohort_is_compared_without_years_and_says_so():
    found = compare_frames(draw(Scenario(), 800, 0).with_columns(year=pl.lit(None, pl.Int64)))
    assert (sum(found.patients), found.withheld()) == (800, [])
    assert "the arms may be from different eras" in " ".join(as_lines(found))


def test_a_worsening_that_may_be_before_the_start_is_no_event():
    early = pl.when(pl.int_range(pl.len()) < 20, "has_edss").then(-5).otherwise("worsening_day")
    patients = draw(Scenario(), 800, 0).with_columns(worsening_day=early)
    left_out = compare_frames(patients).effects[1].left_out
    assert left_out["may have worsened before the start"] == patients.head(20)["has_edss"].sum()


def test_an_infinite_hazard_ratio_is_no_estimate():
    first, days = np.array([True, True, False, False]), np.array([1, 2, 3, 4])
    assert cox(first, np.ones(4), days, np.ones(4)) is None


@pytest.mark.parametrize(("every", "arm"), [((2, 4), ARMS[0]), ((4, 2), ARMS[1])])
def test_the_arm_that_is_seen_twice_as_often_is_named(every, arm):
    [warning] = compare_frames(draw(Scenario(slots_between_visits=every), 800, 0)).warnings
    assert warning.startswith(f"Patients who started {arm} had their EDSS scored more often")


def test_e_values():
    assert [e_value(3.9), e_value(1 / 3.9)] == pytest.approx([7.263034] * 2)
    assert e_value(1) == e_value(1, of_common_event=True) == 1
    # A hazard ratio of 4 is then a risk ratio of 0.75 / 0.2929.
    assert e_value(4, of_common_event=True) == pytest.approx(e_value(2.56066))
