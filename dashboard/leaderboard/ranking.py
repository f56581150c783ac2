"""Models, ablations and subgroups, each with its interval."""

from collections.abc import Callable

import polars as pl
import streamlit as st

from dashboard.charts.performance import intervals
from dashboard.widgets.layout import table
from dashboard.wording import counted, escaped
from warehouse.intervals import with_intervals
from warehouse.read.results.runs import SMALL_COHORT_PATIENTS, Run
from warehouse.read.results.status import champion_of
from warehouse.wording import METRIC_NAMES, metric_name, split_name

ROLE_NAMES = {"candidate": "Candidate", "ablation": "Ablation", "baseline": "Plain baseline"}
SUBGROUP_TITLES = {"sex": "Sex", "age": "Age (years)", "site": "Site"}


def verdict(run: Run, split: str | None = None) -> str:
    """The lead model against the best plain baseline, in Markdown."""
    lead = run.score(run.lead, split or run.main_split)
    if lead is None:
        return ""
    text = (
        f"**{lead.title}: {metric_name(run.metric)} {lead}** in "
        f"{counted(lead.patients, 'held-out patient')} of {escaped(lead.cohort)}."
    )
    if against := run.against_baseline(split):
        baseline, gap = against
        rule = f"the plain baseline ({baseline.title}, {baseline.value:.3f})"
        text += {
            "better": f" It beats {rule} by {gap:+.3f}.",
            "worse": f" It is worse than {rule}: {gap:+.3f}.",
            "within noise": f" Its difference from {rule} is within noise: {gap:+.3f}.",
        }[gap.judgement]
    elif lead.role == "baseline":
        text += " It is the plain baseline."
    if lead.patients < SMALL_COHORT_PATIENTS:
        text += " The cohort is small, so intervals are wide."
    return text


def show_verdict(run: Run, split: str, *, is_champion: bool) -> None:
    if is_champion:
        status = ":green-badge[Champion]"
    elif run.protocol == "paper":
        status = ":orange-badge[Paper protocol, flaws included]"
    else:
        status = ":gray-badge[Not the champion]"
    st.markdown(f"{status} {verdict(run, split)}")


def lead_role(run: Run) -> pl.Expr:
    """The legend's name for the model that the run put forward."""
    champion = champion_of(run.scope)
    return pl.lit("Champion" if champion and champion.run_id == run.id else "This run's model")


def with_roles(run: Run, scores: pl.DataFrame) -> pl.DataFrame:
    is_lead = pl.col("model") == run.lead
    return scores.with_columns(
        role=pl.when(is_lead).then(lead_role(run)).otherwise(pl.col("role").replace(ROLE_NAMES))
    )


def show_ranking(run: Run, split: str, show_actions: Callable[[], None]) -> None:
    board = run.leaderboard().filter((pl.col("role") != "ablation") | (pl.col("model") == run.lead))
    present = set(board["metric"])
    recalls = sorted(name for name in present if name.startswith("recall_"))
    metrics = list(
        dict.fromkeys([run.metric, *(n for n in METRIC_NAMES if n in present), *recalls])
    )
    chart, side = st.columns([3, 1], gap="medium")
    metric = side.selectbox(
        "Metric", metrics, format_func=metric_name, key="metric", bind="query-params"
    )
    with side:
        show_actions()
    side.caption(
        "Each line is a 95% interval, and the dashed line marks the best plain rule. Intervals can "
        "overlap even where one model is reliably better, so the table compares models in pairs."
    )
    splits = [
        split,
        *(["cv_subsample"] if split == "cv" and "cv_subsample" in board["split"] else []),
    ]
    for shown in splits:
        scores = board.filter(split=shown, metric=metric).drop_nulls("value")
        scores = with_roles(
            run, scores.sort("value", descending=metric != "brier", maintain_order=True)
        )
        rule = next((run.score(b.model, shown, metric) for b in run.baselines(shown)), None)
        if len(splits) > 1:
            chart.markdown(
                f"**{split_name(shown)}**: "
                f"{counted(board.filter(split=shown)['patients'][0], 'patient')}"
            )
        chart.altair_chart(
            intervals(scores, metric_name(metric), rule.value if rule else None),
            width="stretch",
        )
    table(
        _paired_table(run, splits[-1], scores, metric), "leaderboard", run.scope, height="content"
    )
    for note in run.notes:
        st.caption(escaped(note))


def show_ablations(run: Run) -> None:
    board = run.leaderboard().filter(metric=run.metric)
    ablations = board.filter(role="ablation")
    if ablations.is_empty():
        st.info("This run has no ablations.")
        return
    split = next(split for split in run.splits() if split in ablations["split"])
    scores = board.filter(
        (pl.col("role") != "candidate") | (pl.col("model") == run.lead), split=split
    )
    st.caption(
        "An ablation is the model with one part or group of inputs removed, which shows what that "
        f"part adds. {split_name(split)}, {counted(scores['patients'][0], 'patient')}."
    )
    st.altair_chart(intervals(with_roles(run, scores), metric_name(run.metric)), width="stretch")
    table(_paired_table(run, split, scores, run.metric), "ablations", run.scope)


def subgroup_scores(run: Run, split: str) -> pl.DataFrame:
    scores = run.subgroup_scores().filter(split=split, metric=run.metric)
    return scores.with_columns(pl.col("subgroup_by").replace(SUBGROUP_TITLES))


def subgroup_table(run: Run, scores: pl.DataFrame) -> pl.DataFrame:
    results = with_intervals(scores).alias(metric_name(run.metric))
    return scores.select(By="subgroup_by", Group="subgroup", Patients="patients").with_columns(
        results
    )


def show_subgroups(run: Run, split: str) -> None:
    scores = subgroup_scores(run, split)
    if scores.is_empty():
        st.info("No sex, age band or site has ten patients in this evaluation.")
        return
    titled = scores.drop_nulls("value").with_columns(
        title=pl.format("{}: {} (n = {})", "subgroup_by", "subgroup", "patients"),
        role=lead_role(run),
    )
    overall = run.score(run.lead, split)
    if overall:
        worse = [
            escaped(name) for name in titled.filter(pl.col("ci_high") < overall.value)["title"]
        ]
        st.markdown(
            f"The model is clearly worse for some patients than overall. **{'. '.join(worse)}**."
            if worse
            else "There is no group of patients for whom the model is clearly worse than overall."
        )
    st.caption(
        "The chart shows the model's score in each group of ten or more patients. The dashed line "
        "is its overall score. “Clearly worse” means that a group's whole interval is below it."
    )
    st.altair_chart(
        intervals(titled, metric_name(run.metric), overall.value if overall else None),
        width="stretch",
    )
    table(subgroup_table(run, scores), "subgroups", run.scope)


def _paired_table(run: Run, split: str, scores: pl.DataFrame, metric: str) -> pl.DataFrame:
    titles, notes = run.titles(), dict(run.models().select("model", "note").rows())

    def against(reference: str) -> pl.Series:
        gaps = (run.comparison(model, reference, split, metric) for model in scores["model"])
        cells = [f"{gap:+.3f}, {gap.judgement}" if gap else None for gap in gaps]
        return pl.Series(f"Against {titles[reference]}", cells, pl.String)

    references = dict.fromkeys([*(b.model for b in run.baselines(split)[:1]), run.lead])
    return scores.select(
        pl.col("title").alias("Model"),
        with_intervals(scores).alias(metric_name(metric)),
        *(column for column in map(against, references) if column.count()),
        pl.col("model").replace(notes).alias("Note"),
    )
