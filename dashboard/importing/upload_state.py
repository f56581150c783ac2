"""What a browser tab remembers about its upload, from one run of the page to the next."""

from collections.abc import Callable
from typing import Any, TypeVar

import streamlit as st

SHEETS, MATCHES, CACHE, UPLOADS = "_import_sheets", "_matches", "_import_cache", "_import_uploads"
Result = TypeVar("Result")


def widget_key(name: str) -> str:
    """A key that changes after each load, so that no choice carries over to the next upload."""
    return f"{name}_{st.session_state.get(UPLOADS, 0)}"


def next_upload() -> None:
    """Empty the uploader and the load's options, by giving their widgets new keys."""
    st.session_state[UPLOADS] = st.session_state.get(UPLOADS, 0) + 1


def forget_upload() -> None:
    for name in (SHEETS, MATCHES, CACHE):
        st.session_state.pop(name, None)


def upload_cache() -> dict[object, Any]:
    return st.session_state.setdefault(CACHE, {})


def cached(name: str, inputs: object, work: Callable[[], Result]) -> Result:
    """Return the result of `work`, computing it again only if `inputs` have changed.

    Every click runs the page again, and a large export takes seconds to read.
    """
    cache = upload_cache()
    if name not in cache or cache[name][0] != inputs:
        with st.spinner("Checking the files"):
            cache[name] = inputs, work()
    return cache[name][1]
