"""Ages in place of dates, and further patient columns, chosen on the Import page."""

import pytest

from tests.dashboard.test_import import choose, upload
from tests.support.commands import sql
from tests.support.pages import text_of
from tests.support.reviewing import press

pytestmark = pytest.mark.slow

EXPORT = b"""id,Years,EDSS,Region,Weight (kg),Contact
a,34.5,2,North,61.5,Anna Berg
a,35.25,3,North,61.5,Anna Berg
b,50,1,South,80,Bo Ek"""


def test_both_are_chosen_in_plain_words_and_remembered():
    app = upload("export.csv", EXPORT)
    choose(app, "Load id as", ["Patient id"])
    choose(app, "Load EDSS as", ["visits: EDSS"])
    choose(app, "Load Years as", ["visits: Date"])
    assert "Say whether they are ages or study days" in text_of(app)
    choose(app, "In place of a date, it holds", "age")
    assert not app.date_input
    assert [box.value for box in app.selectbox if "In place of a date" in box.label] == ["age"]
    choose(app, "Load Contact as", ["Keep as a filter: Contact"])
    assert "looks like names" in text_of(app)
    choose(app, "Load Contact as", [])
    choose(app, "Load Region as", ["Keep as a filter: Region"])
    choose(app, "Load Weight (kg) as", ["Keep as a filter: Weight kg"])
    assert [radio.value for radio in app.radio if radio.label == "It holds"] == [
        "category",
        "number",
    ]
    press(app, "Load into clinic")
    rows = sql("SELECT kept, time_of_date FROM patients JOIN visits USING (patient_id) ORDER BY 2")
    assert rows.row(-1) == ('{"Region": "South", "Weight kg": 80.0}', 50)

    next_month = upload("export.csv", EXPORT.replace(b"South", b"West"))
    assert not next_month.error
    assert any("kept.Region" in table.value.to_csv() for table in next_month.dataframe)
