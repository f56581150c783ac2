"""A registry of 35 patients at three sites, small enough to count by hand."""

import html
import re
import tempfile
from pathlib import Path

from tests.support.registry import load_texts

ODD_SITE = "<b>East</b> *1*"
SITES = {"N": ("North", 20), "S": ("South", 12), "E": (ODD_SITE, 3)}
UNSCORED_IN_2020 = ("N0", "N1", "N2", "N3", "N4", "N5", "E0")
SPMS = ("N17", "N18", "N19")
RELAPSES_IN_2020 = ("N0", "N0", "N1", "N2", "N3", "N4", "N5", "S0", "S1", "S2", "S3", "S4", "S5")


def load_clinics():
    """The cohort `c`. All are seen each June from 2019 to 2021. It has no treatments or MRI."""
    site_of = {f"{key}{n}": site for key, (site, size) in SITES.items() for n in range(size)}
    patients = [
        f"{id_},{site},F,1980-01-01,2010-01-01,{'SPMS' if id_ in SPMS else 'RRMS'}"
        for id_, site in site_of.items()
    ]
    visits = [
        f"{id_},{year}-06-01,{'' if year == 2020 and id_ in UNSCORED_IN_2020 else 2}"
        for id_ in site_of
        for year in (2019, 2020, 2021)
    ]
    relapses = [f"{id_},2020-{1 + 2 * n % 12:02}-10" for n, id_ in enumerate(RELAPSES_IN_2020)]
    with tempfile.TemporaryDirectory() as folder:
        load_texts(
            Path(folder),
            patients="\n".join(["patient_id,site,sex,birth_date,onset_date,course", *patients]),
            visits="\n".join(["patient_id,date,edss", *visits]),
            relapses="\n".join(["patient_id,date", *relapses]),
        )


def words_of(markup):
    """What markup says, its tooltips included, on one line."""
    body = re.sub(r"<style>.*?</style>", "", markup, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def drawn_on(app):
    return words_of(" ".join(block.value for block in app.main.markdown))
