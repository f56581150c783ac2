"""Removing a cohort from the Import page, and an undo that says beforehand that it cannot work."""

import pytest

from dashboard.shell.access.people import Person, Role
from tests.support.commands import ranvier, scalar
from tests.support.pages import open_page, press, rerun, text_of
from tests.support.people import as_person

pytestmark = pytest.mark.slow


def test_the_only_load_of_a_trained_cohort_has_no_undo_button(simulated_workups):
    app = open_page("import_files", tab="Latest load")
    assert "cannot be undone, because models or predictions depend on it" in text_of(app)
    assert "Yes, undo it" not in [button.label for button in app.button]


def test_a_manager_removes_a_cohort_by_typing_its_name(simulated_workups, tmp_path):
    with as_person(Person(Role.REVIEWER, "a@b")):
        assert not open_page("import_files", tab="Remove a cohort").selectbox
    ranvier("backup", tmp_path / "before.zip")
    app = open_page("import_files", tab="Remove a cohort", removed="sim")
    assert not app.success
    rerun(app.selectbox[-1].set_value("sim").run())
    app.text_input[-1].set_value("simm")
    assert "nothing was removed" in text_of(press(app, "Remove the cohort"))
    assert scalar("SELECT count(*) FROM cohorts") == 1

    app.text_input[-1].set_value("sim")
    said = text_of(press(app, "Remove the cohort"))
    assert "“sim” has been removed" in said and "before.zip still holds their data" in said
    assert scalar("SELECT (SELECT count(*) FROM cohorts) + (SELECT count(*) FROM runs)") == 0
