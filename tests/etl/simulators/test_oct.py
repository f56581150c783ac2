from datetime import date

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from etl.simulators.oct import ZONE_MEAN_AUC, draw, draw_scans
from tests.support.commands import ranvier, sql
from tests.support.oct import HEADERS
from warehouse.studies.oct.zones import zone_map
from warehouse.tables.oct import CELLS

pytestmark = pytest.mark.slow


def test_the_default_cohort_has_the_papers_eyes_at_each_site():
    ranvier("simulate", "oct", "--cohort", "sim", "--seed", 3)
    counts = sql(
        "SELECT label, count(*) FROM oct_records WHERE exclusion IS NULL GROUP BY label, site"
    )
    assert sorted(counts.rows()) == [("MS", 14), ("MS", 98), ("control", 58), ("control", 135)]


def test_a_large_cohort_has_the_papers_auc_for_each_zone_mean():
    rows = draw(6000, np.random.default_rng(0))["oct"].filter(~pl.col("optic_neuritis"))
    rows = rows.rename(dict(zip(HEADERS, CELLS, strict=True)))
    for layer, aucs in ZONE_MEAN_AUC.items():
        own = rows.filter(layer=layer)
        measured = [
            roc_auc_score(own["group"] == "control", own.select(cells).mean_horizontal())
            for cells in zone_map().values()
        ]
        assert measured == pytest.approx(aucs, abs=0.025)


def test_a_person_keeps_their_retinas_across_scans_and_their_eyes_are_alike():
    people = pl.DataFrame(
        {"patient_id": f"P{n}", "date": date(year, 1, 1), "age": 40, "sex": "female"}
        | {"site": "A", "has_ms": False}
        for n in range(200)
        for year in (2020, 2022)
    )
    rows = draw_scans(people, np.random.default_rng(0)).filter(layer="GCL")
    thickness = rows.select(HEADERS).mean_horizontal().to_numpy().reshape(200, 4)
    _, fellow, later, _ = np.corrcoef(thickness.T)[0]
    assert 0.85 < fellow < 0.97 < later
    assert not rows["optic_neuritis"].any()
