"""A stored tree in words, and as a Graphviz drawing that reads from left to right."""

import html
import textwrap
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from dashboard.charts.palette import GREY, INK, PALE, class_colours
from dashboard.wording import percent, sentence
from warehouse.schema.records import RecordSet

LINE_LETTERS = 26
BAR_POINTS = 130
LEFT_BREAK = '<br align="left"/>'
QUESTION_FILL, PATH_FILL = "#F2F5F7", "#FFF3D1"


@dataclass(frozen=True)
class Node:
    records: int
    shares: list[float]
    call: int
    weights: dict[str, float] = field(default_factory=dict)
    """The weight of each feature in the split. A leaf has no weights, threshold or children."""
    threshold: float = 0
    yes: int = 0
    no: int = 0


def nodes_of(details: Mapping[str, Any]) -> list[Node]:
    """The nodes of the tree in a model's stored details, or none if the model is not a tree."""
    return [Node(**node) for node in details.get("tree", ())]


def path_of(nodes: list[Node], values: Mapping[str, float]) -> list[int]:
    """The nodes that a record passes through, from the root to its leaf."""
    path = [0]
    while (node := nodes[path[-1]]).weights:
        path.append(node.yes if weighted_sum(node, values) <= node.threshold else node.no)
    return path


def weighted_sum(node: Node, values: Mapping[str, float]) -> float:
    return sum(weight * values[name] for name, weight in node.weights.items())


def terms(node: Node, records: RecordSet) -> list[str]:
    """The terms of a split's weighted sum, largest first. A one-feature split gives its label."""
    if list(node.weights.values()) == [1]:
        return [records.feature(name).label for name in node.weights]
    ordered = sorted(node.weights.items(), key=lambda term: -abs(term[1]))
    return [
        f"{'−' if weight < 0 else '+'} {abs(weight):.2f} × {records.feature(name).label}"
        for name, weight in ordered
    ]


def drawing(nodes: list[Node], records: RecordSet, path: Collection[int] = ()) -> str:
    lines = [
        'digraph { rankdir=LR; nodesep=0.08; ranksep=0.2; bgcolor="transparent"; ordering=out',
        f'node [shape=box, style="filled,rounded", fontname=Arial, fontsize=10, fontcolor="{INK}"]',
        f'edge [fontname=Arial, fontsize=10, fontcolor="{INK}", arrowsize=0.6, headport=w]',
    ]
    for number, node in enumerate(nodes):
        is_split = bool(node.weights)
        label = _question(node, records) if is_split else _leaf(node, records)
        fill = PATH_FILL if number in path else QUESTION_FILL if is_split else "white"
        lines.append(
            f'{number} [label=<{label}>, fillcolor="{fill}", height=0.3, margin="0.08,0.03", '
            f"{_stroke(number in path, PALE)}]"
        )
        for answer, child in {"yes": node.yes, "no": node.no}.items() if is_split else ():
            stroke = _stroke(child in path, GREY)
            lines.append(f'{number} -> {child} [label="{answer}", {stroke}]')
    return "\n".join([*lines, "}"])


def _stroke(is_on_path: bool, otherwise: str) -> str:
    return f'color="{INK}", penwidth=2.5' if is_on_path else f'color="{otherwise}", penwidth=1'


def _question(node: Node, records: RecordSet) -> str:
    indent = "\N{NO-BREAK SPACE}" * 3 if len(node.weights) > 1 else ""
    wrap = textwrap.TextWrapper(LINE_LETTERS, subsequent_indent=indent).wrap
    lines = [line for term in terms(node, records) for line in wrap(term)]
    asked = "".join(html.escape(line) + LEFT_BREAK for line in lines)
    return f"{asked}<b>at most {node.threshold:.4g}?</b>{LEFT_BREAK}"


def _leaf(node: Node, records: RecordSet) -> str:
    colours, call = class_colours(records.classes), records.classes[node.call]
    bar = "".join(
        f'<td bgcolor="{colours[name]}" width="{width}" height="6" fixedsize="true"></td>'
        for name, share in zip(records.classes, node.shares, strict=True)
        if (width := round(share * BAR_POINTS))
    )
    table = '<table border="0" cellspacing="0" cellpadding="0">'
    share = f"{html.escape(percent(node.shares[node.call]))} of {node.records:,}"
    return (
        f'{table}<tr><td align="left" height="14"><b>{sentence(call)}</b></td>'
        f'<td align="right">{share}</td></tr>'
        f'<tr><td colspan="2">{table}<tr>{bar}</tr></table></td></tr></table>'
    )
