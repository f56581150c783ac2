"""What happens on an unexpected error: a plain message, and a log that holds no patient data."""

import logging
import traceback
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import streamlit as st

from dashboard.wording import escaped
from warehouse.errors import UserError
from warehouse.home import home

# The loggers that report errors in pages, in downloads and in requests.
LOGGERS = ("streamlit.error_util", "streamlit.runtime.backend_operation_handler", "uvicorn.error")


def log_file() -> Path:
    return home() / "errors.log"


def show_error(error: Exception) -> bool:
    """Show an error in plain words. Returning True tells Streamlit not to show a traceback."""
    if isinstance(error, UserError):
        st.error(escaped(str(error)))
    else:
        st.error(
            "**Something went wrong in Ranvier.** Reload the page. If it happens again, tell "
            f"whoever runs Ranvier what you did. The details are in {escaped(str(log_file()))}, "
            "which holds no patient data."
        )
    return True


def install_error_log() -> None:
    for name in LOGGERS:
        logging.getLogger(name).addFilter(_log_without_values)


def _log_without_values(record: logging.LogRecord) -> bool:
    """Log an error's type and traceback, but not its message, which can quote patient data.

    The message is also kept off the console, whose output a service manager may store.
    """
    error = record.exc_info[1] if record.exc_info else None
    if error is None:
        return True
    with suppress(OSError), log_file().open("a", encoding="utf-8") as log:
        log.write(f"{datetime.now():%Y-%m-%d %H:%M:%S}\n{_traceback_without_values(error)}\n")
    record.msg, record.args = "%s. See %s", (type(error).__name__, log_file())
    record.exc_info = None
    return True


def _traceback_without_values(error: BaseException) -> str:
    cause = error.__cause__ or error.__context__
    frames = "".join(traceback.format_tb(error.__traceback__))
    own = f"{frames}{type(error).__module__}.{type(error).__qualname__}\n"
    return f"{_traceback_without_values(cause)}which led to\n{own}" if cause else own
