"""What the champion relies on."""

import polars as pl
import streamlit as st

from dashboard.charts import explanation as charts
from dashboard.shell.scope import open_study_page, require_champion
from dashboard.study_views.views import views_of
from dashboard.widgets.layout import table, tabs
from dashboard.wording import counted, escaped
from warehouse.read.results.reliance import (
    SAMPLED_RECORDS,
    importance,
    predicted_classes,
    sampled_values,
    with_labels,
)
from warehouse.read.results.runs import Run
from warehouse.read.results.waterfall import shap_scale

PLOTTED_FEATURES = 14
NO_PREDICTIONS = (
    "This chart shows individual predictions, and none of the patients whom you may see in this "
    "cohort has one. The Importance tab covers the whole cohort."
)


def choose_values(run: Run) -> pl.DataFrame:
    """Sample the predictions to plot, and stop the page if the viewer may see none.

    With three classes SHAP values are about the predicted class, so they cannot be pooled.
    """
    classes, chosen = predicted_classes(run), None
    if not classes:
        st.info(NO_PREDICTIONS)
        st.stop()
    if len(run.classes) > 2:
        chosen = st.selectbox("Predicted as", classes, key="class", bind="query-params", width=220)
    return sampled_values(run, chosen)


def sample_note(run: Run, values: pl.DataFrame) -> str:
    count, noun = values.height // values["feature"].n_unique(), run.scope.records.record
    drawn = ", drawn at random" if count == SAMPLED_RECORDS else ""
    return f"Each dot is one {noun} ({counted(count, noun)}{drawn})."


def show_importance(run: Run) -> None:
    ranked = importance(run)
    st.caption(
        "A longer bar means that the finding moves the model's estimate more, on average over the "
        "patients it was trained on. This shows what the model uses, not what causes the outcome."
    )
    st.altair_chart(charts.importance(ranked.head(30), shap_scale(run)), width="stretch")
    with st.expander("As a table"):
        table(ranked.select(Finding="label", Importance="importance"), "importance", run.scope)


def show_beeswarm(run: Run) -> None:
    order = importance(run)["label"].head(PLOTTED_FEATURES).to_list()
    values = choose_values(run).filter(pl.col("label").is_in(order))
    st.caption(
        f"{sample_note(run, values)} A dot to the right of zero means that the finding raised the "
        "estimate. The colour gives the finding's value, and grey means that it was unknown."
    )
    st.altair_chart(charts.beeswarm(values, order, shap_scale(run)), width="stretch")


def show_dependence(run: Run) -> None:
    features = {label: name for name, label in importance(run).select("feature", "label").rows()}
    label = st.selectbox("Finding", list(features), key="feature", bind="query-params", width=320)
    feature = run.scope.records.feature(features[label])
    values = choose_values(run).filter(feature=feature.name)
    st.caption(
        f"{sample_note(run, values)} A dot above zero means that its value raised the estimate. "
        f"{feature.meaning}"
    )
    st.altair_chart(
        charts.dependence(values, feature.title, feature.levels, shap_scale(run)), width="stretch"
    )


def show_coefficients(run: Run) -> None:
    coefficients = pl.DataFrame(run.details(run.lead)["coefficients"])
    stages = with_labels(run, coefficients).partition_by("stage")
    st.caption(
        "A bar to the right raises the estimate. These are the coefficients of the model fitted on "
        "all patients. Findings are standardised, so their bars can be compared, but the bar for "
        "an earlier stage's probability cannot. The bar for sex is the effect of being female."
    )
    for column, stage in zip(st.columns(len(stages)), stages, strict=True):
        column.subheader(stage["stage"][0], anchor=False)
        column.altair_chart(charts.coefficient_bars(stage), width="stretch")


scope = open_study_page("Explanations", "Which findings does the model rely on?", whole_cohort=True)
champion = require_champion(scope)
run = champion.run
st.markdown(
    f"The model in use ({champion.title}, trained on {escaped(run.training_cohort)}) relies "
    f"most on: **{', '.join(importance(run)['label'].head(3))}**."
)
has_coefficients = "coefficients" in run.details(run.lead)
tabs(
    {
        "Importance": show_importance,
        "Beeswarm": show_beeswarm,
        "Dependence": show_dependence,
        **({"Coefficients": show_coefficients} if has_coefficients else {}),
        **({} if run.imported_from else views_of(scope.study).explanation_tabs),
    },
    run,
)
