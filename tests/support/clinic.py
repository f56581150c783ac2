"""Reading a patient's page and the lists that lead to it."""

import json
from urllib.parse import unquote

import plotly.graph_objects as go
from bs4 import BeautifulSoup

from tests.support.pages import download


def summary_of(app):
    [cells] = [html.proto.body for html in app.get("html") if ">EDSS<" in html.proto.body]
    return BeautifulSoup(cells, "html.parser").get_text(" | ", strip=True)


def figures_of(app):
    """The page skips Plotly's validation of its figures, so it is done here."""
    figures = [json.loads(chart.proto.spec) for chart in app.get("plotly_chart")]
    for figure in figures:
        go.Figure(figure)
    return figures


def traces_of(app):
    return [trace for figure in figures_of(app) for trace in figure["data"]]


def tooltips_of(app):
    return [text for trace in traces_of(app) for text in trace.get("hovertext", [])]


def listed_patients(app):
    return [unquote(link.rpartition("=")[2]) for link in app.dataframe[0].value["Patient"]]


def printout_of(app):
    return " ".join(
        BeautifulSoup(download(app, "Summary to print"), "html.parser").body.text.split()
    )
