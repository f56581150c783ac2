"""A run's trees, and the path that one utility profile takes through its tree."""

from collections.abc import Collection
from typing import Any

import polars as pl
import streamlit as st

from dashboard.charts.palette import class_colours
from dashboard.studies.treatment.drawing import (
    Node,
    drawing,
    nodes_of,
    path_of,
    terms,
    weighted_sum,
)
from dashboard.widgets.layout import table
from dashboard.wording import counted, percent
from warehouse.read.population import Scope
from warehouse.read.results.predictions import ExplainedPrediction, training_ranges
from warehouse.read.results.runs import Run, find_run
from warehouse.read.studies.records import Record
from warehouse.schema.records import RecordSet
from warehouse.wording import metric_name, split_name


def show_trees(run: Run) -> None:
    """Draw one of the run's trees, starting with the lead model's."""
    titles = run.titles()
    grown = {model: details for model in titles if "tree" in (details := run.details(model))}
    picker, account = st.columns([1, 3], vertical_alignment="center")
    model = picker.selectbox(
        "Tree",
        list(grown),
        format_func=titles.__getitem__,
        key="tree",
        bind="query-params",
    )
    details, records = grown[model], run.scope.records
    profiles = counted(details["tree"][0]["records"], "training profile")
    of_fold = " (the first cross-validation fold)" if details["fold"] else ""
    account.markdown(
        f"The tree was fitted on {profiles}{of_fold}. {search_account(details['search'])}"
    )
    show_drawing(nodes_of(details), records)
    with st.expander("The cost of each wrong choice"):
        calls = [f"Tree chose {name}" for name in records.classes]
        costs = pl.DataFrame(details["costs"], calls, orient="row")
        table(costs.insert_column(0, pl.Series("Recorded", records.classes)), "costs", run.scope)
    if splits := details["search"]["candidate_splits"]:
        with st.expander(f"The {counted(len(splits), 'candidate split')}"):
            listed = [
                {"Utility": records.feature(name).label, "At most": at} for name, at in splits
            ]
            table(pl.DataFrame(listed).sort("Utility", "At most"), "candidate_splits", run.scope)


def search_account(search: dict[str, Any]) -> str:
    cost = f"Its wrong choices cost {search['cost']:.3f} per training profile"
    if "starting_cost" in search:
        return (
            f"{cost}, down from {search['starting_cost']:.3f} before local search. A better "
            "tree may exist."
        )
    if "proved_optimal" not in search:
        return f"{cost}. It was grown one split at a time."
    if not search["proved_optimal"]:
        return (
            "**The search for an optimal tree ran out of time, so this tree was grown one split at "
            f"a time (CART).** {cost}."
        )
    return (
        f"**Proved optimal** among trees of depth {search['depth']} over "
        f"{counted(len(search['candidate_splits']), 'candidate split')}. {cost}. A tree grown one "
        f"split at a time (CART) from the same splits costs {search['cart_cost']:.3f}."
    )


def show_drawing(nodes: list[Node], records: RecordSet, path: Collection[int] = ()) -> None:
    colours = class_colours(records.classes)
    key = ", ".join(f':color[■]{{foreground="{colours[c]}"}} {c}' for c in records.classes)
    st.caption(
        "Read the tree from the left. A utility is the value that a patient puts on an outcome, "
        "and higher is better. Each end box names the tree's choice, and its bar shows how often "
        f"each option ranked first among the training profiles that ended there ({key}). Missing "
        "a low dose counts as the costlier error, so the tree may choose it where it is not the "
        "commonest."
    )
    st.graphviz_chart(drawing(nodes, records, path), width="content")


def show_path(scope: Scope, record: Record, prediction: ExplainedPrediction) -> None:
    run, fold = find_run(scope, prediction.run_id), prediction.fold
    nodes = nodes_of(run.details(prediction.model, fold))
    if not nodes:
        return
    given = {name: value for name, value in prediction.values.items() if value is not None}
    assumed = {
        seen.feature: seen.assumed
        for seen in training_ranges(run, fold)
        if seen.feature not in given and seen.assumed is not None
    }
    if any(node.weights.keys() - {*given, *assumed} for node in nodes):
        return  # No assumed value is stored for an input that fewer than five patients had.
    path = path_of(nodes, given | assumed)
    steps = []
    for node, following in zip((nodes[number] for number in path), path[1:], strict=False):
        value = f"**{weighted_sum(node, given | assumed):.4g}**"
        value = f"unknown and assumed {value}" if assumed.keys() & node.weights else value
        side = "at most" if following == node.yes else "above"
        asked = " ".join(terms(node, scope.records))
        steps.append(f"1. {asked} is {value}, which is {side} {node.threshold:.4g}.")
    leaf = nodes[path[-1]]
    shares = zip(scope.records.classes, leaf.shares, strict=True)
    steps.append(
        f"1. The tree chooses **{scope.records.classes[leaf.call]}**. Among the "
        f"{counted(leaf.records, 'training profile')} that took this path, the best option was: "
        f"{', '.join(f'{name} {percent(share)}' for name, share in shares)}."
    )
    st.subheader("Path through the tree", anchor=False)
    st.markdown("\n".join(steps))
    if fold:
        st.caption(f"This tree was fitted without this profile (cross-validation fold {fold}).")
    show_drawing(nodes, scope.records, path)


def show_recall(run: Run) -> None:
    board = run.leaderboard()
    split = "cv_subsample" if "cv_subsample" in board["split"] else run.splits()[0]
    recalls = (f"recall_{name.replace(' ', '_')}" for name in run.scope.records.classes)
    metrics = ["accuracy", *recalls]
    scores = {(score.model, score.metric): score for score in run.scores(split=split)}
    cells = [
        {"Model": title} | {metric_name(m): str(scores[model, m]) for m in metrics}
        for model, title in run.titles().items()
    ]
    st.caption(
        "Recall is the share of the profiles with each best option that a model gets right. Low "
        "dose is rare, so a model can be accurate overall and never choose it. "
        f"{split_name(split)}, "
        f"{counted(scores[run.lead, 'accuracy'].records, 'profile')}, with 95% intervals."
    )
    table(pl.DataFrame(cells), "recall", run.scope, height="content")
