import pytest

from tests.support.commands import sql
from tests.support.registry import load_texts
from warehouse.errors import UserError
from warehouse.home import folder
from warehouse.outcomes.drugs import (
    SHIPPED_CLASSES,
    Drug,
    assign_drugs,
    assigned_drugs,
    classify,
    known_drugs,
    unknown_drugs,
)

SPELLINGS = {
    "dimethyl fumarate": ["Dimetylfumarat", "Dimethylfumarat 240mg", "dimetilfumarato"],
    "glatiramer acetate": ["Glatirameracetat", "GLATIRAMER_ACETATE", "acetato de glatirámero"],
    "teriflunomide": ["Teriflunomid", "Teriflunomida"],
    "cladribine": ["Kladribin", "Movectro", "kladrybina"],
    "fingolimod": ["Fingolimodhydrochlorid", "fingolimod HCl 0,5 mg", "Gilenya™"],
    "interferon beta": ["Interferón beta-1a", "INF BETA 1B", "Rebif44", "Interferonbeta-1a"],
    "interferon alfa": ["Interferon alpha"],
    "natalizumab": ["baclofen, Tysabri", "Natalizumabum"],
    "methylprednisolone": ["Metylprednisolon", "metilprednisolona"],
    "azathioprine": ["Azatioprin"],
    "mycophenolate": ["Mykofenolatmofetil"],
    "stem cell transplant": ["HSCT/BEAM"],
    "fampridine": ["Fampyra"],
    "no treatment": ["Ingen behandling", "No treatment (after Tysabri)", "None"],
    "placebo": ["Placebo (fingolimod trial)", "Ocrelizumab placebo"],
}


def test_local_spellings_doses_and_salts_are_recognised():
    expected = {name: generic for generic, names in SPELLINGS.items() for name in names}
    assert dict(classify(expected).select("drug", "generic_name").rows()) == expected


def test_a_name_is_recognised_in_any_grammatical_case():
    declined = {
        "natalizumab": ["natalizumabem", "Natalizumabas", "natalizumabs", "natalitsumabi"],
        "dimethyl fumarate": ["dimetyylifumaraatti", "fumaranu dimetylu", "Dimetilo fumaratas"],
        "glatiramer acetate": ["glatirameeriasetaatti", "octanem glatirameru"],
        "cladribine": ["kladrybiną"],
        "siponimod": ["Siponimodfumarsäure"],
        "interferon alfa": ["interferonem alfa"],
    }
    for generic, names in declined.items():
        assert set(classify(names)["generic_name"]) == {generic}


def test_a_name_that_is_only_alike_is_unknown():
    alike = ["INF", "Inflectra", "Infliximab", "adalimumab", "leflunomide", "non-MS drug"]
    assert unknown_drugs([*alike, "Tysabri"]) == alike
    assert unknown_drugs(["infliksimabas"])


DOUBTFUL = {
    "two drugs": [
        *("prednisolone + azathioprine", "Rebif/Copaxone", "Tysabri -> Ocrevus"),
        *("azathioprine + prednisolone", "steroids with Imurel", "Tysabri, then no treatment"),
    ],
    "negated": [
        *("no interferon", "not currently on Tysabri", "kein Interferon", "without steroids"),
        *("Tysabri: no", "interferon-naïve", "Ocrevus 600 mg declined", "steroid-free"),
        *("not treated with interferon", "non-steroid painkiller", "no placebo"),
    ],
    "another therapy": [
        *("mesenchymal stem cells", "Stem cells (MSC)", "neural stem cell transplant"),
        *("alpha interferon", "betamethasone cream", "inhaled steroids", "Synacthen test"),
    ],
}


@pytest.mark.parametrize("kind", DOUBTFUL)
def test_a_text_that_does_not_plainly_name_one_drug_is_left_to_the_analyst(kind):
    texts = DOUBTFUL[kind]
    assert unknown_drugs(texts) == sorted(texts)
    assign_drugs({texts[0]: Drug("azathioprine", "other")})
    assert classify(texts[:1])["generic_name"].item() == "azathioprine"


def test_other_words_beside_one_drug_leave_it_recognised():
    expected = {
        "fingolimod (Gilenya)": "fingolimod",
        "Tysabri, no side effects": "natalizumab",
        "Tysabri (anti alpha-4 integrin), no baclofen": "natalizumab",
        "non-pegylated interferon beta": "interferon beta",
        "peginterferon alfa-2a": "interferon alfa",
        "autologous haematopoietic stem cell transplant": "stem cell transplant",
        "intrathecal baclofen and gabapentin": "baclofen",
        "IVMP + prednisolone taper": "methylprednisolone",
        "treatment naive": "no treatment",
        "ACT Teriflunomide": "teriflunomide",
    }
    assert dict(classify(expected).select("drug", "generic_name").rows()) == expected


def test_plasma_exchange_and_acth_treat_a_relapse_and_end_without_an_end_date(tmp_path):
    names = [
        *("Plasma exchange", "PLEX x5", "plasmapheresis", "Plasmapherese", "plasmaferes"),
        *("ACTH", "H.P. Acthar Gel", "Synacthen Depot", "corticotropin", "Tetracosactid"),
        *("immunoadsorption", "Immunadsorption"),
    ]
    assert set(classify(names)["drug_class"]) == {"relapse treatment"}
    load_texts(
        tmp_path,
        visits="patient_id,date,edss\n" + "\n".join(f"{name},2020-06-01,2" for name in names),
        treatments="patient_id,drug,start_date\n" + "\n".join(f"{n},{n},2019-01-01" for n in names),
    )
    assert set(sql("FROM patient_status")["treatment"]) == {"none"}
    assert set(sql("SELECT acts_until - start_date AS days FROM treatment_spans")["days"]) == {30}


def test_a_registry_can_name_qualifiers_but_only_of_a_known_drug():
    own = folder("settings") / SHIPPED_CLASSES.name
    own.write_text('["another therapy with"]\nrituximab = ["lymphoma"]')
    assert unknown_drugs(["MabThera", "MabThera (lymphoma)"]) == ["MabThera (lymphoma)"]
    own.write_text('["another therapy with"]\nritux = ["lymphoma"]')
    with pytest.raises(UserError, match="is not a drug or class"):
        classify([])


def test_every_generic_name_is_its_own_drug():
    drugs = known_drugs()
    found = classify(drug.generic_name for drug in drugs)
    assert found.select("generic_name", "drug_class").rows() == drugs


def test_only_disease_modifying_drugs_have_a_tier():
    tiers = classify(["Rebif", "Gilenya", "Ocrevus", "Imurel", "Fampyra", "prednisone", "Newzumab"])
    assert tiers["efficacy"].to_list() == ["moderate", "moderate", "high", "moderate", *[None] * 3]


def test_no_treatment_placebo_and_symptomatic_drugs_leave_a_patient_untreated(tmp_path):
    load_texts(
        tmp_path,
        visits="patient_id,date,edss\na,2020-06-01,2\nb,2020-06-01,2\nc,2020-06-01,2",
        treatments="patient_id,drug,start_date\na,None,2019\nb,Placebo,2019\nc,Fampyra,2019",
    )
    assert set(sql("FROM patient_status")["treatment"]) == {"none"}
    assert sql("FROM visit_history")["untreated"].all()
    assert sql("FROM problems").is_empty()


def test_assigned_names_reclassify_what_is_loaded_and_can_be_taken_back(tmp_path):
    load_texts(tmp_path, treatments="patient_id,drug,start_date\na,NTZ,2020\nb,Study [X] 1,2020")
    assign_drugs({"NTZ": Drug("natalizumab", "second-line")})
    assign_drugs({"Study [X] 1": Drug("newbrutinib", "first-line")})
    assert sql("SELECT generic_name, efficacy FROM treatment_periods ORDER BY drug").rows() == [
        ("natalizumab", "high"),
        ("newbrutinib", "moderate"),
    ]
    assign_drugs({"NTZ": None})
    assert list(assigned_drugs()) == ["Study [X] 1"]
    assert unknown_drugs(["NTZ"]) == ["NTZ"]
    with pytest.raises(UserError, match="is in the class 'second-line'"):
        assign_drugs({"NTZ": Drug("natalizumab", "first-line")})


def test_the_registrys_own_file_wins_and_the_shipped_one_fills_in_the_rest():
    own = '[first-line]\ncladribine = ["Mavenclad"]\n[other]\n"fish oil" = []'
    (folder("settings") / SHIPPED_CLASSES.name).write_text(own)
    assert classify(["Movectro", "fish oil", "Tysabri"]).select(
        "drug_class", "efficacy"
    ).rows() == [
        ("first-line", "moderate"),
        ("other", None),
        ("second-line", "high"),
    ]
