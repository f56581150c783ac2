from datetime import date

import numpy as np
import polars as pl
import pytest

from tests.support.commands import public_data, ranvier, sql
from tests.support.registry import derived, on, relapses, visits


def events(scores, attacks=(), baseline="fixed", **tables):
    tables = {"visits": visits(scores), "relapses": relapses(*attacks)} | tables
    found = derived(f"FROM worsening_events WHERE baseline = '{baseline}' ORDER BY date", **tables)
    return [
        ((row["date"] - on(0)).days, row["type"] if row["confirmed"] else "awaiting")
        for row in found.to_dicts()
    ]


def test_every_first_event_of_the_sample_matches_pymsprog():
    ranvier("load", public_data("worsening/registry"), "--cohort", "sample")
    found = sql(
        """SELECT patient_id, date, type FROM patients
           LEFT JOIN (FROM worsening_events WHERE baseline = 'fixed' AND confirmed)
               USING (patient_id)
           ORDER BY patient_id"""
    )
    expected = pl.read_csv(public_data("worsening/expected_first_event.csv"), try_parse_dates=True)
    assert expected.height == 40
    assert found.rows() == expected.rows()


def test_longer_confirmation_matches_pymsprog():
    ranvier("load", public_data("worsening/registry"), "--cohort", "sample")
    found = sql(
        """SELECT patient_id, months, date, type FROM worsening_by_confirmation
           WHERE baseline = 'fixed' AND confirmed AND months > 3"""
    )
    path = public_data("worsening/expected_by_confirmation.csv")
    expected = pl.read_csv(path, try_parse_dates=True).drop_nulls("date")
    assert set(expected["months"]) == {6, 12}
    assert set(found.rows()) == set(expected.rows())


@pytest.mark.parametrize(
    ("gap", "months"),
    [(160, [3]), (161, [3, 6]), (329, [3, 6, 12]), (898, [6, 12]), (1066, [12]), (1067, [])],
)
def test_each_confirmation_has_its_own_window(gap, months):
    found = derived(
        "FROM worsening_by_confirmation WHERE baseline = 'fixed' AND confirmed ORDER BY months",
        visits=visits({0: 1, 100: 3, 100 + gap: 3}),
    )
    assert found["months"].to_list() == months


def test_without_its_relapses_the_sample_has_no_pira_and_no_relapse_rate():
    ranvier("load", public_data("worsening/registry/visits.csv"), "--cohort", "sample")
    assert sql("SELECT DISTINCT type FROM worsening_events").rows() == [("undefined",)]
    assert sql("FROM relapse_rates").is_empty()
    assert sql("SELECT count(relapses) + count(neda) FROM patient_years").item() == 0


@pytest.mark.parametrize(
    ("baseline", "enough", "too_little"), [(0, 1.5, 1), (1, 2, 1.5), (5, 6, 5.5), (5.5, 6, 5.5)]
)
def test_the_rise_that_counts_depends_on_the_baseline(baseline, enough, too_little):
    assert events([baseline, enough, enough]) == [(180, "PIRA")]
    assert events([baseline, too_little, too_little]) == []


def test_only_the_roving_baseline_sees_a_rise_after_an_improvement():
    scores = [4.0, 2.0, 2.0, 4.5, 4.5]
    assert events(scores) == []
    assert events(scores, baseline="roving") == [(540, "PIRA")]


def test_the_roving_baseline_finds_every_event():
    assert events([1, 2, 2, 3, 3, 4], baseline="roving") == [
        (180, "PIRA"),
        (540, "PIRA"),
        (900, "awaiting"),
    ]


@pytest.mark.parametrize(
    ("gap", "expected"),
    [(76, (100, "awaiting")), (77, (100, "PIRA")), (814, (100, "PIRA")), (815, (915, "awaiting"))],
)
def test_a_confirming_visit_is_77_to_814_days_later(gap, expected):
    assert events({0: 1, 100: 3, 100 + gap: 3}) == [expected]


@pytest.mark.parametrize(
    ("relapse", "expected"),
    [
        (109, "PIRA"),
        (110, "RAW"),
        (200, "RAW"),
        (230, "undefined"),
        (231, "PIRA"),
        (350, "undefined"),
    ],
)
def test_the_type_follows_the_relapses_around_the_event_and_its_confirmation(relapse, expected):
    assert events({0: 1, 200: 3, 400: 3}, [relapse]) == [(200, expected)]


def test_nothing_awaits_confirmation_in_a_patient_who_has_left():
    left = pl.DataFrame({"patient_id": ["a"], "exit_date": [on(200)]})
    assert events([1, 3], patients=left) == []


def test_a_year_only_relapse_leaves_that_years_events_undefined():
    midyear = (date(2011, 7, 2) - on(0)).days
    vague = relapses(midyear, precision="year")
    assert events({0: 1, 380: 3, 900: 3}, relapses=vague) == [(380, "undefined")]
    assert events({0: 1, midyear + 40: 3, 900: 3}, relapses=vague) == [(midyear + 40, "undefined")]
    assert events({0: 1, 900: 3, 1100: 3}, relapses=vague) == [(900, "PIRA")]


def test_a_site_that_records_no_relapses_has_no_pira():
    found = derived(
        "SELECT patient_id, type FROM worsening_events WHERE baseline = 'fixed' ORDER BY ALL",
        patients=pl.DataFrame({"patient_id": ["a", "b", "c"], "site": ["North", "North", "South"]}),
        visits=pl.concat(visits([1, 3, 3], patient) for patient in "abc"),
        relapses=relapses(),
    )
    assert found.rows() == [("a", "PIRA"), ("b", "PIRA"), ("c", "undefined")]


def first_event_by_the_book(scores, attacks):
    """The definition, word for word, one patient at a time."""

    def relapsed(day, before, after):
        return any(day - before <= attack <= day + after for attack in attacks)

    settled = [day for day in scores if not relapsed(day, 29, 0)]
    if not settled:
        return None
    level = scores[settled[0]]
    threshold = level + (1.5 if level == 0 else 1 if level <= 5 else 0.5)
    for day in (day for day in scores if day > settled[0]):
        confirming = [
            later
            for later in settled
            if 77 <= later - day <= 814
            and all(scores[between] >= threshold for between in scores if day <= between <= later)
        ]
        if confirming:
            is_clear = not relapsed(day, 90, 30) and any(
                not relapsed(c, 90, 30) for c in confirming
            )
            return on(day), "RAW" if relapsed(day, 90, 0) else "PIRA" if is_clear else "undefined"
    return None


def test_random_histories_in_any_row_order_give_what_the_definition_says():
    rng = np.random.default_rng(0)
    histories = {
        f"p{number}": (
            {
                int(day): float(rng.choice([0, 1, 1.5, 2.5, 5, 5.5, 6, 6.5]))
                for day in np.cumsum(rng.choice([1, 29, 30, 47, 77, 200, 737], rng.integers(1, 12)))
            },
            rng.integers(0, 1500, rng.integers(0, 8)).tolist(),
        )
        for number in range(500)
    }
    # A late relapse shows that the site went on recording them.
    histories["last"] = ({0: 1.0, 5000: 1.0}, [4900])
    every_visit = pl.concat(visits(scores, id_) for id_, (scores, _) in histories.items())
    every_relapse = pl.concat(relapses(*days, patient=id_) for id_, (_, days) in histories.items())
    found = derived(
        """SELECT patient_id, date, type FROM worsening_events
           WHERE baseline = 'fixed' AND confirmed""",
        visits=every_visit.sample(fraction=1, shuffle=True, seed=0),
        relapses=every_relapse.sample(fraction=1, shuffle=True, seed=0),
    )
    expected = {
        (id_, *event)
        for id_, history in histories.items()
        if (event := first_event_by_the_book(*history))
    }
    assert {kind for *_, kind in expected} == {"PIRA", "RAW", "undefined"}
    assert set(found.rows()) == expected
