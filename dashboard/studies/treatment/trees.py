"""A run's trees, and the way of one utility profile through its own."""

from collections.abc import Collection
from typing import Any

import polars as pl
import streamlit as st

from dashboard.charts.palette import class_colours
from dashboard.runs import Run
from dashboard.shell.data import query
from dashboard.shell.scope import Scope
from dashboard.studies.treatment.drawing import Node, drawing, path_of, terms, weighted_sum
from dashboard.widgets.layout import table
from dashboard.widgets.prediction import training_ranges
from dashboard.widgets.wording import counted, percent
from warehouse.schema.records import RecordSet
from warehouse.status import metric_name, split_name, with_interval


def show_trees(run: Run) -> None:
    """The lead model's comes first."""
    grown = query(
        """SELECT model, min(fold) AS fold FROM store.model_details
           WHERE run_id = $run AND json_exists(details, '$.tree') GROUP BY model""",
        run=run.id,
    )
    folds, titles = dict(grown.rows()), run.titles()
    picker, account = st.columns([1, 3], vertical_alignment="center")
    model = picker.selectbox(
        "Tree",
        [name for name in titles if name in folds],
        format_func=titles.__getitem__,
        key="tree",
        bind="query-params",
    )
    details, records = run.details(model), run.scope.records
    profiles = counted(details["tree"][0]["records"], "training profile")
    of_fold = " of the first fold" if folds[model] else ""
    account.markdown(f"Fitted on {profiles}{of_fold}. {search_account(details['search'])}")
    show_drawing(details["tree"], records)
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


def show_path(scope: Scope, prediction: dict[str, Any]) -> None:
    run, fold = Run.find(scope, prediction["run_id"]), prediction["fold"]
    nodes = run.details(prediction["model"], fold).get("tree")
    if not nodes:
        return
    given = dict(zip(run.row["features"], prediction["inputs"], strict=True))
    assumed = {
        row["feature"]: row["assumed"]
        for row in training_ranges(run.id, fold)
        if given[row["feature"]] is None
    }
    path = path_of(nodes, given | assumed)
    steps = []
    for node, following in zip((nodes[number] for number in path), path[1:], strict=False):
        value = f"**{weighted_sum(node, given | assumed):.4g}**"
        value = f"unknown and assumed {value}" if assumed.keys() & node["weights"] else value
        side = "at most" if following == node["yes"] else "above"
        asked = " ".join(terms(node, scope.records))
        steps.append(f"1. {asked} is {value}: {side} {node['threshold']:.4g}.")
    leaf = nodes[path[-1]]
    shares = zip(scope.records.classes, leaf["shares"], strict=True)
    steps.append(
        f"1. The tree calls **{scope.records.classes[leaf['call']]}**. Ranked first in this leaf's "
        f"{counted(leaf['records'], 'training profile')}: "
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
    scores = {(row["model"], row["metric"]): row for row in board.filter(split=split).to_dicts()}
    cells = [
        {"Model": title} | {metric_name(m): with_interval(scores[model, m]) for m in metrics}
        for model, title in run.titles().items()
    ]
    st.caption(
        "Recall is the share of each class that a model finds. Low dose is rare, so a model can be "
        f"accurate and never call it. {split_name(split)}, "
        f"{counted(scores[run.lead, 'accuracy']['records'], 'profile')}, with 95% intervals."
    )
    table(pl.DataFrame(cells), "recall", run.scope, height="content")
