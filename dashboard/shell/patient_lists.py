"""The lists of patients that pages have shown, so that a patient's page can step through one.

A link from a list carries the list's key, and the server keeps the list in memory. So the previous
and the next patient outlast a reload, and no address has to hold hundreds of ids.
"""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import streamlit as st

from dashboard.shell.scope import patient_link
from dashboard.shell.viewer import viewer
from warehouse.home import home
from warehouse.read.population import Population, Viewer
from warehouse.store.erasing.erasure_mark import erasure_mark

OPEN_PAGE = "_open_page"
LIST_PARAMETER = "from"
REMEMBERED_LISTS = 500
_changing = threading.Lock()

Row = tuple[str, str | None]
"""A patient's id, and the id of the record that the row is about, if it is about one."""


@dataclass(frozen=True)
class ShownList:
    title: str
    file: Path
    parameters: dict[str, list[str]]
    """The page's address as the list was shown, with its filters."""
    links: tuple[str, ...]
    """The address of each row's patient, in order."""


def patient_links(population: Population, rows: Sequence[Row], page: str) -> list[str | None]:
    """Give a link for each row that has a patient, and remember the rows' order."""
    links = [patient_link(population, *row, page) if row[0] else None for row in rows]
    if page != "patient":
        return links
    key = _remember(tuple(dict.fromkeys(filter(None, links))))
    # The id stays last, since a table shows the end of each link.
    return [
        link and link.replace("&patient=", f"&{LIST_PARAMETER}={key}&patient=") for link in links
    ]


def list_in_address() -> ShownList | None:
    """Return the list that the open patient was chosen from, if this viewer may see that list."""
    return _lists(home(), erasure_mark()).get((viewer(), st.query_params.get(LIST_PARAMETER, "")))


def _remember(links: tuple[str, ...]) -> str:
    title, file = st.session_state[OPEN_PAGE]
    parameters = {name: st.query_params.get_all(name) for name in sorted(st.query_params)}
    key = hashlib.sha256(repr((title, parameters, links)).encode()).hexdigest()[:12]
    with _changing:
        lists = _lists(home(), erasure_mark())
        lists.pop((viewer(), key), None)
        lists[viewer(), key] = ShownList(title, file, parameters, links)
        if len(lists) > REMEMBERED_LISTS:
            del lists[next(iter(lists))]
    return key


@lru_cache(maxsize=1)
def _lists(folder: Path, erasure: str) -> dict[tuple[Viewer, str], ShownList]:
    """The remembered lists, oldest first. An erasure empties them, since they hold patient ids."""
    return {}
