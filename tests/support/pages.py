"""Opening pages with Streamlit's AppTest."""

from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch
from urllib.parse import parse_qsl, urlsplit

from streamlit import config
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.testing.v1 import AppTest, local_script_runner

from dashboard.navigation import page_entries
from tests.support.commands import ROOT
from tests.support.people import admit_key_holder

config.set_option("client.showErrorDetails", "full")
admit_key_holder()
# Ranvier uses no packaged component, and looking for them takes longer than most pages do.
patch.object(BidiComponentManager, "discover_and_register_components").start()
_downloads = {}


def _wait_for_script(runner, timeout):
    """AppTest would poll a thousand times a second, and take the GIL from the page each time."""
    runner._script_thread.join(timeout)
    if not runner.script_stopped():
        runner.request_stop()
        raise TimeoutError(f"The page was still running after {timeout} s.")


patch.object(local_script_runner, "require_widgets_deltas", _wait_for_script).start()


def page_names():
    return [entry.file.stem for entry in page_entries()]


def open_page(name, **query):
    """Run the page whose URL is `name`, with the given URL parameters. It must not crash."""
    [file] = [entry.file for entry in page_entries() if entry.file.stem == name]
    app = AppTest.from_file(str(ROOT / "dashboard" / "app.py"), default_timeout=120)
    app.switch_page(file.relative_to(ROOT / "dashboard").as_posix())
    app.query_params.update(query)
    return rerun(app)


def follow(link):
    url = urlsplit(link)
    return open_page(url.path, **dict(parse_qsl(url.query)))


def rerun(app):
    register = MediaFileManager.add_deferred

    def remember(manager, work, *args, **kwargs):
        file_id = register(manager, work, *args, **kwargs)
        _downloads[file_id] = work
        return file_id

    _downloads.clear()
    with patch.object(MediaFileManager, "add_deferred", remember):
        app.run()
    assert not app.exception, (app.exception[0].message, app.exception[0].stack_trace)
    return app


def press(app, label):
    next(button for button in app.button if button.label == label).click()
    return rerun(app)


def download(app, label):
    return deferred(next(button for button in app.download_button if button.label == label))


def deferred(button):
    """What a download button of the page last run gives, made on another thread as in a server."""
    with ThreadPoolExecutor(1) as pool:
        content = pool.submit(_downloads[button.proto.deferred_file_id]).result()
    return content.encode() if isinstance(content, str) else content


def every_tab(name, **query):
    """Open a page on each of its tabs in turn."""
    app = open_page(name, **query)
    first, *others = [tab.label for tab in app.tabs] or [""]
    pages = {first: app} | {label: open_page(name, tab=label, **query) for label in others}
    if name == "leaderboard" and others:  # Its last tab has tabs of its own.
        details = [tab.label for tab in pages[others[-1]].tabs][len(pages) + 1 :]
        pages |= {each: open_page(name, tab=others[-1], detail=each, **query) for each in details}
    return pages


def text_of(app):
    """Everything written on the page, as a reader sees it."""
    kinds = (
        "title",
        "subheader",
        "markdown",
        "caption",
        "info",
        "warning",
        "error",
        "success",
        "code",
        "text",
    )
    written = [element.value for kind in kinds for element in app.main.get(kind)]
    written += [f"{metric.label}: {metric.value}" for metric in app.metric]
    return "\n".join(written).replace("\\", "").replace("\u2060", "").replace("**", "")
