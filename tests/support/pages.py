"""Opening pages with Streamlit's AppTest."""

from streamlit.testing.v1 import AppTest

from dashboard.navigation import page_entries
from tests.support.commands import ROOT


def page_names():
    return [entry.file.stem for entry in page_entries()]


def open_page(name, **query):
    """Run the page whose URL is `name`, with the given URL parameters. It must not crash."""
    [file] = [entry.file for entry in page_entries() if entry.file.stem == name]
    app = AppTest.from_file(str(ROOT / "dashboard" / "app.py"), default_timeout=120).run()
    app.switch_page(file.relative_to(ROOT / "dashboard").as_posix())
    app.query_params.update(query)
    return rerun(app)


def rerun(app):
    app.run()
    assert not app.exception, app.exception[0].stack_trace
    return app


def every_tab(name, **query):
    """Open a page on each of its tabs in turn."""
    app = open_page(name, **query)
    return {tab.label: open_page(name, tab=tab.label, **query) for tab in app.tabs} or {"": app}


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
