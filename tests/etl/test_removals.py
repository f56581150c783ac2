"""`--replace` removes no more than the person meant it to."""

import pytest

from tests.support.commands import ranvier, refused, scalar, sql
from tests.support.files import write
from tests.support.queries import load_export

pytestmark = pytest.mark.slow


def visits(ids, day="2020-03-04"):
    return "\n".join(["patient_id,date,edss", *(f"{id_},{day},2" for id_ in ids)])


def ids_of(site, count):
    return [f"{site[0]}{number}" for number in range(count)]


NORTH, SOUTH = ids_of("North", 40), ids_of("South", 260)


@pytest.fixture
def replace(prepared, tmp_path):
    def load_two_sites():
        sites = (*(f"{id_},North" for id_ in NORTH), *(f"{id_},South" for id_ in SOUTH))
        load_export(tmp_path, patients="\n".join(["id,site", *sites]), visits=visits(NORTH + SOUTH))

    prepared(load_two_sites)

    def run(text, *options, using=ranvier):
        (tmp_path / "visits.csv").write_text(text)
        return using("load", tmp_path / "visits.csv", "--cohort", "c", "--replace", *options)

    return run


def test_a_truncated_export_is_refused_unless_its_removals_are_allowed(replace):
    truncated = visits([*NORTH, *SOUTH[:229]])
    assert "would remove 31 of 300 rows of visits" in replace(truncated, using=refused)
    assert "would stop" in replace(truncated, "--dry-run")
    assert "30 removed" in replace(visits([*NORTH, *SOUTH[:230]]))
    assert "230 removed" in replace(visits(NORTH), "--allow-removals")


def test_one_sites_export_replaces_that_sites_rows_alone(replace):
    corrected = visits(NORTH[1:]) + "\nN0,2020-04-03,2\nnew,2020-05-05,1"
    assert "2 added, 0 updated, 39 unchanged, 1 removed" in replace(corrected, "--site", "North")
    assert scalar("SELECT date::TEXT FROM visits WHERE patient_id = 'N0'") == "2020-04-03"
    assert scalar("SELECT count(*) FROM visits") == 301
    ranvier("undo", "--cohort", "c")
    assert sql("SELECT DISTINCT date FROM visits").height == 1


def test_a_sites_export_that_is_cut_short_or_not_its_own_is_refused(replace):
    assert "30 of 40 rows" in replace(visits(NORTH[:10]), "--site", "North", using=refused)
    assert "such as S0 of South" in replace(
        visits([*NORTH, "S0"]), "--site", "North", using=refused
    )
    assert "Its sites are: North, South" in replace(visits(NORTH), "--site", "Nord", using=refused)


def test_a_site_does_not_take_over_an_id_that_another_site_has(replace, tmp_path):
    listed = "\n".join(["id,site", *(f"{id_},North" for id_ in (*NORTH, "S0"))])
    (tmp_path / "patients.csv").write_text(listed)
    options = (tmp_path / "patients.csv", "--site", "North")
    assert "such as S0 of South" in replace(visits([*NORTH, "S0"]), *options, using=refused)
    ranvier("load", tmp_path / "patients.csv", "--cohort", "c", "--merge")
    assert "41 unchanged" in replace(visits([*NORTH, "S0"]), *options)


def test_new_ids_in_a_cohort_with_withdrawals_say_that_those_people_cannot_be_recognised(replace):
    renamed = visits(f"x{id_}" for id_ in NORTH + SOUTH)
    assert "withdrew" not in replace(renamed, using=refused)
    ranvier("drop", "c", "--patient", "N1", "--yes")
    assert "can no longer be recognised" in replace(renamed, using=refused)


def test_cohorts_do_not_differ_only_in_letter_case(replace, tmp_path):
    file = write(tmp_path / "visits.csv", visits(NORTH + SOUTH))
    assert "only in letter case" in refused("load", file, "--cohort", "C")
