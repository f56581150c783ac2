"""What the champion loses when its inputs are wrong, and which inputs must be right."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import polars as pl
import streamlit as st

from dashboard.charts.robustness import changed_predictions, noise_curves
from dashboard.runs import Run
from dashboard.shell.data import query
from dashboard.shell.scope import open_page, require_champion
from dashboard.widgets.layout import table, tabs
from dashboard.widgets.wording import counted, escaped, percent
from warehouse.status import metric_name, with_interval

NOISE = "Noise (standard deviations)"
GROUPS = {"all": "All inputs", "top": "The top three", "rest": "All but the top three"}
ORDERS = {"most_important": "Most important first", "least_important": "Least important first"}
NAMED_INPUTS = 3
NAMED_FROM_SHARE_OF_WORST = 0.1


def measured(run: Run, *curves: str) -> pl.DataFrame:
    return query(
        """FROM robustness WHERE run_id = $run AND curve IN $curves
           ORDER BY list_position($curves, curve), noise_sd, len(features), features""",
        run=run.id,
        curves=list(curves),
    )


def single_inputs(run: Run) -> pl.DataFrame:
    """The input whose errors change the most predictions comes first."""
    alone = measured(run, "alone").sort(
        "changed_share", "difference", descending=[True, False], maintain_order=True
    )
    labels = [run.scope.records.feature(name).label for (name,) in alone["features"]]
    return alone.with_columns(label=pl.Series(labels))


def difference(point: dict[str, Any]) -> str:
    bounds = {"ci_low": point["difference_low"], "ci_high": point["difference_high"]}
    return with_interval(point | bounds, "difference", "+.3f")


def summary(run: Run, title: str) -> str:
    points = measured(run, "all")
    clean, noisy = (points.filter(noise_sd=sd).row(0, named=True) for sd in (0, 1))
    return (
        f"With one standard deviation of noise on every input, **{percent(noisy['changed_share'])} "
        f"of predictions change** ({title}). {metric_name(run.metric)} is {with_interval(noisy)}, "
        f"against {with_interval(clean)} without noise."
    )


def advice(run: Run) -> str:
    inputs = single_inputs(run)
    share = pl.col("changed_share")
    named = inputs.filter(share > NAMED_FROM_SHARE_OF_WORST * share.max()).head(NAMED_INPUTS)
    if named.is_empty():
        return "No input stands out: an error in any one of those tried changed no prediction."
    listed = ", ".join(
        f"**{row['label']}** (errors change {percent(row['changed_share'])} of predictions)"
        if position == 0
        else f"**{row['label']}** ({percent(row['changed_share'])})"
        for position, row in enumerate(named.to_dicts())
    )
    return f"Check {'these inputs' if named.height > 1 else 'this input'} most carefully: {listed}."


def sample_note(run: Run) -> str:
    point, lead = measured(run, "all").row(0, named=True), run.score(run.lead, "cv")
    patients = counted(point["patients"], "held-out patient")
    if lead and lead["patients"] > point["patients"]:
        patients = f"A subsample of {patients}, out of {lead['patients']:,},"
    return (
        f"{patients} in {escaped(point['cohort'])}, with {counted(point['draws'], 'draw')} of "
        "noise. Any yes/no inputs are flipped, and unknown values stay unknown."
    )


def baseline_level(run: Run) -> tuple[str, float] | None:
    scores = (run.score(model, "cv") for model in run.baselines())
    return next(((f"{s['title']}, without noise", s["value"]) for s in scores if s), None)


def show_table(run: Run, points: pl.DataFrame, leading: Mapping[str, str], change: str) -> None:
    """`leading` has the columns that say what each row is, by their titles."""
    cells = [
        {title: point[column] for title, column in leading.items()}
        | {metric_name(run.metric): with_interval(point), change: difference(point)}
        for point in points.to_dicts()
    ]
    with st.expander("As a table"):
        table(pl.DataFrame(cells), "robustness", run.scope)


def show_curves(run: Run, points: pl.DataFrame, x_title: str, change: str = "Change") -> None:
    series = points["series"].unique(maintain_order=True).to_list()
    chart = noise_curves(points, (x_title, metric_name(run.metric)), series, baseline_level(run))
    st.altair_chart(chart, width="stretch")
    show_table(run, points, {"Line": "series", x_title: "x"}, change)


def show_noise(run: Run) -> None:
    points = measured(run, *GROUPS).with_columns(
        series=pl.col("curve").replace(GROUPS), x="noise_sd"
    )
    top = [
        run.scope.records.feature(name).label for name in points.filter(curve="top")["features"][0]
    ]
    st.caption(f"The steeper a line, the more those inputs matter. Top three: {', '.join(top)}.")
    show_curves(run, points, NOISE)


def show_counts(run: Run) -> None:
    points = measured(run, *ORDERS).with_columns(
        series=pl.col("curve").replace(ORDERS), x=pl.col("features").list.len()
    )
    st.caption(
        "One standard deviation of noise on more and more inputs. The further apart the lines, the "
        "more the model rests on a few."
    )
    show_curves(run, points, "Inputs disturbed")


def show_single_inputs(run: Run) -> None:
    inputs = single_inputs(run)
    st.caption(
        f"One standard deviation of noise on one input at a time, for the {inputs.height} that the "
        "model relies on most."
    )
    st.altair_chart(changed_predictions(inputs), width="stretch")
    show_table(run, inputs, {"Input": "label"}, "Change")


def show_comparison(points: pl.DataFrame, run: Run) -> None:
    is_reference = pl.col("model") == pl.col("against")
    reference = points.filter(is_reference)["title"][0]
    last = points.filter(~is_reference, model=pl.last("model")).sort("noise_sd").to_dicts()
    if last:
        st.markdown(
            f"{metric_name(run.metric)} of **{last[0]['title']}** minus {reference}: "
            f"**{difference(last[0])}** without noise, and **{difference(last[-1])}** at "
            f"{last[-1]['noise_sd']:g} standard deviations on every input."
        )
    st.caption(points["note"][0])
    titled = points.with_columns(series="title", x="noise_sd")
    show_curves(run, titled, NOISE, f"Against {reference}")


scope = open_page("Robustness", "What if inputs are mistyped or mismeasured?")
champion = require_champion(scope)
run = Run.find(scope, champion["run_id"])
st.markdown(summary(run, champion["title"]))
comparisons = query(
    "FROM store.robustness_comparisons WHERE run_id = $run ORDER BY rowid", run=run.id
).partition_by("comparison")
tabs(
    {
        "Size of error": show_noise,
        "Number of inputs": show_counts,
        "One input at a time": show_single_inputs,
        **{points["comparison"][0]: partial(show_comparison, points) for points in comparisons},
    },
    run,
)
st.caption(sample_note(run))
st.info(advice(run), icon=":material/fact_check:")
