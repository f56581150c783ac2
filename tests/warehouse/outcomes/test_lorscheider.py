import polars as pl
import pytest

from tests.support.registry import derived, on, relapses, visits


def met(scores, attacks=(), pyramidal=3, **tables):
    scored = visits(scores).with_columns(pyramidal_fs=pl.lit(pyramidal, pl.Float64))
    return derived(
        "SELECT date, confirmed_date, modified FROM lorscheider_spms",
        **{"visits": scored, "relapses": relapses(*attacks)} | tables,
    ).rows()


@pytest.mark.parametrize("scores", [[3, 4, 4], [5.5, 6.5, 6.5], [6, 6.5, 7], [0, 4, 4.5]])
def test_a_confirmed_rise_to_edss_4_or_more_meets_it(scores):
    assert met(scores) == [(on(180), on(360), False)]


@pytest.mark.parametrize("scores", [[2, 3.5, 3.5], [5.5, 6, 6], [3, 4, 3.5], [3, 4], [4, 3, 4, 4]])
def test_too_low_too_small_or_unconfirmed_does_not(scores):
    assert met(scores) == []


def test_a_slow_climb_counts_from_the_lowest_level_that_held():
    assert met([4, 3, 3, 3.5, 4, 4]) == [(on(720), on(900), False)]


def test_a_rise_with_a_relapse_does_not_count_but_a_later_one_does():
    assert met([3, 4, 4], [100]) == []
    assert met([3, 4, 4], [250]) == []
    assert met([3, 4, 4, 5, 5], [100]) == [(on(540), on(720), False)]


def test_it_needs_a_pyramidal_score_of_2_and_is_modified_without_one():
    assert met([3, 4, 4], pyramidal=1) == []
    assert met([3, 4, 4], pyramidal=None) == [(on(180), on(360), True)]


def test_it_is_modified_where_relapses_are_unknown():
    assert met([3, 4, 4], relapses=relapses().clear()) == [(on(180), on(360), True)]


def test_primary_progression_never_becomes_secondary():
    assert met([3, 4, 4], patients=pl.DataFrame({"patient_id": ["a"], "course": ["PPMS"]})) == []
