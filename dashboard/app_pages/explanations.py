"""What the champion relies on."""

import polars as pl
import streamlit as st

from dashboard.charts import explanation as charts
from dashboard.shell.scope import open_study_page, require_champion
from dashboard.shell.views import views_of
from dashboard.widgets.layout import table, tabs
from dashboard.widgets.wording import counted, escaped
from warehouse.read.results.reliance import (
    SAMPLED_RECORDS,
    importance,
    predicted_classes,
    sampled_values,
    with_labels,
)
from warehouse.read.results.runs import Run

PLOTTED_FEATURES = 14


def choose_class(run: Run) -> str | None:
    """With three classes SHAP values are about the predicted one, so they cannot be pooled."""
    if len(run.classes) == 2:
        return None
    classes = predicted_classes(run)
    return st.selectbox(
        "Among those predicted", classes, key="class", bind="query-params", width=220
    )


def scale_of(run: Run) -> str:
    return sampled_values(run)["scale"][0]


def sample_note(run: Run, values: pl.DataFrame) -> str:
    count = values.height // values["feature"].n_unique()
    drawn = ", drawn at random" if count == SAMPLED_RECORDS else ""
    return f"Each dot is one of {counted(count, run.scope.records.record)}{drawn}."


def show_importance(run: Run) -> None:
    ranked = importance(run)
    st.caption(
        "How far each feature moves a prediction, on average over the training cohort. It shows "
        "what the model uses, not what causes the outcome."
    )
    st.altair_chart(charts.importance(ranked.head(30), scale_of(run)), width="stretch")
    with st.expander("As a table"):
        table(ranked.select(Feature="label", Importance="importance"), "importance", run.scope)


def show_beeswarm(run: Run) -> None:
    order = importance(run)["label"].head(PLOTTED_FEATURES).to_list()
    values = sampled_values(run, choose_class(run)).filter(pl.col("label").is_in(order))
    st.caption(
        f"{sample_note(run, values)} To the right, the feature raised the prediction. Grey is "
        "unknown."
    )
    st.altair_chart(charts.beeswarm(values, order, scale_of(run)), width="stretch")


def show_dependence(run: Run) -> None:
    features = {label: name for name, label in importance(run).select("feature", "label").rows()}
    label = st.selectbox("Feature", list(features), key="feature", bind="query-params", width=320)
    feature = run.scope.records.feature(features[label])
    values = sampled_values(run, choose_class(run)).filter(feature=feature.name)
    st.caption(
        f"{sample_note(run, values)} Above zero, this value raised the prediction. "
        f"{feature.meaning}"
    )
    st.altair_chart(
        charts.dependence(values, feature.title, feature.levels, scale_of(run)), width="stretch"
    )


def show_coefficients(run: Run) -> None:
    coefficients = pl.DataFrame(run.details(run.lead)["coefficients"])
    stages = with_labels(run, coefficients).partition_by("stage")
    st.caption(
        "From the model fitted on everyone. Features are standardised, so bars can be compared; "
        "an earlier stage's probability enters unscaled. Sex is coded 1 for female."
    )
    for column, stage in zip(st.columns(len(stages)), stages, strict=True):
        column.subheader(stage["stage"][0], anchor=False)
        column.altair_chart(charts.coefficient_bars(stage), width="stretch")


scope = open_study_page("Explanations", "What does the champion rely on?", whole_cohort=True)
champion = require_champion(scope)
run = champion.run
st.markdown(
    f"**{champion.title}**, trained on {escaped(run.trained_on)}, relies most on: "
    f"**{', '.join(importance(run)['label'].head(3))}**."
)
has_coefficients = "coefficients" in run.details(run.lead)
tabs(
    {
        "Importance": show_importance,
        "Beeswarm": show_beeswarm,
        "Dependence": show_dependence,
        **({"Coefficients": show_coefficients} if has_coefficients else {}),
        **views_of(scope.study).explanation_tabs,
    },
    run,
)
