"""Two months of a simulated registry's export, as German software would write it.

The manual's walk, docs/first-report.md, is followed with these files. The first month has errors,
and by the second the sites have corrected them.
"""

from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from etl.simulators import write_simulated_files
from etl.simulators.course import draw

PATIENTS = 1000
"""The sample's size. With far fewer patients, much of the annual report would be redacted."""
FIRST_MONTH, SECOND_MONTH = date(2022, 1, 31), date(2022, 2, 28)
FILES = {
    "patients": "Patienten",
    "visits": "Visiten",
    "relapses": "Schuebe",
    "treatments": "Therapien",
    "mri": "MRT",
    "assessments": "Labor",
    "events": "Ereignisse",
}
HEADERS = {
    "patients": {
        "name": "Name",
        "sex": "Geschlecht",
        "birth_date": "Geburtsdatum",
        "onset_date": "Erstsymptom",
        "diagnosis_date": "Erstdiagnose",
        "course": "Verlauf",
        "spms_date": "SPMS-Datum",
        "exit_date": "Austritt",
        "site": "Zentrum",
    },
    "visits": {"date": "Datum", "edss": "EDSS"},
    "relapses": {"date": "Schubdatum"},
    "treatments": {"drug": "Medikament", "start_date": "Beginn", "end_date": "Ende"},
    "mri": {"date": "MRT-Datum", "t2_lesions": "T2-Läsionen", "new_t2_lesions": "Neue T2-Läsionen"},
    "assessments": {
        "date": "Datum",
        "lymphocytes": "Lymphozyten (/µl)",
        "jcv_index": "JCV-Index",
        "igg": "IgG (g/l)",
    },
    "events": {"date": "Datum", "end_date": "Ende", "kind": "Ereignis", "serious": "Schwerwiegend"},
}
EVENTS = {
    "urinary tract infection": "Harnwegsinfekt",
    "pneumonia": "Pneumonie",
    "infusion reaction": "Infusionsreaktion",
    "injection-site reaction": "Reaktion an der Einstichstelle",
    "flushing": "Flush",
    "raised liver enzymes": "Erhöhte Leberwerte",
    "thyroid disease": "Schilddrüsenerkrankung",
    "herpes zoster": "Herpes zoster",
    "pml": "PML",
    "pregnancy": "Schwangerschaft",
}
NOT_ASSESSED = "nicht erhoben"
NOT_ASSESSED_EVERY = 25
Tables = dict[str, pl.DataFrame]


def write_sample_export(folder: Path) -> list[Path]:
    """Write both months' files, and return their two folders."""
    registry = draw(PATIENTS, np.random.default_rng(0))
    registry["visits"] = _with_written_scores(registry["visits"])
    registry["assessments"] = _laboratory_sheet(registry["assessments"])
    months = {
        folder / f"{FIRST_MONTH:%Y-%m}": _with_typing_errors(_as_of(registry, FIRST_MONTH)),
        folder / f"{SECOND_MONTH:%Y-%m}": _as_of(registry, SECOND_MONTH),
    }
    files = {
        month / f"{FILES[name]}_simuliert.csv": _in_german(name, rows).write_csv(
            separator=";", date_format="%d.%m.%Y", include_bom=True
        )
        for month, tables in months.items()
        for name, rows in tables.items()
    }
    write_simulated_files(files)
    return list(months)


def _with_written_scores(visits: pl.DataFrame) -> pl.DataFrame:
    was_skipped = pl.int_range(1, pl.len() + 1) % NOT_ASSESSED_EVERY == 0
    with_comma = pl.col("edss").cast(pl.String).str.replace(".", ",", literal=True)
    return visits.with_columns(
        edss=pl.when(was_skipped).then(pl.lit(NOT_ASSESSED)).otherwise(with_comma)
    )


def _laboratory_sheet(tests: pl.DataFrame) -> pl.DataFrame:
    """A column for each test, with decimal commas, and lymphocytes in cells per µL."""
    names = [name for name in HEADERS["assessments"] if name != "date"]
    wide = tests.filter(pl.col("test").is_in(names)).pivot("test", index=["patient_id", "date"])
    return wide.with_columns(
        (pl.col("lymphocytes") * 1000).round().cast(pl.Int64),
        pl.col("jcv_index", "igg").cast(pl.String).str.replace(".", ",", literal=True),
    )


def _as_of(registry: Tables, day: date) -> Tables:
    """The registry as it stood on a day, without later rows or patients who had not yet been
    seen."""

    def if_past(column: str) -> pl.Expr:
        return pl.when(pl.col(column) <= day).then(column)

    visits = registry["visits"].filter(pl.col("date") <= day)
    course = pl.when(pl.col("spms_date") > day).then(pl.lit("RRMS")).otherwise("course")
    tables = {
        "patients": registry["patients"].with_columns(
            if_past("spms_date"), if_past("exit_date"), course=course, name=pl.lit("Simuliert")
        ),
        "visits": visits,
        "relapses": registry["relapses"].filter(pl.col("date") <= day),
        "treatments": registry["treatments"]
        .filter(pl.col("start_date") <= day)
        .with_columns(if_past("end_date")),
        "mri": registry["mri"].filter(pl.col("date") <= day),
        "assessments": registry["assessments"].filter(pl.col("date") <= day),
        "events": registry["events"]
        .filter(pl.col("date") <= day)
        .with_columns(if_past("end_date")),
    }
    return {
        name: rows.join(visits, "patient_id", "semi", maintain_order="left")
        for name, rows in tables.items()
    }


def _with_typing_errors(tables: Tables) -> Tables:
    """Plant two errors: a score that lost its comma, and a visit dated ten years before onset."""
    is_first_such_score = (pl.col("edss") == "3,5") & pl.col("edss").is_first_distinct()
    is_first_visit = pl.int_range(pl.len()) == 0
    onset = pl.lit(tables["patients"]["onset_date"][0])
    visits = tables["visits"].with_columns(
        edss=pl.when(is_first_such_score).then(pl.lit("35")).otherwise("edss"),
        date=pl.when(is_first_visit).then(onset.dt.offset_by("-10y")).otherwise("date"),
    )
    return tables | {"visits": visits}


def _in_german(name: str, rows: pl.DataFrame) -> pl.DataFrame:
    if name == "patients":
        rows = rows.with_columns(pl.col("sex").replace({"female": "weiblich", "male": "männlich"}))
    if name == "events":
        answer = pl.col("serious").replace_strict([True, False], ["ja", "nein"], default=None)
        rows = rows.with_columns(pl.col("kind").replace(EVENTS), answer)
    headers = {"patient_id": "Pat-ID"} | HEADERS[name]
    return rows.select(*headers).rename(headers)
