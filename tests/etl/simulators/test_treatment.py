import numpy as np
import polars as pl
import pytest

from etl.simulators import treatment
from tests.support.commands import ranvier, sql
from tests.support.treatment import profiles
from warehouse.tables.utilities import ADVERSE_OUTCOMES, RELAPSES, SERIOUS, UTILITIES

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("seed", range(3))
def test_high_dose_is_best_in_about_two_draws_of_three_and_low_dose_least_often(seed):
    shares = dict(profiles(10_000, seed)["best_treatment"].value_counts(normalize=True).rows())
    assert 0.60 <= shares["high dose"] <= 0.68
    assert 0 < shares["low dose"] < shares["none"]


def test_the_label_is_the_option_with_the_highest_expected_utility():
    rng = np.random.default_rng(5)
    treatment.draw_utilities(200, rng)
    relapse, adverse = treatment.draw_chances(200, rng)
    for draw, row in enumerate(profiles(200, seed=5).to_dicts()):
        expected = {
            name: sum(
                relapse[draw, option, r] * adverse[draw, option, a] * row[f"{course}_{effect.name}"]
                for r, course in enumerate(RELAPSES)
                for a, effect in enumerate(ADVERSE_OUTCOMES)
            )
            for option, name in enumerate(["high dose", "low dose", "none"])
        }
        assert row["best_treatment"] == max(expected, key=expected.get)


def test_chances_add_up_and_stay_under_the_published_limits():
    relapse, adverse = treatment.draw_chances(5000, np.random.default_rng(0))
    assert np.allclose(relapse.sum(axis=2), 1) and np.allclose(adverse.sum(axis=2), 1)
    assert relapse[:, [0, 2], 0].mean(axis=0) == pytest.approx([34 / 50, 12 / 43], abs=0.015)
    osteonecrosis = ADVERSE_OUTCOMES.index(SERIOUS["osteonecrosis", "persistent"])
    highest = adverse[:, :, osteonecrosis].max(axis=0)
    assert highest == pytest.approx([0.0158, 0.0057, 0], rel=0.005)


def test_better_outcomes_have_higher_utilities():
    drawn = profiles(2000)
    assert len(UTILITIES) == 56
    for outcome in ADVERSE_OUTCOMES:
        assert (drawn[f"reduced_{outcome.name}"] >= drawn[f"standard_{outcome.name}"]).all()
    for relapse in RELAPSES:
        lethal = pl.col(f"^{relapse}_.*_lethal$")
        survived = pl.col(f"^{relapse}_.*_(persistent|life_threatening)$")
        ordered = drawn.select(
            (pl.col(f"{relapse}_no_effect") > pl.col(f"{relapse}_non_serious"))
            & (pl.col(f"{relapse}_non_serious") > pl.max_horizontal(survived))
            & (pl.min_horizontal(survived) > pl.max_horizontal(lethal))
        )
        assert ordered.to_series().all()


def test_none_is_a_class_and_a_blank_is_not(tmp_path):
    file = tmp_path / "utilities.csv"
    file.write_text("id,reduced_no_effect,best_treatment\na,0.9,None\nb,0.9,High-dose\nc,0.9,\n")
    ranvier("load", file, "--cohort", "c")
    assert sql("SELECT label, exclusion FROM treatment_records ORDER BY patient_id").rows() == [
        ("none", None),
        ("high dose", None),
        (None, "Best option not recorded"),
    ]


def test_utilities_written_the_wrong_way_up_are_reported(tmp_path):
    file = tmp_path / "utilities.csv"
    profiles(20).with_columns(-pl.col(pl.Float64) + 1).write_csv(file)
    ranvier("load", file, "--cohort", "upside_down")
    ranvier("simulate", "treatment", "--cohort", "sim", "--patients", 200)
    failures = sql(
        "SELECT cohort, sum(failed) FROM checks WHERE table_name = 'utilities' GROUP BY 1"
    )
    assert dict(failures.rows()) == {"upside_down": 40, "sim": 0}
