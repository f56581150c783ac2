"""What the champion relies on."""

import polars as pl
import streamlit as st

from dashboard.charts import explanation as charts
from dashboard.runs import Run
from dashboard.shell.data import query
from dashboard.shell.scope import open_page, require_champion
from dashboard.shell.views import views_of
from dashboard.widgets.layout import table, tabs
from dashboard.widgets.wording import counted, escaped

PLOTTED_RECORDS = 400
PLOTTED_FEATURES = 14


def importance(run: Run) -> pl.DataFrame:
    stored = query("FROM store.importance WHERE run_id = $run ORDER BY importance DESC", run=run.id)
    labels = [run.scope.records.feature(name).label for name in stored["feature"]]
    return stored.with_columns(label=pl.Series(labels))


def sampled_values(run: Run, predicted: str | None = None) -> pl.DataFrame:
    """SHAP values of at most `PLOTTED_RECORDS` predictions, the same ones on every visit."""
    sampled = query(
        """SELECT inputs AS value, shap, scale FROM store.predictions WHERE rowid IN (
               SELECT rowid FROM store.predictions
               WHERE run_id = $run AND cohort = $cohort AND scale IS NOT NULL AND NOT superseded
                 AND predicted = coalesce($predicted, predicted)
               ORDER BY hash(prediction_id) LIMIT $limit
           ) ORDER BY prediction_id""",
        run=run.id,
        cohort=run.scope.cohort,
        predicted=predicted,
        limit=PLOTTED_RECORDS,
    )
    values = sampled.with_columns(feature=run.row["features"]).explode("feature", "value", "shap")
    features = {name: run.scope.records.feature(name) for name in run.row["features"]}
    return values.with_columns(
        label=pl.col("feature").replace({name: f.label for name, f in features.items()}),
        shown=pl.Series(
            [features[f].show(v) for f, v in values.select("feature", "value").rows()],
            dtype=pl.String,
        ),
    )


def choose_class(run: Run) -> str | None:
    """With three classes SHAP values are about the predicted one, so they cannot be pooled."""
    if len(run.row["classes"]) == 2:
        return None
    predicted = query(
        """SELECT predicted FROM store.current_predictions
           WHERE study = $study AND cohort = $cohort
           GROUP BY predicted ORDER BY count(*) DESC, predicted""",
        **run.scope.key,
    )["predicted"]
    return st.selectbox(
        "Among those predicted", predicted, key="class", bind="query-params", width=220
    )


def scale_of(run: Run) -> str:
    return sampled_values(run)["scale"][0]


def sample_note(run: Run, values: pl.DataFrame) -> str:
    count = values.height // values["feature"].n_unique()
    drawn = ", drawn at random" if count == PLOTTED_RECORDS else ""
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
    labels = [run.scope.records.feature(name).label for name in coefficients["feature"]]
    stages = coefficients.with_columns(label=pl.Series(labels)).partition_by("stage")
    st.caption(
        "From the model fitted on everyone. Features are standardised, so bars can be compared; "
        "an earlier stage's probability enters unscaled. Sex is coded 1 for female."
    )
    for column, stage in zip(st.columns(len(stages)), stages, strict=True):
        column.subheader(stage["stage"][0], anchor=False)
        column.altair_chart(charts.coefficient_bars(stage), width="stretch")


scope = open_page("Explanations", "What does the champion rely on?")
champion = require_champion(scope)
run = Run.find(scope, champion["run_id"])
st.markdown(
    f"**{champion['title']}**, trained on {escaped(champion['trained_on'])}, relies most on: "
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
