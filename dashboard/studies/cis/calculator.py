"""The risk of conversion for one work-up, from the built-in model."""

from typing import Any

import polars as pl
import streamlit as st

from dashboard.widgets.prediction import show_probability, show_waterfall
from warehouse.errors import UserError
from warehouse.intervals import Estimate
from warehouse.read.results.basis import FOLLOW_UP_UNKNOWN
from warehouse.read.results.predictions import Prediction, TrainingRange, findings
from warehouse.schema.inputs import Choice, Column, Number, YesNo
from warehouse.studies.cis.records import RECORDS
from warehouse.tables import cis
from warehouse.tables.common import AGE, SEX

UNKNOWN = "unknown"
FORM = {
    "Background": (AGE, SEX, *cis.HISTORY),
    "MRI and CSF": (*cis.MRI_REGIONS, cis.OLIGOCLONAL_BANDS),
    # Whether the attack was polysymptomatic follows from these.
    "First attack": tuple(column for column in cis.SYMPTOMS if column.name != "polysymptomatic"),
    "Evoked potentials": cis.EVOKED_POTENTIALS,
}
EXPLAINED_FINDINGS = 3


def show_calculator() -> None:
    from models.jobs.calculator import derive_records
    from models.studies.cis.built_in import CREDIT, built_in

    model = built_in()
    form, result = st.columns([1, 1], gap="large")
    with form:
        workup = pl.DataFrame([{"patient_id": "entered", **_ask_all()}])
    with result:
        try:
            prediction = model.calculate(derive_records(RECORDS, {"cis": workup}))
        except UserError as error:
            st.info(str(error))
        else:
            _show_result(prediction, model.ranges)
    result.warning(_evidence(model.results))
    st.caption(f"Data: {'; '.join(CREDIT.values())}.")


def _evidence(results: dict[str, dict[str, float]]) -> str:
    mexico, lithuania = results["mexico"], results["lithuania"]
    return (
        f"Fitted on {mexico['patients']} Mexican patients: AUC {_auc(mexico):.2f}. Their follow-up "
        "is unknown, so it cannot say within how long. **A refit on the eight findings that a "
        f"Lithuanian cohort also records fell from {results['mexico_shared_features']['value']:.2f}"
        f" to {_auc(lithuania):.2f}** in its {lithuania['patients']} patients, where counting "
        f"lesions gave {results['lithuania_lesion_count']['value']:.2f}. "
        "It may not fit your clinic."
    )


def _auc(result: dict[str, float]) -> Estimate:
    return Estimate(result["value"], result["ci_low"], result["ci_high"])


def _ask_all() -> dict[str, Any]:
    answers: dict[str, Any] = {}
    for place, (title, columns) in zip(st.columns(2) * 2, FORM.items(), strict=True):
        with place.container(gap="xsmall"):
            st.subheader(title, anchor=False)
            answers |= {column.name: _ask(column) for column in columns}
    return answers


def _ask(column: Column) -> Any:
    kind = column.kind
    if isinstance(kind, Number):
        label, limits = f"{column.label} ({kind.unit})", (int(kind.low), int(kind.high))
        return st.number_input(label, *limits, None, placeholder=UNKNOWN, key=f"cis_{column.name}")
    values: dict[str, Any] = {}
    if isinstance(kind, YesNo):
        values = dict(zip(kind.words, (False, True), strict=True))
    elif isinstance(kind, Choice):
        values = {name: name for name in kind.spellings}
    answer = st.segmented_control(
        column.label,
        [*values, UNKNOWN],
        default=UNKNOWN,
        required=True,
        key=f"cis_{column.name}",
        width="stretch",
    )
    return values.get(answer or UNKNOWN)


def _show_result(prediction: Prediction, ranges: list[TrainingRange]) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        show_probability(prediction, RECORDS, FOLLOW_UP_UNKNOWN)
    found = findings(prediction, RECORDS, ranges)
    show_waterfall(prediction, RECORDS, found)
    st.caption("Once one symptom is present, the others count as absent unless you enter them.")
    leading = found.filter(~pl.col("missing")).head(EXPLAINED_FINDINGS).to_dicts()
    st.markdown(
        "\n".join(
            f"- **{row['finding']}** {'raises' if row['shap'] > 0 else 'lowers'} the risk. "
            f"{row['meaning']}"
            for row in leading
        )
    )
