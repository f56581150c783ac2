"""What the champion loses when its inputs are wrong, and which inputs must be right."""

from collections.abc import Mapping
from functools import partial

import polars as pl
import streamlit as st

from dashboard.charts.robustness import changed_predictions, noise_curves
from dashboard.shell.scope import open_study_page, require_champion
from dashboard.widgets.layout import table, tabs, titled
from dashboard.wording import counted, escaped, percent
from warehouse.intervals import with_intervals
from warehouse.read.results.reliance import noise_comparisons, single_inputs, under_noise
from warehouse.read.results.runs import Run
from warehouse.wording import metric_name

NOISE = "Noise (standard deviations)"
GROUPS = {"all": "All inputs", "top": "The three most important", "rest": "All the other inputs"}
ORDERS = {"most_important": "Most important first", "least_important": "Least important first"}
NAMED_INPUTS = 3
NAMED_FROM_SHARE_OF_WORST = 0.1


def differences(points: pl.DataFrame) -> pl.Series:
    changes = points.select(value="difference", ci_low="difference_low", ci_high="difference_high")
    return with_intervals(changes, "+.3f")


def summary(run: Run, title: str) -> str:
    """Say how noise in every input changes the predictions and the Leaderboard's score."""
    noisy = under_noise(run, "all").filter(noise_sd=1)
    return (
        "With random errors of one standard deviation in every input, "
        f"**{percent(noisy['changed_share'].item())} of predictions change** ({title}). "
        f"Without noise, {metric_name(run.metric)} is {run.score(run.lead, 'cv')}. The noise "
        f"changes it by {differences(noisy).item()}."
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
    point, lead = under_noise(run, "all").row(0, named=True), run.score(run.lead, "cv")
    patients = counted(point["patients"], "held-out patient")
    if lead and lead.patients > point["patients"]:
        patients = f"a subsample of {patients}, out of {lead.patients:,},"
    return (
        f"The changes were measured on {patients} in {escaped(point['cohort'])}, with "
        f"{counted(point['draws'], 'draw')} of noise. An error can flip a yes/no input, but an "
        "unknown value stays unknown."
    )


def baseline_level(run: Run) -> tuple[str, float] | None:
    """The loss at which the champion is no better than the best plain baseline."""
    against = run.against_baseline()
    return (f"{against[0].title}, without noise", -against[1].value) if against else None


def show_table(run: Run, points: pl.DataFrame, leading: Mapping[str, str], change: str) -> None:
    """Draw the points as a table. `leading` titles the columns that identify each row."""
    cells = titled(points, leading).with_columns(differences(points).alias(change))
    with st.expander("As a table"):
        table(cells, "robustness", run.scope)


def show_curves(run: Run, points: pl.DataFrame, x_title: str) -> None:
    change = f"Change in {metric_name(run.metric)}"
    changes = points.with_columns(
        value="difference", ci_low="difference_low", ci_high="difference_high"
    )
    titles = (x_title, f"{change}, with 95% interval")
    st.altair_chart(noise_curves(changes, titles, baseline_level(run)), width="stretch")
    show_table(run, points, {"series": "Inputs with errors", "x": x_title}, change)


def show_noise(run: Run) -> None:
    points = under_noise(run, *GROUPS).with_columns(
        series=pl.col("curve").replace(GROUPS), x="noise_sd"
    )
    top = [
        run.scope.records.feature(name).label for name in points.filter(curve="top")["features"][0]
    ]
    st.caption(
        "The further a line falls, the more the model suffers from errors in those inputs. The "
        f"three most important inputs are: {', '.join(top)}."
    )
    show_curves(run, points, NOISE)


def show_counts(run: Run) -> None:
    points = under_noise(run, *ORDERS).with_columns(
        series=pl.col("curve").replace(ORDERS), x=pl.col("features").list.len()
    )
    st.caption(
        "Errors of one standard deviation are added to more and more inputs. The further apart the "
        "two lines are, the more the model depends on a few inputs."
    )
    show_curves(run, points, "Number of inputs with errors")


def show_single_inputs(run: Run) -> None:
    inputs = single_inputs(run)
    st.caption(
        "Errors of one standard deviation are added to one input at a time. These are the "
        f"{inputs.height} inputs that the model relies on most."
    )
    st.altair_chart(changed_predictions(inputs), width="stretch")
    show_table(run, inputs, {"label": "Input"}, f"Change in {metric_name(run.metric)}")


def show_comparison(points: pl.DataFrame, run: Run) -> None:
    is_reference = pl.col("model") == pl.col("against")
    reference = points.filter(is_reference)["title"][0]
    last = points.filter(~is_reference, model=pl.last("model")).sort("noise_sd")
    if last.height:
        st.markdown(
            f"{metric_name(run.metric)} of **{last['title'][0]}** minus {reference}: "
            f"**{differences(last)[0]}** without noise, and **{differences(last)[-1]}** at "
            f"{last['noise_sd'][-1]:g} standard deviations on every input."
        )
    st.caption(points["note"][0])
    lines = points.with_columns(series="title", x="noise_sd")
    scores = lines.select("series", "x", "value")
    st.altair_chart(noise_curves(scores, (NOISE, metric_name(run.metric))), width="stretch")
    st.caption(
        "This comparison uses one round of cross-validation, so its scores without noise can "
        "differ a little from the Leaderboard's."
    )
    show_table(run, lines, {"series": "Model", "x": NOISE}, f"Against {reference}")


scope = open_study_page(
    "Robustness", "What if inputs are mistyped or mismeasured?", whole_cohort=True
)
champion = require_champion(scope)
run = champion.run
if run.imported_from:
    st.info("Robustness is measured during training, so an imported model has no results here.")
    st.stop()
st.markdown(summary(run, champion.title))
comparisons = noise_comparisons(run)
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
