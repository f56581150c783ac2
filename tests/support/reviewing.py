"""Giving verdicts on the Review page."""

from unittest.mock import patch

from tests.support.pages import open_page, rerun


def start_reviewing(name="Dr Lind", **query):
    app = open_page("review", **query)
    app.text_input(key="reviewer_name").set_value(name)
    return press(app, "Start reviewing")


def press(app, label):
    next(button for button in app.button if button.label == label).click()
    return rerun(app)


def give_verdict(app, verdict="Model is right", note=""):
    """As someone who has had time to look."""
    next(box for box in app.text_input if box.label == "Note").set_value(note)
    with patch("dashboard.review.form.GLANCE_SECONDS", 0):
        return press(app, verdict)
