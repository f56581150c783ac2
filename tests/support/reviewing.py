"""Giving verdicts on the Review page."""

from unittest.mock import patch

from tests.support.pages import open_page, rerun
from warehouse.read.quality.record_fields import field_values, record_fields
from warehouse.store.decisions.reviews import DATA_ERROR, Verdict, WrongField, add_reviews


def start_reviewing(name="Dr Lind", **query):
    app = open_page("review", **query)
    app.text_input(key="reviewer_name").set_value(name)
    return press(app, "Start reviewing")


def press(app, label):
    next(button for button in app.button if button.label == label).click()
    return rerun(app)


def report_error(scope, seen, field, note, *others):
    """Store a data error on one record, and on any others, without opening the page."""
    records = [seen, *others]
    ids = [record.record_id for record in records]
    values = field_values(scope, [record_fields(scope.records)[field]], ids)
    add_reviews(
        Verdict("Dr Lind", False, DATA_ERROR, note, WrongField(field, values[field])), records
    )


def field_pickers(app):
    return [box for box in app.selectbox if box.label == "Which field is wrong?"]


def give_verdict(app, verdict="Model is right", note="", field="cis.age"):
    """Give a verdict as someone who has had time to look. A data error names `field`."""
    if verdict == "Data error":
        verdict = "Raise query"
        if not field_pickers(app):
            press(app, "Data error")
        field_pickers(app)[0].set_value(field)
    next(box for box in app.text_input if box.label == "Note").set_value(note)
    with patch("dashboard.review.session.DOUBLE_CLICK_SECONDS", 0):
        return press(app, verdict)
