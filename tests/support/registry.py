"""Small hand-made registries."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from etl.simulators.course import SIMULATOR
from tests.support.commands import ranvier
from warehouse.store.refresh import derived_tables
from warehouse.store.scratch import scratch

DAY_ZERO = date(2010, 1, 1)


def on(day):
    return DAY_ZERO + timedelta(day)


def visits(scores, patient="a", every=180):
    """`scores` is a list of EDSS values so many days apart, or a dict of them by day."""
    by_day = scores if isinstance(scores, dict) else {every * n: s for n, s in enumerate(scores)}
    rows = [(patient, on(day), edss) for day, edss in by_day.items()]
    schema = {"patient_id": pl.String, "date": pl.Date, "edss": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row")


def relapses(*days, patient="a", precision="day"):
    """An attack long ago comes first, so that relapses count as recorded."""
    dates = [on(day) for day in (-5000, *days)]
    return pl.DataFrame({"patient_id": patient, "date": dates, "date_precision": precision})


def derived(query, **tables):
    with scratch(tables, *(name for name in derived_tables() if name in query)) as db:
        return db.frame(query)


def simulated_registry(patients):
    tables = SIMULATOR.draw(patients, np.random.default_rng(0))
    return {name: tables[name] for name in ("patients", "visits", "relapses", "treatments", "mri")}


def all_derived(tables, *names):
    with scratch(tables, *names) as db:
        return [db.frame(f"FROM {name} ORDER BY ALL").drop("cohort") for name in names]


def load_texts(folder, cohort="c", **tables):
    """Load a CSV file for each table, given as indented text, and return what was printed."""
    files = folder / cohort
    files.mkdir(exist_ok=True)
    for name, text in tables.items():
        (files / f"{name}.csv").write_text("\n".join(map(str.strip, text.strip().splitlines())))
    return ranvier("load", files, "--cohort", cohort)


ODD_ROWS = {
    "patients": """patient_id,sex,birth_date,onset_date,course,spms_date,exit_date
        before birth,F,1980-05-01,2005,RRMS,,
        only before birth,F,1980-05-01,2005,RRMS,,
        odd scores,M,1970,2000-03,RRMS,,
        undated,F,1960-01-01,1990-01-01,SPMS,,
        one visit,M,1990-01-01,2019-01-01,RRMS,,
        no visit,F,1985-01-01,2010-01-01,RRMS,,
        no score,F,1985-01-01,2010-01-01,RRMS,,
        primary,M,1955-01-01,2000-01-01,PPMS,,2016""",
    "visits": """patient_id,date,edss
        before birth,1915-01-01,1
        before birth,1975-01-01,0
        before birth,2015-01-01,2
        before birth,2016-01-01,2
        only before birth,1975-01-01,2
        odd scores,2015-01-01,3.2
        odd scores,2016-01-01,2
        odd scores,2016-01-01,4
        odd scores,2017,2.5
        undated,2015-01-01,6
        undated,2020-01-01,6.5
        one visit,2020-01-01,1
        no score,2020-01-01,
        primary,2015-01-01,6
        <b>unlisted</b>,2020-01-01,1.5""",
    "relapses": """patient_id,date
        odd scores,2016
        no visit,2010-01-01""",
    "treatments": """patient_id,drug,start_date,end_date
        odd scores,Tysabri,2016-05-01,2015-05-01
        odd scores,<i>snake oil</i>,2015-01-01,
        odd scores,fingolimod (Gilenya),2016-09-01,2016
        odd scores,IVMP,2016-03-01,""",
    "mri": """patient_id,date,t2_lesions,new_t2_lesions
        odd scores,2016-02-01,>20,""",
}
