import polars as pl

from tests.support.pages import download, open_page
from tests.support.registry import load_texts


def test_a_list_and_its_download_give_dates_as_they_were_recorded_and_in_order(tmp_path):
    load_texts(
        tmp_path,
        csf="""patient_id,date,csf_igg,serum_igg,csf_albumin,serum_albumin
            a,2020-06,40,10,200,40
            b,2019,40,10,200,40
            c,2020-11-03,40,10,200,40""",
    )
    app = open_page("triage", cohort="c", rank="Longest wait")
    downloaded = pl.read_csv(download(app, "CSV"), infer_schema=False)
    for rows in (app.dataframe[0].value, downloaded):
        assert list(rows["Sampled"]) == ["2019", "2020-06", "2020-11-03"]
