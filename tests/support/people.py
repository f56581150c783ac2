"""Who has a page open under AppTest, which has no server to admit anyone."""

from contextlib import contextmanager
from unittest.mock import patch

from dashboard.shell.access.people import KEY_HOLDER
from dashboard.shell.access.tab import PERSON


def _admitting(person):
    return patch("streamlit.user_info._get_user_info", lambda: {PERSON: person.to_json()})


def admit_key_holder():
    """From now on, pages open as for the person who started the server."""
    _admitting(KEY_HOLDER).start()
    # AppTest's stand-in for a browser would have a mock for every cookie.
    patch("streamlit.runtime.context._get_client_context", lambda: None).start()


@contextmanager
def as_person(person):
    with _admitting(person):
        yield
