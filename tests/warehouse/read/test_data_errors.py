import json
from datetime import timedelta
from unittest.mock import patch

import pytest

from tests.support.commands import ranvier, sql
from tests.support.queries import load_export, statuses
from warehouse.database import now
from warehouse.outcomes.drugs import SHIPPED_CLASSES
from warehouse.read.quality.data_errors import PROBLEM
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.reviews import Seen, Verdict, add_reviews
from warehouse.store.home import folder
from warehouse.store.migrate import FORMAT_VERSION

VISITS = "patient_id,date,edss,course\na,2021-01-01,2,RRMS\nb,2021-01-01,3,RRMS"


@pytest.fixture(params=[1, FORMAT_VERSION], ids="format {}".format)
def questioned(tmp_path, request):
    """A verdict on a's visit, a day after it was loaded."""
    drugs = "patient_id,drug,start_date\na,Newzumab,2020-01-01"
    with patch("etl.loading.load.now", lambda: now() - timedelta(1)):
        load_export(tmp_path, visits=VISITS.replace(",2,", ",1,"), treatments=drugs)
        load_export(tmp_path, visits=VISITS)
    [visit] = sql("FROM course_records WHERE patient_id = 'a'").to_dicts()
    features = {name: visit[name] for name in ("edss", "on_second_line")}
    shown = ("model", 1, "RRMS", "SPMS", 0.9, "[]", json.dumps(features), "{}", None, None, "")
    recorded = json.dumps({"label": "RRMS", "features": features}) if request.param > 1 else None
    seen = Seen("course", "c", "a", visit["record_id"], 1, *shown, recorded)
    add_reviews(Verdict("Dr Lind", False, "data error", "The EDSS is wrong"), [seen])
    with DurableStore().writing() as store:
        store.execute(f"PRAGMA user_version = {request.param}")
    DurableStore().verify()


def test_only_an_export_that_corrects_the_record_fixes_its_query(questioned, tmp_path):
    edited = SHIPPED_CLASSES.read_text().replace("[second-line]", "[second-line]\nnewzumab = []")
    (folder("settings") / SHIPPED_CLASSES.name).write_text(edited)
    assert sql("SELECT on_second_line FROM course_records WHERE patient_id = 'a'").item()
    assert statuses("a")[PROBLEM] == "open"

    next_month = VISITS.replace(",3,", ",4,") + "\na,2021-02-01,2,RRMS"
    load_export(tmp_path, visits=next_month)
    assert statuses("a")[PROBLEM] == "open"

    load_export(tmp_path, visits=next_month.replace("01-01,2,", "01-01,6,"))
    assert statuses("a")[PROBLEM] == "fixed"


def test_a_query_opens_again_when_its_correction_is_undone(questioned, tmp_path):
    load_export(tmp_path, visits=VISITS.replace(",2,", ",6,"))
    assert statuses("a")[PROBLEM] == "fixed"
    ranvier("undo", "--cohort", "c")
    assert statuses("a")[PROBLEM] == "open"


def test_undoing_the_load_that_brought_an_error_fixes_its_query(questioned):
    ranvier("undo", "--cohort", "c")
    assert statuses("a")[PROBLEM] == "fixed"
