"""A patient's calls are written one letter a visit: RRMS, SPMS, both or neither."""

from datetime import date, timedelta

import polars as pl
import pytest

from warehouse.database import now
from warehouse.store.scratch import SCRATCH_COHORT, scratch

P_VALUES = {"R": [0.6, 0.01], "S": [0.03, 0.6], "b": [0.2, 0.2], "n": [0.01, 0.01]}
LAST_DAY = date(2020, 1, 1)


def day(visits_back, every=366):
    return LAST_DAY - timedelta(every * visits_back)


def patient(calls, *, every=366, absent_for=0, probability=0.5, scores=None, **columns):
    visits = [
        {
            "date": day(back + absent_for, every),
            "p_values": P_VALUES[call],
            "probability": probability,
            "edss": scores[-1 - back] if scores else 4.0,
        }
        for back, call in enumerate(reversed(calls))
    ]
    return {"course": "RRMS"} | columns, visits[::-1]


def ask(macro, confidence=0.92, **people):
    patients = pl.DataFrame([{"patient_id": name} | row for name, (row, _) in people.items()])
    visits = pl.DataFrame(
        {"patient_id": name} | visit for name, (_, visits) in people.items() for visit in visits
    ).with_columns(
        record_id=pl.format("{}|{}", "patient_id", "date"), prediction_id=pl.int_range(pl.len()) + 1
    )
    tables = {"patients": patients, "visits": visits.select("patient_id", "date", "edss")}
    with scratch(tables, "course_records", "patient_status") as db:
        crown(db, visits.drop("edss"))
        return db.frame(f"FROM {macro}($c, $level)", c=SCRATCH_COHORT, level=confidence)


def crown(db, predictions):
    shared = {"run_id": 1, "model": "forest"}
    texts = ("protocol", "headline_metric", "data_fingerprint", "paper", "paper_flaws")
    db.insert_row(
        "store.runs",
        **shared,
        **dict.fromkeys(texts, ""),
        **{"study": "course", "trained_on": SCRATCH_COHORT, "trained_at": now()},
        **{"classes": ["RRMS", "SPMS"], "features": ["edss"], "notes": [""], "seed": 0},
        **{"settings": "{}", "versions": "{}", "seconds": 0, "simulated": True},
    )
    db.insert_row("store.champions", study="course", cohort=SCRATCH_COHORT, run_id=1)
    db.insert(
        "store.predictions",
        predictions,
        **shared,
        **{"cohort": SCRATCH_COHORT, "split": "cv", "predicted": "RRMS", "scale": "vote"},
        **{"probabilities": [0.5, 0.5], "inputs": [4.0]},
    )


def converted(calls, visits_back):
    return patient(calls, course="SPMS", spms_date=day(visits_back))


def test_a_transition_is_the_first_spms_call_that_no_rrms_call_follows():
    found = ask(
        "course_transitions",
        early=converted("RSRSbS", 0),
        late=converted("RRRnS", 2),
        missed=converted("RSR", 1),
        throughout=converted("SS", 5),
        relapsing=patient("RS"),
    ).rows_by_key("patient_id", named=True, unique=True)
    assert (found["early"]["predicted_date"], found["early"]["prediction_id"]) == (day(2), 4)
    assert (found["early"]["visits_late"], found["late"]["visits_late"]) == (-2, 2)
    assert found["early"]["years_late"] == pytest.approx(-2, abs=0.01)
    assert found["missed"]["recorded_as"] == "transition"
    assert found["missed"]["predicted_date"] is found["missed"]["visits_late"] is None
    assert found["throughout"]["recorded_as"] == "SPMS throughout"
    assert found["throughout"]["years_late"] is None
    assert found["relapsing"]["recorded_as"] == "RRMS throughout"
    assert found["relapsing"]["predicted_date"] == day(0)


def test_a_reversal_needs_two_spms_calls_over_three_months_apart_and_then_rrms():
    found = ask(
        "course_reversals",
        twice=patient("SSRRSbSR"),
        interrupted=patient("SRSR"),
        hasty=patient("SSR", every=60),
        unfinished=patient("RSSb"),
    ).sort("date")
    assert found.select("patient_id", "prediction_id", "spms_from", "spms_visits").rows() == [
        ("twice", 3, day(7), 2),
        ("twice", 8, day(3), 2),
    ]


def test_the_watchlist_puts_two_spms_calls_above_a_move_to_both():
    found = ask(
        "course_watchlist",
        doubtful=patient("RRbb", probability=0.99),
        worsening=patient("RbS", probability=0.9),
        likely=patient("RSSS", probability=0.7),
        likelier=patient("SS", probability=0.8),
        one_call=patient("RRS"),
        recovered=patient("SSR"),
        always_doubtful=patient("bb"),
        one_visit=patient("S"),
    )
    assert found.select(
        "urgency", "patient_id", "tier", "since", "visits", "date_before"
    ).rows() == [
        (1, "likelier", 1, day(1), 2, None),
        (2, "likely", 1, day(2), 3, day(3)),
        (3, "doubtful", 2, day(1), 2, day(2)),
        (4, "worsening", 2, day(1), 2, day(2)),
    ]
    assert found["record_id"][0] == f"likelier|{LAST_DAY}"


def test_those_whose_record_shows_recent_progression_come_first():
    found = ask(
        "course_watchlist",
        stable=patient("SSSS", probability=0.99),
        long_ago=patient("SSSSSSSSSS", probability=0.9, scores=[2.0] + [4.0] * 9),
        unconfirmed=patient("SSSS", probability=0.8, scores=[2.0, 2.0, 2.0, 4.0]),
        worsened=patient("RRbb", probability=0.3, scores=[2.0, 2.0, 3.5, 3.5]),
    )
    assert found["patient_id"].to_list() == ["worsened", "stable", "long_ago", "unconfirmed"]
    assert found.select("progressed", "progressed_from", "progressed_to").row(0) == (day(1), 2, 3.5)


def test_only_active_patients_recorded_as_rrms_are_on_the_watchlist():
    found = ask(
        "course_watchlist",
        listed=patient("SS"),
        seen_last_year=patient("SS", absent_for=1),
        lapsed=patient("SS", absent_for=2),
        left=patient("SS", exit_date=LAST_DAY),
        undated=patient("SS", course="SPMS"),
        dated=converted("SS", 0),
        vague=patient("SS", spms_date=day(0), spms_date_precision="year"),
        blank=patient("SS", course=None),
    )
    assert set(found["patient_id"]) == {"listed", "seen_last_year"}


@pytest.mark.parametrize(("confidence", "tiers"), [(0.92, [1]), (0.97, [1]), (0.98, [2])])
def test_the_watchlist_follows_the_confidence(confidence, tiers):
    assert ask("course_watchlist", confidence, a=patient("RSS"))["tier"].to_list() == tiers


def test_chance_entries_are_measured_on_patients_who_then_stayed_rrms():
    found = ask(
        "course_watchlist_chance",
        false_alarm=patient("RSSRR"),
        quiet=patient("RRRRR"),
        listed=patient("RRRSS"),
        lapsed=patient("RRRRR", absent_for=5),
        new=patient("RR"),
        newer=patient("RR"),
    )
    assert found.rows() == [(1, 5, 1, 4, 1, 1.25), (2, 5, 0, 4, 0, 0)]


def test_chance_is_unknown_when_nobody_has_been_followed_for_long():
    assert ask("course_watchlist_chance", a=patient("SS"))["by_chance"].to_list() == [None, None]
