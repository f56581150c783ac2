"""What each role is offered. A page that draws no button has no callback to run."""

import pytest

from dashboard.shell.access.people import GUEST, Person, Role
from tests.support.pages import open_page, text_of
from tests.support.people import as_person


@pytest.mark.parametrize(
    ("role", "reviews", "manages"),
    [(Role.VIEWER, False, False), (Role.REVIEWER, True, False), (Role.MANAGER, True, True)],
)
def test_a_role_is_offered_its_own_actions_alone(simulated_workups, role, reviews, manages):
    with as_person(Person(role, "lind@example.org")):
        review, upload = open_page("review"), open_page("import_files")
        jobs = open_page("import_files", tab="Train and score")
    assert "20 to do" in review.get("progress")[0].proto.text
    assert ("Model is right" in [button.label for button in review.button]) == reviews
    assert bool(upload.file_uploader) == manages
    assert ("Train again" in [button.label for button in jobs.button]) == manages
    assert ("It takes a manager" in text_of(upload)) != manages


def test_without_the_key_import_says_where_it_is():
    with as_person(GUEST):
        page = open_page("import_files")
    assert "ranvier serve" in text_of(page) and not page.file_uploader
