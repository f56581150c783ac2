"""What the paper's protocol adds, how many features are needed, and how each site fares."""

import polars as pl
import streamlit as st

from dashboard.charts.performance import intervals
from dashboard.leaderboard.ranking import lead_role
from dashboard.studies.oct import charts
from dashboard.widgets.layout import table
from dashboard.wording import counted
from warehouse.intervals import with_intervals
from warehouse.read.results.runs import Run
from warehouse.studies.oct.analyses import ELIMINATION, LEAKS
from warehouse.wording import command, metric_name, split_name

METRICS = ("accuracy", "roc_auc")
LEAK_TITLES = {
    "none": "No leak",
    "selection": "Features chosen on the test eyes",
    "both": "… and fellow eye in training",
}
SITE_SPLITS = {"leave_site_out": "Left out of training"}
SITE_METRICS = ("roc_auc", "accuracy", "sensitivity", "specificity")


def both_protocols(run: Run) -> tuple[Run | None, Run | None]:
    """The default protocol's run and the paper's. Each is this run, or else the newest."""
    return run.latest("default"), run.latest("paper")


def show_protocols(run: Run) -> None:
    default, paper = both_protocols(run)
    if default:
        _show_leaks(default.analysis(LEAKS))
    if default and paper:
        _show_side_by_side(default, paper)
        return
    st.caption("To see all five classifiers under both protocols, side by side:")
    options = ("--protocol", "paper") if default else ()
    st.code(command("train", run.scope.study, run.trained_on, *options), "bash")


def _show_leaks(leaks: pl.DataFrame) -> None:
    by_step = {(row["labels"], row["leaks"]): row for row in leaks.to_dicts()}
    honest, leaky = by_step["recorded", "none"], by_step["recorded", "both"]
    st.markdown(
        f"**The paper's two leaks move accuracy by "
        f"{100 * (leaky['accuracy'] - honest['accuracy']):+.1f} points**, from "
        f"{honest['accuracy']:.1%} to {leaky['accuracy']:.1%}, and AUC by "
        f"{leaky['roc_auc'] - honest['roc_auc']:+.3f}. With the labels shuffled, so that there is "
        f"nothing to find, they still give AUC {by_step['shuffled', 'both']['roc_auc']:.3f}."
    )
    titles = {"recorded": "AUC, recorded labels", "shuffled": "AUC, shuffled labels"}
    for column, (labels, title) in zip(st.columns(2, gap="large"), titles.items(), strict=True):
        steps = leaks.filter(labels=labels).select(
            step=pl.col("leaks").replace(LEAK_TITLES),
            value="roc_auc",
            is_honest=pl.col("leaks") == "none",
        )
        column.altair_chart(charts.leak_steps(steps, title, chance=0.5), width="stretch")
    st.caption(
        f"Every bar is the paper's own SVM (C = 5, gamma = 0.1) in five folds of "
        f"{counted(honest['eyes'], 'eye')}, so only the leaks differ; the champion is tuned, and "
        f"may do better. The dashed line is chance. With {counted(honest['repeats'], 'repeat')}, "
        "a difference of a few hundredths may be noise."
    )


def _show_side_by_side(default: Run, paper: Run) -> None:
    compared = []
    for model, title in paper.titles().items():
        row: dict[str, str] = {"Model": title}
        for metric in METRICS:
            ours, theirs = default.score(model, "cv", metric), paper.score(model, "cv", metric)
            if ours and theirs:
                name = metric_name(metric)
                row[f"{name}, default"] = f"{ours.value:.3f}"
                row[f"{name}, paper's"] = f"{theirs.value:.3f}"
                row[f"{name} overstated by"] = f"{theirs.value - ours.value:+.3f}"
        compared.append(row)
    st.markdown(f"**Both protocols in full:** run {default.id} and run {paper.id}.")
    if default.data_fingerprint != paper.data_fingerprint:
        st.warning("The cohort changed between these two runs. Repeat the older run.")
    table(pl.DataFrame(compared, infer_schema_length=None), "protocols", default.scope)


def show_feature_count(run: Run) -> None:
    default, paper = both_protocols(run)
    chart, side = st.columns([3, 1], gap="medium")
    metric = side.selectbox(
        "Metric", METRICS, format_func=metric_name, key="curve", bind="query-params"
    )
    curves = [
        source.analysis(ELIMINATION).select(
            "features",
            value=metric,
            series=pl.col("model").replace(source.titles()) + suffix,
        )
        for source, suffix in ((default, ", default protocol"), (paper, ", paper's"))
        if source
    ]
    points = pl.concat(curves)
    if paper and not side.toggle("All classifiers", key="all_classifiers", bind="query-params"):
        lead = (default or paper).titles()[(default or paper).lead]
        points = points.filter(pl.col("series").str.starts_with(lead))
    chart.altair_chart(charts.by_feature_count(points, metric_name(metric)), width="stretch")
    side.caption(
        "From left to right, each round drops the least important features. The paper reports "
        "its curve's highest point. The default protocol chooses a count inside each fold, without "
        "seeing this curve."
    )
    if names := run.details(run.lead).get("kept"):
        kept = [run.scope.records.feature(name).label for name in names]
        st.caption(f"**Run {run.id} keeps {counted(len(kept), 'feature')}:** {', '.join(kept)}.")


def show_sites(run: Run) -> None:
    by_site = run.subgroup_scores().filter(pl.col("metric").is_in(SITE_METRICS), subgroup_by="site")
    scores = by_site.rename({"subgroup": "site"})
    if scores.is_empty():
        st.info("No site is recorded for ten or more of these patients.")
        return
    scores = scores.with_columns(
        evaluation=pl.Series([SITE_SPLITS.get(s) or split_name(s) for s in scores["split"]]),
        result=with_intervals(scores),
    )
    aucs = scores.filter(metric="roc_auc").drop_nulls("value")
    aucs = aucs.with_columns(
        title=pl.format("{}: {}", "site", pl.col("evaluation").str.to_lowercase()),
        role=lead_role(run),
    )
    st.caption(
        "In cross-validation the model has seen other patients of the same site. With the site "
        "left out it has seen none, as at a new hospital."
    )
    if aucs.height:
        st.altair_chart(intervals(aucs, metric_name("roc_auc")), width="stretch")
    wide = scores.pivot("metric", index=["site", "evaluation", "patients"], values="result")
    listed = wide.select(
        pl.col("site").alias("Site"),
        pl.col("evaluation").alias("Evaluation"),
        pl.col("patients").alias("Patients"),
        *(pl.col(metric).alias(metric_name(metric)) for metric in SITE_METRICS),
    )
    table(listed, "sites", run.scope)
    if "leave_site_out" not in run.splits():
        st.caption(
            "No site was left out. Leaving sites out needs the default protocol, and enough "
            "people with MS and controls whichever site is removed."
        )
