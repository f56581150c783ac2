"""What happens on an unexpected error: a plain message, and a log that holds no patient data."""

import logging
import traceback
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import streamlit as st

from dashboard.widgets.wording import escaped
from warehouse.errors import UserError
from warehouse.home import home

# Where errors in pages, in downloads and in requests are reported.
LOGGERS = ("streamlit.error_util", "streamlit.runtime.backend_operation_handler", "uvicorn.error")


def log_file() -> Path:
    return home() / "errors.log"


def show_error(error: Exception) -> bool:
    """Returns True, which tells Streamlit not to show its own."""
    if isinstance(error, UserError):
        st.error(escaped(str(error)))
    else:
        st.error(
            "**Something went wrong in Ranvier.** Reload the page. If it happens again, tell "
            f"whoever runs Ranvier what you did. The details are in {escaped(str(log_file()))}, "
            "which holds no patient data."
        )
    return True


def keep_log() -> None:
    for name in LOGGERS:
        logging.getLogger(name).addFilter(_log_without_values)


def _log_without_values(record: logging.LogRecord) -> bool:
    """An error's message can quote a patient's id or values, so only its kind and place are kept.

    That goes for the console too, which a service manager may store.
    """
    error = record.exc_info[1] if record.exc_info else None
    if error is None:
        return True
    with suppress(OSError), log_file().open("a", encoding="utf-8") as log:
        log.write(f"{datetime.now():%Y-%m-%d %H:%M:%S}\n{_places(error)}\n")
    record.msg, record.args = "%s. See %s", (type(error).__name__, log_file())
    record.exc_info = None
    return True


def _places(error: BaseException) -> str:
    cause = error.__cause__ or error.__context__
    frames = "".join(traceback.format_tb(error.__traceback__))
    own = f"{frames}{type(error).__module__}.{type(error).__qualname__}\n"
    return f"{_places(cause)}which led to\n{own}" if cause else own
