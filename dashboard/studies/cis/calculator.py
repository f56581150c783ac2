"""One work-up by the McDonald criteria, then its risk of conversion from the built-in model."""

from functools import partial
from typing import Any

import polars as pl
import streamlit as st

from dashboard.studies.cis.criteria import show_criteria
from dashboard.studies.cis.questions import questions_about
from dashboard.study_views.prediction import show_earlier_stages, show_probability, show_waterfall
from dashboard.widgets.calculating import show_questions
from dashboard.widgets.details import details
from dashboard.widgets.forms import UNKNOWN, Form, open_form, typed_number
from dashboard.wording import escaped
from warehouse.errors import UserError
from warehouse.intervals import Estimate
from warehouse.read.registry.mcdonald import verdicts_on
from warehouse.read.results.basis import FOLLOW_UP_UNKNOWN
from warehouse.read.results.predictions import ExplainedPrediction, TrainingRange, findings
from warehouse.schema.inputs import Choice, Column, Number, YesNo
from warehouse.studies.cis.examples import MAN_OF_55, WOMAN_OF_25
from warehouse.studies.cis.records import RECORDS
from warehouse.tables import cis
from warehouse.tables.common import AGE, SEX

FORM = {
    "Background": (AGE, SEX, *cis.HISTORY),
    "MRI and CSF": (*cis.MRI_REGIONS, cis.OLIGOCLONAL_BANDS),
    # Whether the attack was polysymptomatic follows from these.
    "First attack": tuple(column for column in cis.SYMPTOMS if column.name != "polysymptomatic"),
    "Evoked potentials": cis.EVOKED_POTENTIALS,
}
EXAMPLES = {
    "Example: man of 55": (MAN_OF_55, "2.7%"),
    "Example: woman of 25": (WOMAN_OF_25, "99.9%"),
}
"""The paper's patients, with the risk that it prints for each."""
EXPLAINED_FINDINGS = 3
SUBJECTS = {
    ("polysymptomatic", "no"): "Having a single symptom",
    ("polysymptomatic", "yes"): "Having several symptoms",
    ("female", "female"): "Being female",
    ("female", "male"): "Being male",
    ("breastfed", "yes"): "Having been breastfed",
    ("breastfed", "no"): "Not having been breastfed",
    ("varicella", "yes"): "Having had chickenpox",
    ("varicella", "no"): "Never having had chickenpox",
}
"""How a sentence names a feature's value, where the label and the value would not read well."""


def show_calculator() -> None:
    from models.jobs.calculator import derive_records
    from models.studies.cis.built_in import CREDIT, built_in

    model = built_in()
    left, result = st.columns([1, 1], gap="large")
    with left:
        answers = _ask_all(open_form(RECORDS.study))
    with result:
        try:
            workup = _read(answers)
            show_questions(list(questions_about(workup.row(0, named=True))))
            show_criteria(verdicts_on(workup), answers["second_attack"])
        except UserError as error:
            st.error(escaped(error))
            return
        record = derive_records(RECORDS, {"cis": workup})
        if not record["scored"].item():
            return
        try:
            prediction = model.calculate(record)
        except UserError as error:
            st.info(str(error))
        else:
            _show_result(prediction, model.ranges)
    result.warning(_evidence(model.results))
    st.caption(f"Data: {'; '.join(CREDIT.values())}.")


def _evidence(results: dict[str, dict[str, float]]) -> str:
    mexico, lithuania = results["mexico"], results["lithuania"]
    return (
        f"**This model may not fit your clinic.** It was fitted on {mexico['patients']} Mexican "
        f"patients, in whom its AUC is {_auc(mexico):.2f}; 0.5 would be chance. Their follow-up "
        "is unknown, so the risk has no time frame. A version with only eight findings was also "
        f"tested on {lithuania['patients']} Lithuanian patients. Its AUC fell from "
        f"{results['mexico_shared_features']['value']:.2f} in Mexico to {_auc(lithuania):.2f} "
        "there, where simply counting lesions gave "
        f"{results['lithuania_lesion_count']['value']:.2f}."
    )


def _auc(result: dict[str, float]) -> Estimate:
    return Estimate(result["value"], result["ci_low"], result["ci_high"])


def _ask_all(form: Form) -> dict[str, Any]:
    with st.container(horizontal=True, vertical_alignment="center"):
        for title, (example, risk) in EXAMPLES.items():
            about = f"A patient from the SeruNet-MS paper. The paper's own model gives {risk}."
            st.button(title, on_click=form.restart, args=(example,), help=about)
        form.offer_clearing()
    answers: dict[str, Any] = {}
    for place, (title, columns) in zip(st.columns(2) * 2, FORM.items(), strict=True):
        with place.container(gap="xsmall"):
            st.subheader(title, anchor=False)
            answers |= {column.name: _ask(form, column) for column in columns}
    st.subheader("Further findings for the McDonald criteria", anchor=False)
    places = [place.container(gap="xsmall") for place in st.columns(2)]
    for number, column in enumerate(cis.MCDONALD_FINDINGS):
        with places[2 * number // len(cis.MCDONALD_FINDINGS)]:
            answers[column.name] = _ask(form, column, column.meaning)
    return answers


def _read(answers: dict[str, Any]) -> pl.DataFrame:
    numbers = {
        column.name: typed_number(column, answers[column.name])
        for column in map(cis.TABLE.column, answers)
        if isinstance(column.kind, Number)
    }
    return pl.DataFrame([{"patient_id": "entered"} | answers | numbers])


def _ask(form: Form, column: Column, meaning: str | None = None) -> Any:
    """Draw a column's field, and return its value. A number is returned as the text typed."""
    kind = column.kind
    if isinstance(kind, Number):
        label = f"{column.label} ({kind.unit})" if kind.unit else column.label
        return form.text(column.name, label, help=meaning)
    values: dict[str, Any] = {}
    if isinstance(kind, YesNo):
        values = dict(zip(kind.words, (False, True), strict=True))
    elif isinstance(kind, Choice):
        values = {name: name for name in kind.spellings}
    words = {value: word for word, value in values.items()}
    answer = st.segmented_control(
        column.label,
        [*values, UNKNOWN],
        default=words.get(form.preset.get(column.name), UNKNOWN),
        required=True,
        help=meaning,
        width="stretch",
        **form.kept(column.name),
    )
    return values.get(answer or UNKNOWN)


def _show_result(prediction: ExplainedPrediction, ranges: list[TrainingRange]) -> None:
    show_probability(prediction, RECORDS, FOLLOW_UP_UNKNOWN)
    found = findings(prediction, RECORDS, ranges)
    show_waterfall(prediction, RECORDS, found)
    st.caption("If any symptom is present, the model takes symptoms left unknown to be absent.")
    leading = found.filter(~pl.col("missing")).head(EXPLAINED_FINDINGS).to_dicts()
    st.markdown("\n".join(f"- {_effect_in_words(finding)}" for finding in leading))
    details(partial(show_earlier_stages, prediction))


def _effect_in_words(finding: dict[str, Any]) -> str:
    """Say whether a finding raises or lowers the risk, and what an abnormal test means."""
    name, label, shown = finding["feature"], finding["label"], finding["shown"]
    subject = SUBJECTS.get((name, shown))
    meaning = ""
    if subject is None:
        mid_sentence = label if label[:2].isupper() else label[0].lower() + label[1:]
        subject = {
            "present": f"Having {mid_sentence}",
            "absent": f"Having no {mid_sentence}",
            "normal": f"A normal {mid_sentence}",
            "abnormal": f"An abnormal {mid_sentence}",
        }.get(shown, f"{label} ({shown})")
        is_test = RECORDS.feature(name).group != "symptoms"
        meaning = finding["meaning"] if is_test and shown in ("present", "abnormal") else ""
    return f"**{subject}** {'raises' if finding['shap'] > 0 else 'lowers'} the risk. {meaning}"
