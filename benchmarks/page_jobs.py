"""Each job that a page can do, from opening the page to its result, under Streamlit's AppTest."""

from pathlib import Path

from benchmarks.loads import COHORT
from dashboard.importing.jobs import jobs
from tests.support import pages
from tests.support.pages import open_page, press, rerun, text_of
from warehouse.home import home


def _require(app, words: str) -> None:
    """A job that was refused would otherwise be timed as a quick one."""
    if words not in text_of(app):
        raise RuntimeError(f"The page does not say '{words}':\n{text_of(app)}")


def _import_tab(tab: str):
    return open_page("import_files", tab=tab, cohort=COHORT)


def preview(export: Path):
    app = open_page("import_files")
    files = [(file.name, file.read_bytes(), "text/csv") for file in sorted(export.glob("*.csv"))]
    app.file_uploader[0].set_value(files)
    app.text_input(key="import_cohort").set_value(COHORT)
    _require(rerun(app), "3. Load")
    return app


def load(export: Path) -> None:
    app = press(preview(export), f"Load into {COHORT}")
    if not app.success:
        raise RuntimeError(text_of(app))


def score() -> None:
    press(_import_tab("Train and score"), f"Update every prediction of {COHORT}")
    [job] = jobs(home())
    if job.process.wait():
        raise RuntimeError(job.output())


def undo() -> None:
    _require(press(_import_tab("Latest load"), "Yes, undo it"), "Undid")


def release(name: str) -> None:
    app = _import_tab("Releases")
    app.text_input[0].set_value(name)
    _require(press(app, "Make the release"), "has been made")


def report() -> None:
    pages.download(open_page("overview", cohort=COHORT), "Download")


def compare(drug: str, comparator: str) -> None:
    _require(open_page("compare_drugs", cohort=COHORT, drug=drug, comparator=comparator), "1. ")


def extract(project: str) -> None:
    app = open_page("extracts", cohort=COHORT)
    app.text_input[0].set_value(project)
    if not press(app, "Make the extract").success:
        raise RuntimeError(text_of(app))


def export_model() -> None:
    app = open_page("leaderboard", cohort=COHORT, study="course")
    app.session_state["export"] = True
    if "Download the model" not in [button.label for button in rerun(app).download_button]:
        raise RuntimeError(text_of(app))


def import_model(file: Path) -> None:
    app = _import_tab("Import a model")
    app.file_uploader[0].upload(file.name, file.read_bytes())
    _require(press(rerun(app), "Import the model"), f"champion of {COHORT}")


def drop() -> None:
    app = _import_tab("Remove a cohort")
    rerun(app.selectbox[-1].set_value(COHORT).run())
    app.text_input[-1].set_value(COHORT)
    _require(press(app, "Remove the cohort"), "has been removed")
