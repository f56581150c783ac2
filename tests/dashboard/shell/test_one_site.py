"""Someone limited to a site goes everywhere, and meets no other site's patient."""

import re
import tempfile
from pathlib import Path

import polars as pl
import pytest

from dashboard.shell.access.people import Person, Role
from etl.simulators import write_simulation
from tests.support.commands import ranvier, sql
from tests.support.crawling import crawl
from tests.support.pages import open_page, page_names, text_of
from tests.support.people import as_person
from tests.support.reviewing import report_error
from tests.support.studies import train_only
from warehouse.read.groups import save_group
from warehouse.read.population import Population
from warehouse.read.quality.data_queries import data_queries
from warehouse.read.quality.queue import TO_DO, Queue, flagged_records
from warehouse.selection.conditions import Listed
from warehouse.store.decisions.query_events import SENT, add_events

pytestmark = pytest.mark.slow

SITE, OTHER_SITE = "Harbour View", "Northgate"
COHORT = Population("sim", simulated=True)
ID = re.compile(rb"SIM-\d{6}")


def ids_at(site):
    return sql(f"SELECT patient_id FROM patient_details WHERE site = '{site}' ORDER BY 1")[:, 0]


def registry_with_strangers_in_its_texts():
    """Every file's name, note and group's name holds the id of another site's patient."""
    with tempfile.TemporaryDirectory() as name:
        files = {path.stem: path for path in write_simulation("course", Path(name), 100, seed=0)}
        patients, visits = (
            pl.read_csv(files[t], infer_schema=False) for t in ("patients", "visits")
        )
        stranger = patients.filter(site=OTHER_SITE)["patient_id"][0]
        faulty = patients.unique("site", keep="first").select("patient_id", date=pl.lit("someday"))
        pl.concat([visits, faulty], how="diagonal").write_csv(files["visits"])
        files["visits"].rename(Path(name, f"visits with {stranger}.csv"))
        ranvier("load", name, "--cohort", "sim")
    train_only("course", "sim", "history_booster", "edss_alone")
    scope, note = COHORT.in_study("course"), f"The same as {stranger}?"
    for patient in Queue(scope).patients(TO_DO).unique("site", keep="first")["patient_id"]:
        report_error(scope, flagged_records(scope, patient)[0].seen, "visits.edss", note)
    add_events(data_queries(COHORT).with_columns(status=pl.lit(SENT), note=pl.lit(note)), "lind")
    save_group(COHORT, f"Like {stranger}", [Listed((stranger, ids_at(SITE)[0]))], "lind")
    save_group(COHORT, "List", [Listed(tuple(patients["patient_id"]))], "lind")


def test_no_page_tab_link_search_chart_download_or_report_names_another_sites_patient(prepared):
    prepared(registry_with_strangers_in_its_texts)
    own, stranger = set(ids_at(SITE)), ids_at(OTHER_SITE)[-1]
    starts = [
        *((page, {}) for page in page_names()),
        ("groups", {"group": "List"}),
        ("patients", {"group": "List", "show": "Everyone"}),
        ("patients", {"ids": "SIM-"}),
        ("patients", {"site": OTHER_SITE}),
        ("data_quality", {"site": OTHER_SITE}),
        ("review", {"patient": stranger}),
    ]
    with as_person(Person(Role.REVIEWER, "berg@example.org", (SITE,))):
        found = crawl((page, {"cohort": "sim"} | query) for page, query in starts)
        met = [(place, set(map(bytes.decode, ID.findall(sent)))) for place, sent in found]
    # A page may repeat the id that it was asked for.
    met = [(place, ids - {stranger} if stranger in place else ids) for place, ids in met]
    assert [(place, ids - own) for place, ids in met if ids - own] == []
    assert set().union(*(ids for _, ids in met)) == own
    for part in ("tab=History", "tab=Data+queries", "patient?", "download CSV", "download Excel"):
        assert any(ids for place, ids in met if part in place), part


def test_asking_for_another_sites_patient_is_like_asking_for_nobody(prepared):
    prepared(registry_with_strangers_in_its_texts)
    stranger, nobody = ids_at(OTHER_SITE)[-1], "SIM-999999"
    with as_person(Person(Role.VIEWER, "berg@example.org", (SITE,))):
        for page, name in (("patient", "patient"), ("patients", "ids")):
            said = {
                text_of(open_page(page, cohort="sim", **{name: id_})).replace(id_, "")
                for id_ in (stranger, nobody)
            }
            assert len(said) == 1
