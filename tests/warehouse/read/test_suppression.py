"""Suppression, tested by a reader who tries every value in the hidden cells."""

from itertools import product

import numpy as np
import polars as pl
import pytest

from tests.support.solving import Reader
from warehouse.read.describing.suppression import Table, suppress


def grid(counts, across="treatment"):
    rows = [(r, c, int(count)) for (r, c), count in np.ndenumerate(np.array(counts))]
    return Table(pl.DataFrame(rows, ["course", across, "count"], orient="row"))


def printed(shown, shape):
    """The table as a reader has it, with its margins in the last row and column."""
    courses = [*({"course": r} for r in range(shape[0])), {}]
    treatments = [*({"treatment": c} for c in range(shape[1])), {}]
    return [[shown.text(**row, **column) for column in treatments] for row in courses]


def solutions(page, truth):
    """Every table within two of the true one that would be printed with these figures and marks."""

    def fits(text, count):
        return {"<5": 0 < count < 5, "hidden": count > 0}.get(text, text == str(count))

    options = [
        [n for n in range(count - 2, count + 3) if fits(page[r][c], n)]
        for (r, c), count in np.ndenumerate(truth)
    ]
    for cells in product(*options):
        table = np.reshape(cells, truth.shape)
        table = np.column_stack([table, table.sum(axis=1)])
        table = np.vstack([table, table.sum(axis=0)])
        if all(fits(page[r][c], count) for (r, c), count in np.ndenumerate(table)):
            yield table


@pytest.mark.parametrize("seed", range(25))
def test_no_hidden_count_can_be_solved_for(seed):
    truth = np.random.default_rng(seed).choice([0, 1, 1, 2, 4, 5, 6, 30], (2, 3))
    page = printed(suppress(grid(truth)), truth.shape)
    possible = np.array(list(solutions(page, truth)))
    for (r, c), text in np.ndenumerate(np.array(page)):
        if text in ("<5", "hidden"):
            assert len(set(possible[:, r, c])) > 1
        else:
            assert not 0 < int(text) < 5


def test_one_small_count_hides_its_smallest_neighbour_and_no_margin():
    rows = pl.DataFrame({"treatment": list("abcd"), "count": [72, 9, 11, 1]})
    shown = suppress(Table(rows))
    assert [shown.text(treatment=name) for name in "abcde"] == ["72", "hidden", "11", "<5", "0"]
    assert (shown.count(), shown.count(treatment="b")) == (93, None)
    assert "<5" in shown.note and "hidden" in shown.note


def test_the_note_explains_a_hidden_count_whose_small_partner_is_not_printed():
    rows = pl.DataFrame({"sex": ["female", "male"], "count": [39, 1]})
    shown = suppress(Table(rows, unprinted=frozenset({("sex", "male")})))
    assert shown.note == "A figure marked “hidden” would give away a count under 5."


@pytest.mark.parametrize("seed", range(3))
def test_many_sites_hide_each_others_counts_and_leave_the_totals(seed):
    sites, answers = list(range(14)), (True, False)
    rows = pl.DataFrame(list(product(sites, answers)), ["site", "met"], orient="row")
    counts = np.random.default_rng(seed).choice([0, 1, 3, 4, 5, 9, 30, 200], rows.height)
    shown = suppress(Table(rows.with_columns(count=counts)))
    reader = Reader({"site": sites, "met": answers})
    for cell in (*rows.to_dicts(), *({"site": site} for site in sites)):
        reader.reads(shown.text(**cell), **cell)
    for answer in answers:
        assert shown.count(met=answer)
        reader.reads(shown.text(met=answer), met=answer)
    assert reader.hidden and reader.solves() == []


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([2, 3, 40], ["<5", "<5", "40", "45"]),
        ([1, 1, 40], ["<5", "<5", "hidden", "42"]),
        ([4, 4, 40], ["<5", "<5", "hidden", "48"]),
        ([1, 5, 40], ["<5", "5", "hidden", "46"]),
        ([1, 1, 1, 1], ["<5", "<5", "<5", "<5", "hidden"]),
        ([5, 0, 40], ["5", "0", "40", "45"]),
    ],
)
def test_the_marks_themselves_give_nothing_away(counts, expected):
    shown = suppress(Table(pl.DataFrame({"count": counts}).with_row_index("kind")))
    assert [*(shown.text(kind=n) for n in range(len(counts))), shown.text()] == expected


def test_a_margin_hidden_in_one_table_cannot_be_added_up_from_another():
    shown = suppress(grid([[3, 0], [20, 20], [50, 50]]), grid([[3, 0], [25, 15], [60, 40]], "sex"))
    assert shown.text(course=1) == "hidden"
    assert None in (shown.count(course=1, sex=0), shown.count(course=1, sex=1))
    assert (shown.count(course=2, sex=0), shown.count()) == (60, 143)


def test_tables_of_different_patients_must_be_set_apart():
    first, second = grid([[10, 10]]), grid([[10, 2]])
    with pytest.raises(ValueError, match="disagree"):
        suppress(first, second)
    shown = suppress(Table(first.rows, {"year": 1}), Table(second.rows, {"year": 2}))
    assert [shown.text(year=year, treatment=0) for year in (1, 2)] == ["10", "hidden"]
    with pytest.raises(KeyError):
        shown.text(treatment=0)


def test_what_is_not_printed_is_hidden_first_and_what_can_be_guessed_last():
    rows = pl.DataFrame({"kind": list("abcd"), "count": [2, 6, 20, 90]})

    def hidden(**preference):
        shown = suppress(Table(rows, **preference))
        return [kind for kind in "abcd" if shown.count(kind=kind) is None]

    assert hidden(unprinted=frozenset({("kind", "d")})) == ["a", "d"]
    assert hidden(guessable=frozenset({("kind", "b")})) == ["a", "c"]
