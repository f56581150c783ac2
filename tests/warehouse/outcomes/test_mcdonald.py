from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.commands import public_data, ranvier, sql
from tests.support.registry import load_texts
from warehouse.errors import UserError
from warehouse.home import folder
from warehouse.outcomes.mcdonald import kappa_index_limit
from warehouse.outcomes.mcdonald_rules import CRITERIA, FINDINGS, judge

REGIONS = ("mri_periventricular", "mri_cortical", "mri_infratentorial", "mri_spinal_cord")
IN_TIME = ("second_attack", "mri_new_lesion", "mri_enhancing_and_not")
NORMAL = dict.fromkeys((*FINDINGS, "is_older"), False)
TWO_REGIONS = {"mri_cortical": True, "mri_spinal_cord": True}


def as_published(known):
    """Both results for a patient of whom everything is known."""
    four = sum(known[name] for name in REGIONS)
    five = four + (known["mri_optic_nerve"] or known["vep"] or known["oct_optic_nerve"])
    in_2017 = known["oligoclonal_bands"] or any(known[name] for name in IN_TIME)
    in_2024 = in_2017 or known["kappa_raised"] or known["central_vein_sign"]
    attack = known["second_attack"]
    unchecked = five == 1 and (attack or known["central_vein_sign"] or known["rim_lesions"])
    otherwise = "cannot tell" if unchecked else "not met"
    return (
        "met" if four >= 2 and in_2017 else "cannot tell" if attack else "not met",
        "met" if five >= 4 or (five >= 2 and in_2024) else otherwise,
    )


@settings(max_examples=300)
@given(st.sets(st.sampled_from(FINDINGS)), st.sets(st.sampled_from(FINDINGS), max_size=7))
def test_a_result_is_definite_exactly_if_every_filling_of_the_unknowns_agrees(present, unknown):
    findings = NORMAL | dict.fromkeys(present, True) | dict.fromkeys(unknown)
    fillings = product((False, True), repeat=len(unknown))
    filled = [as_published(findings | dict(zip(unknown, f, strict=True))) for f in fillings]
    for criteria, results in zip(CRITERIA, map(set, zip(*filled, strict=True)), strict=True):
        verdict = judge(criteria, findings)
        assert ("To settle it" in verdict.reason) == (len(results) > 1)
        assert verdict.result == (results.pop() if len(results) == 1 else "cannot tell")


@pytest.mark.parametrize(
    ("year", "findings", "reason"),
    [
        (0, {"oligoclonal_bands": True}, "2 regions: cortical, spinal cord. Also oligoclonal"),
        (
            0,
            {},
            "also need oligoclonal bands, a second attack or dissemination in time on MRI.",
        ),
        (0, {"mri_cortical": False, "mri_new_lesion": None}, "Two regions are needed."),
        (0, {"mri_cortical": False, "second_attack": None}, "To settle it: a second attack."),
        (0, {"mri_cortical": False, "second_attack": True}, "the attack's site is not recorded."),
        (0, {"oligoclonal_bands": None, "mri_infratentorial": None}, "it: oligoclonal bands."),
        (1, {"kappa_raised": None, "rim_lesions": None}, "it: positive CSF (kappa index)."),
        (1, {"mri_cortical": False, "rim_lesions": True}, "a route that Ranvier does not apply"),
        (1, {"central_vein_sign": True, "is_older": True}, "From age 50"),
    ],
)
def test_the_reason_names_what_decides_and_only_what_would_settle_it(year, findings, reason):
    assert reason in judge(CRITERIA[year], NORMAL | TWO_REGIONS | findings).reason


@pytest.mark.parametrize(
    ("regions", "results"),
    [(0, ["cannot tell", "not met"]), (1, ["cannot tell", "cannot tell"]), (2, ["met", "met"])],
)
def test_a_second_attack_may_stand_in_for_a_region(regions, results):
    present = ("second_attack", "oligoclonal_bands", *REGIONS[:regions])
    findings = NORMAL | dict.fromkeys(present, True)
    assert [judge(criteria, findings).result for criteria in CRITERIA] == results


@pytest.mark.slow
def test_the_counts_in_the_public_cohorts():
    for cohort in ("mexico", "lithuania"):
        ranvier("load", public_data(f"cis/{cohort}.xlsx"), "--table", "cis", "--cohort", cohort)
    counts = sql(
        """SELECT count(*), count(*) FILTER (result = 'met'),
                  count(*) FILTER (result = 'met' AND converted)
           FROM mcdonald JOIN cis USING (cohort, patient_id)
           WHERE criteria = '2017' GROUP BY cohort ORDER BY cohort DESC"""
    )
    assert counts.rows() == [(273, 57, 46), (138, 25, 21)]


def met_in_2024():
    met = sql("FROM mcdonald WHERE criteria = '2024' AND result = 'met' ORDER BY patient_id")
    return met["patient_id"].to_list()


@pytest.mark.slow
def test_samples_and_scans_of_the_work_up_count_and_the_kappa_limit_is_the_homes(tmp_path):
    load_texts(
        tmp_path,
        cis="""patient_id,date,mri_cortical,mri_spinal_cord,oligoclonal_bands,converted
               kappa,2020-01-01,yes,yes,no,no
               late,2020-01-01,yes,yes,no,yes
               bands,2020-01-01,yes,yes,,no
               eyes,2020-01-01,yes,no,yes,no
               alike,2020-01-01,yes,no,yes,yes""",
    )
    assert met_in_2024() == []
    load_texts(
        tmp_path,
        csf="""patient_id,date,kappa_index,ocb_positive
               kappa,2020-01-20,6.1,no
               late,2021-01-20,50,yes
               bands,2019-12-20,,yes""",
        oct="""patient_id,date,eye,prnfl,gcipl
               eyes,2020-01-05,R,95,70.1
               eyes,2020-01-05,L,94,66.1
               alike,2020-01-05,R,95,70
               alike,2020-01-05,L,89.1,66.1""",
    )
    assert met_in_2024() == ["bands", "eyes", "kappa"]
    (folder("settings") / "mcdonald.toml").write_text("kappa_index_limit = 8")
    assert met_in_2024() == ["bands", "eyes"]


def test_kappa_chains_that_were_too_few_to_measure_are_not_raised(tmp_path):
    load_texts(
        tmp_path,
        cis="""patient_id,date,mri_cortical,mri_spinal_cord,oligoclonal_bands,kappa_index
               under,2020-01-01,yes,yes,no,<6.1
               over,2020-01-01,yes,yes,no,>6.1
               few,2020-01-01,yes,yes,no,
               measured,2020-01-01,yes,yes,no,""",
        csf="""patient_id,date,csf_kappa (mg/L),serum_kappa,csf_albumin,serum_albumin
               few,2020-01-20,<0.3,8,160,40
               measured,2020-01-20,0.3,8,160,40""",
    )
    assert met_in_2024() == ["measured", "over"]


@pytest.mark.parametrize("text", ["kappa_index_limit = 6,1", "kappa = 6", "kappa_index_limit = 0"])
def test_a_mistyped_limit_is_refused(text):
    (folder("settings") / "mcdonald.toml").write_text(text)
    with pytest.raises(UserError, match=r"mcdonald.toml (needs a line like|cannot be read)"):
        kappa_index_limit()
