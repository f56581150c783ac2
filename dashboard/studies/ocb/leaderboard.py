"""The study's own Leaderboard tabs, from a run's stored analyses."""

import polars as pl
import streamlit as st

from dashboard.studies.ocb.charts import correlation_matrix, reliability
from dashboard.widgets.layout import table
from dashboard.wording import counted, percent
from warehouse.intervals import Estimate, with_intervals
from warehouse.read.results.runs import Run
from warehouse.studies.ocb.analyses import AGAINST_INDEX, CALIBRATION, CORRELATIONS, THRESHOLDS
from warehouse.studies.ocb.records import RECORDS
from warehouse.wording import metric_name

RULES = {"f1": "Best F1", "youden": "Best Youden index", "conventional": "Conventional"}
SMALLEST_P_VALUE = 0.001


def show_against_index(run: Run) -> None:
    tests, title = run.analysis(AGAINST_INDEX).to_dicts(), run.titles()[run.lead]
    left, right = st.columns(2, gap="large")
    with left:
        if tests:
            st.markdown(
                f"**{title}: AUC {tests[0]['model_auc']:.3f}. IgG index: "
                f"{tests[0]['index_auc']:.3f}.**"
            )
            results = pl.DataFrame(
                {
                    "Test": test["test"],
                    "Difference (95% interval)": format(
                        Estimate(test["difference"], test["ci_low"], test["ci_high"]), "+.3f"
                    ),
                    "p-value": _p_value(test["p_value"]),
                }
                for test in tests
            )
            table(results, "against_igg_index", run.scope)
            st.caption(
                f"The tests use one sample from each of {tests[0]['patients']:,} patients: "
                "the first that has an IgG index. DeLong's test needs independent samples, so "
                "these AUCs can differ a little from the AUC at the top of the page."
            )
        elif run.lead == "igg_index":
            st.info("This run's model is the IgG index itself.")
        else:
            st.info("Too few held-out samples have an IgG index to compare with it.")
    bins = run.analysis(CALIBRATION)
    right.caption(
        f"**Calibration** of {counted(int(bins['records'].sum()), 'held-out sample')}, in steps of "
        "10% with 95% intervals. A calibrated model lies on the diagonal."
    )
    right.altair_chart(reliability(bins), width="stretch")


def show_ensemble(run: Run) -> None:
    details = run.details(run.lead)
    if "members" not in details:
        st.info("This run's model is not an ensemble.")
        return
    st.caption(
        f"**Members.** Each is the best of {details['trials']} Optuna trials, and votes in "
        "proportion to its AUC in tuning. Being the best of several, that AUC is optimistic."
    )
    members = pl.DataFrame(
        {
            "Booster": member["library"],
            "Weight": f"{member['weight']:.1%}",
            "AUC in tuning": f"{member['auc']:.3f}",
            "Trees": member["n_estimators"],
            "Depth": member["max_depth"],
            "Learning rate": f"{member['learning_rate']:.3f}",
            "Rows per tree": percent(member["subsample"]),
            "L2 penalty": f"{member['reg_lambda']:.2f}",
        }
        for member in details["members"]
    )
    table(members, "ensemble_members", run.scope)
    st.caption(
        "**Thresholds**, as the median over the tuning folds, and how each rule did on held-out "
        "samples, with 95% intervals. Predictions use the conventional threshold."
    )
    scores = run.analysis(THRESHOLDS)
    cells = scores.select(
        pl.col("rule").replace(RULES).alias("Rule"),
        pl.Series("Positive from", [f"{cut:.1%}" for cut in scores["threshold"]], pl.String),
        metric=pl.Series(list(map(metric_name, scores["metric"])), dtype=pl.String),
        result=with_intervals(scores, ".2f"),
    )
    table(cells.pivot("metric", values="result"), "ensemble_thresholds", run.scope)


def show_correlations(run: Run) -> None:
    labels = {feature.name: feature.label for feature in RECORDS.features}
    pairs = run.analysis(CORRELATIONS)
    if not st.toggle("All features", key="all_features", bind="query-params"):
        used = pl.col("feature", "other").is_in(run.features)
        pairs = pairs.filter(pl.all_horizontal(used))
    st.caption(
        f"Spearman's correlation in the {counted(pairs['records'].to_numpy().max(), 'sample')} "
        "that trained "
        "the model. Features that move together share their credit in an explanation."
    )
    named = pairs.with_columns(pl.col("feature", "other").replace(labels))
    st.altair_chart(correlation_matrix(named), width="stretch")


def _p_value(p_value: float) -> str:
    return f"<{SMALLEST_P_VALUE}" if p_value < SMALLEST_P_VALUE else f"{p_value:.3f}"
