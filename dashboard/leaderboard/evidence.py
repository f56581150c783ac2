"""Evidence from outside a run: another cohort, and the study's paper."""

import polars as pl
import streamlit as st

from dashboard.charts.performance import intervals
from dashboard.leaderboard.ranking import with_roles
from dashboard.widgets.layout import table
from dashboard.wording import escaped, percent
from warehouse.intervals import with_intervals
from warehouse.read.results.runs import Run
from warehouse.wording import command, metric_name, split_name


def external_result(tested: Run) -> str:
    """A sentence in Markdown on how the model did in another cohort."""
    [inside], [outside] = (
        tested.scores(model=tested.lead, split=split, metric=tested.metric)
        for split in ("cv", "external")
    )
    fell = tested.external_fall()
    text = (
        f"**In {escaped(outside.cohort)}, {metric_name(tested.metric)} "
        f"{'falls to' if fell else 'is'} {outside}**, against {inside.value:.3f} "
        f"in {escaped(inside.cohort)} on the features that both record."
    )
    expected, seen = (
        tested.score(tested.lead, "external", f"{r}_rate") for r in ("expected", "observed")
    )
    if expected and seen:
        positive = tested.classes[1]
        text += (
            f" The model expects {percent(expected.value)} to be “{positive}”, and "
            f"{percent(seen.value)} were."
        )
    return text


def warn_of_external_result(run: Run) -> None:
    for tested in run.external_tests():
        show = st.warning if tested.external_fall() else st.info
        show(external_result(tested), icon=":material/public:")


def show_external(run: Run) -> None:
    tested = run.external_test()
    if tested is None:
        st.info(
            "This model has not been tested on another cohort, where models usually do worse. To "
            "test it, put that cohort's name in place of OTHER and run:"
        )
        options = ("--model", run.lead, "--validate-on", "OTHER")
        st.code(command("train", run.scope.study, run.trained_on, *options), "bash")
        return
    board = tested.leaderboard().filter(
        pl.col("split").is_in(["cv", "external"]), metric=tested.metric
    )
    principal = board.filter((pl.col("model") == tested.lead) | (pl.col("role") == "baseline"))
    titled = principal.sort("role", "model", "split", descending=[True, False, False]).with_columns(
        title=pl.format("{} in {} (n = {})", "title", "cohort", "patients")
    )
    st.altair_chart(intervals(with_roles(run, titled), metric_name(tested.metric)), width="stretch")
    cells = board.with_columns(
        result=with_intervals(board),
        heading=pl.format("In {}", "cohort"),
    )
    table(
        cells.pivot("heading", index="title", values="result").rename({"title": "Model"}),
        "external",
        run.scope,
    )
    for note in tested.notes:
        st.caption(escaped(note))


def show_paper(run: Run) -> None:
    paper_run = run.latest("paper")
    default_run = run.latest("default", validated=False)
    st.markdown(run.paper_flaws)
    titles = {
        name: title
        for each in (default_run, paper_run)
        if each
        for name, title in each.titles().items()
    }

    def ours(source: Run | None, model: str, metric: str, *splits: str) -> str | None:
        scores = (source.score(model, split, metric) for split in splits if source)
        return next((str(score) for score in scores if score), None)

    figures = [
        {
            "Model": titles.get(figure["model"], figure["model"].replace("_", " ")),
            "Measure": f"{metric_name(figure['metric'])}, {split_name(figure['split']).lower()}",
            "The paper": f"{figure['value']:.3f}",
            "Its protocol, here": ours(
                paper_run, figure["model"], figure["metric"], figure["split"]
            ),
            "Default protocol, here": ours(
                default_run, figure["model"], figure["metric"], "cv", "cv_subsample"
            ),
        }
        for figure in run.paper_figures().to_dicts()
    ]
    table(pl.DataFrame(figures, infer_schema_length=None), "paper", run.scope, height="content")
    if run.simulated:
        st.caption("This cohort is simulated, so agreement with the paper is not a reproduction.")
    if paper_run is None:
        st.caption("To repeat the paper's protocol on this cohort:")
        st.code(command("train", run.scope.study, run.trained_on, "--protocol", "paper"), "bash")
    st.caption(f"Paper: {run.paper}.")
