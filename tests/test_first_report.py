"""The manual's walk, and the export that it is followed with."""

import polars as pl
import pytest

from tests.support.commands import COMMAND, ranvier, refused, sql
from tests.support.walk import follow_the_walk, said


@pytest.mark.slow
def test_the_walk_leads_from_an_export_to_an_annual_report_and_the_next_month(tmp_path):
    follow_the_walk(COMMAND, tmp_path)
    for table, name in (("patients", "Patienten"), ("visits", "Visiten"), ("mri", "MRT")):
        sent = pl.read_csv(tmp_path / f"sample/2022-02/{name}_simuliert.csv", separator=";")
        assert sql(f"FROM {table}").height == sent.height
    assert set(sql("FROM data_queries")["status"]) == {"fixed"}
    ranvier(*said("ranvier drop Practice").split()[1:], "--yes")
    assert sql("FROM cohorts").is_empty()


def test_the_sample_writes_over_its_own_files_and_no_others(tmp_path):
    ranvier("sample", tmp_path)
    ranvier("sample", tmp_path)
    own = tmp_path / "2022-02" / "Visiten_simuliert.csv"
    own.write_text("id;date\n7;2020\n")
    assert "not a simulated file" in refused("sample", tmp_path)
    assert own.read_text() == "id;date\n7;2020\n"
