"""A registry with planted faults, and a site that answers its workbook."""

import io

import polars as pl
from python_calamine import CalamineWorkbook

from tests.support.commands import ranvier, sql
from tests.support.pages import download, open_page, rerun
from tests.support.reviewing import press
from warehouse.export import to_excel

PATIENTS = """patient_id,site,onset_date
    n1,North,2012-06-01
    n2,North,2010-01-01
    =1+1,North,2012-06-01
    s1,South,2012-06-01"""
VISITS = """patient_id,date,edss,site
    n1,2011-03-04,2,North
    n1,2015-01-01,3.2,North
    n2,2015-01-01,2,North
    n2,31/02/2016,2,North
    =1+1,2011-01-01,1,North
    stranger,,2,North
    ,2015-01-01,1,North
    s1,2011-05-06,2,South
    s1,someday,2,North
    s1,2016-01-01,2,South
    southerner,,2,South
    n2,2016-01-01,2,North
    n2,2017-01-01,2,North
    n1,2016-01-01,2,North
    n1,2017-01-01,2,North
    s1,2017-01-01,2,South""" + "".join(f"\nn3,{year}-01-01,2,North" for year in range(1980, 2018))


def load_export(folder, *options, cohort="c", **tables):
    """Load a CSV file for each table, given as indented text."""
    files = [folder / f"{name}.csv" for name in tables]
    for file, text in zip(files, tables.values(), strict=True):
        file.write_text("\n".join(map(str.strip, text.strip().splitlines())), "utf-8")
    return ranvier("load", *files, "--cohort", cohort, *options)


def statuses(patient):
    found = sql(f"SELECT problem, status FROM data_queries WHERE patient_id = '{patient}'")
    return dict(found.rows())


def open_queries(**query):
    app = open_page("data_quality", tab="Data queries", **query)
    if not app.file_uploader:
        app.text_input(key="reviewer_name").set_value("Dr Lind")
        press(app, "Start reviewing")
    return app


def press_starting(app, words):
    return press(app, next(button.label for button in app.button if button.label.startswith(words)))


def workbook_of(app):
    [label] = [button.label for button in app.download_button if "quer" in button.label]
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(download(app, label)))
    header, *rows = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    return pl.DataFrame([list(map(str, row)) for row in rows], header, orient="row")


def answered(workbook, patient, problem, answer, comment=""):
    row = (pl.col("Patient") == patient) & pl.col("Problem").str.starts_with(problem)
    assert workbook.filter(row).height == 1
    return workbook.with_columns(
        Answer=pl.when(row).then(pl.lit(answer)).otherwise("Answer"),
        Comment=pl.when(row).then(pl.lit(comment)).otherwise("Comment"),
    )


def send_back(app, workbook):
    app.file_uploader[0].upload("answers.xlsx", to_excel(workbook))
    return rerun(app)
