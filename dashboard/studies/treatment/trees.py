"""A run's trees, and the way of one utility profile through its own."""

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
from dashboard.widgets.wording import counted, percent
from warehouse.read.population import Scope
from warehouse.read.results.predictions import Prediction, training_ranges
from warehouse.read.results.runs import Run, find_run
from warehouse.read.studies.records import Record
from warehouse.schema.records import RecordSet
from warehouse.wording import metric_name, split_name


def show_trees(run: Run) -> None:
    """The lead model's comes first."""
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
    of_fold = " of the first fold" if details["fold"] else ""
    account.markdown(f"Fitted on {profiles}{of_fold}. {search_account(details['search'])}")
    show_drawing(nodes_of(details), records)
    with st.expander("What each wrong call costs"):
        calls = [f"Called {name}" for name in records.classes]
        costs = pl.DataFrame(details["costs"], calls, orient="row")
        table(costs.insert_column(0, pl.Series("Recorded", records.classes)), "costs", run.scope)
    if splits := details["search"]["candidate_splits"]:
        with st.expander(f"The {counted(len(splits), 'candidate split')}"):
            listed = [
                {"Utility": records.feature(name).label, "At most": at} for name, at in splits
            ]
            table(pl.DataFrame(listed).sort("Utility", "At most"), "candidate_splits", run.scope)


def search_account(search: dict[str, Any]) -> str:
    cost = f"Its training cost is {search['cost']:.3f} a profile"
    if "starting_cost" in search:
        return (
            f"{cost}, down from {search['starting_cost']:.3f} before local search. It is not "
            "proved optimal."
        )
    if "proved_optimal" not in search:
        return f"{cost}. It was grown one split at a time."
    if not search["proved_optimal"]:
        return (
            f"**The search ran out of time, so this is CART's tree, not an optimal one.** {cost}."
        )
    return (
        f"**Proved optimal** among trees of depth {search['depth']} over "
        f"{counted(len(search['candidate_splits']), 'candidate split')}. {cost}; CART's, over the "
        f"same splits, is {search['cart_cost']:.3f}."
    )


def show_drawing(nodes: list[Node], records: RecordSet, path: Collection[int] = ()) -> None:
    colours = class_colours(records.classes)
    key = ", ".join(f':color[■]{{foreground="{colours[c]}"}} {c}' for c in records.classes)
    st.caption(
        "Start on the left; a higher utility is better. Each leaf gives its call, and how often "
        f"that option ranked first in its training profiles. Bars: {key}. A missed low dose costs "
        "more, so a leaf may call it when it is not the commonest."
    )
    st.graphviz_chart(drawing(nodes, records, path), width="content")


def show_path(scope: Scope, record: Record, prediction: Prediction) -> None:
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
        steps.append(f"1. {asked} is {value}: {side} {node.threshold:.4g}.")
    leaf = nodes[path[-1]]
    shares = zip(scope.records.classes, leaf.shares, strict=True)
    steps.append(
        f"1. The tree calls **{scope.records.classes[leaf.call]}**. Ranked first in this leaf's "
        f"{counted(leaf.records, 'training profile')}: "
        f"{', '.join(f'{name} {percent(share)}' for name, share in shares)}."
    )
    st.subheader("Path through the tree", anchor=False)
    st.markdown("\n".join(steps))
    if fold:
        st.caption(f"This is the tree of fold {fold}, which never saw this profile.")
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
        "Recall is the share of each class that a model finds. Low dose is rare, so a model can be "
        f"accurate and never call it. {split_name(split)}, "
        f"{counted(scores[run.lead, 'accuracy'].records, 'profile')}, with 95% intervals."
    )
    table(pl.DataFrame(cells), "recall", run.scope, height="content")
