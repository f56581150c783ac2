"""Hides small counts in a document's tables, so that none can be worked out from what is left.

A cell is named by its conditions, such as `course="SPMS", sex="male"`, and a margin by fewer of
them. So tables that share a margin share its cell, and are protected together. Where
different cells count some of the same patients, an `Overlap` ties them.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import polars as pl
from scipy import sparse

from warehouse.read.describing.other_tables import Cell, Sites, cheapest_change

SMALLEST_COUNT = 5
SMALL, HIDDEN = f"<{SMALLEST_COUNT}", "hidden"

Sum = tuple[Cell, frozenset[Cell]]
"""A margin and its parts."""


@dataclass(frozen=True)
class Table:
    rows: pl.DataFrame
    """`count`, and a column for each way of dividing it. Give the rows that are not printed too,
    such as "no" and "unknown": a reader can subtract. Margins are added here."""
    within: Mapping[str, Hashable] = field(default_factory=dict)
    """Conditions that all the rows share and that are never summed over, such as a year."""
    unprinted: Cell = frozenset()
    """Rows with any of these conditions, such as `("met", False)`, are the first to be hidden."""
    guessable: Cell = frozenset()
    """And rows with these are the last, since a reader may know them from elsewhere."""


@dataclass(frozen=True)
class Overlap:
    """The patients behind the tables. A reader knows that only the active have a current drug, that
    controls have no EDSS, and so on. No such rule is listed here: they all hold among patients who
    combine their values as real ones do."""

    patients: pl.DataFrame
    """One row each, with a column for each condition of the cells that count them."""
    shared: tuple[str, ...]
    """The columns that anything may depend on, such as site and course."""
    related: Sequence[Sequence[str]]
    """Sets of further columns that may depend on each other. They hold no column twice."""


@dataclass(frozen=True)
class Suppressed:
    """What may be printed."""

    counts: Mapping[Cell, int]
    marks: Mapping[Cell, str]
    shapes: frozenset[frozenset[str]]
    unprinted: Cell = frozenset()

    def count(self, /, **conditions: Hashable) -> int | None:
        """None if it is hidden. Print a share or draw a bar only from counts that are not."""
        cell = self._cell(conditions)
        return None if cell in self.marks else self.counts.get(cell, 0)

    def text(self, /, **conditions: Hashable) -> str:
        cell = self._cell(conditions)
        return self.marks.get(cell) or f"{self.counts.get(cell, 0):,}"

    @property
    def note(self) -> str:
        """What the marks mean. Empty if nothing is hidden."""
        meanings = {
            SMALL: f"“{SMALL}” stands for a count from 1 to {SMALLEST_COUNT - 1}.",
            HIDDEN: f"A figure marked “{HIDDEN}” would give away a count under {SMALLEST_COUNT}.",
        }
        used = {mark for cell, mark in self.marks.items() if not cell & self.unprinted}
        return " ".join(text for mark, text in meanings.items() if mark in used)

    def _cell(self, conditions: Mapping[str, Hashable]) -> Cell:
        if frozenset(conditions) not in self.shapes:
            raise KeyError(f"No table counts by {sorted(conditions)}.")
        return frozenset(conditions.items())


def is_small(count: int) -> bool:
    return 0 < count < SMALLEST_COUNT


def suppress(*tables: Table, overlap: Overlap | None = None) -> Suppressed:
    """Give all the tables of a document at once. Zeros are never hidden."""
    counts: dict[Cell, int] = {}
    sums: list[Sum] = []
    shapes: set[frozenset[str]] = set()
    for table in tables:
        table_counts, table_sums = _with_margins(table)
        for cell, count in table_counts.items():
            if counts.setdefault(cell, count) != count:
                raise ValueError(
                    f"Two tables disagree on {dict(cell)}. Set them apart by `within`."
                )
        sums += table_sums
        shapes |= {frozenset((*table.within, *names)) for names in _subsets(table)}

    if not any(map(is_small, counts.values())):
        return Suppressed(counts, {}, frozenset(shapes))
    every_count = dict(counts)
    for margin, kinds in _ties(overlap, list(counts)) if overlap else ():
        every_count |= kinds
        if every_count.setdefault(margin, sum(kinds.values())) != sum(kinds.values()):
            raise ValueError(f"A table and its patients disagree on {dict(margin)}.")
        if margin not in kinds:
            sums.append((margin, frozenset(kinds)))
    cells, unprinted = list(every_count), frozenset().union(*(table.unprinted for table in tables))
    guessable = frozenset().union(*(table.guessable for table in tables))
    # What it costs to hide each. A margin costs more the higher it is.
    worth = np.array([0 if cell & unprinted else 4.0 ** -len(cell) for cell in cells]) * np.array(
        [100 if cell & guessable else 1 for cell in cells]
    )
    tabled = np.array([cell in counts for cell in cells])
    values, equations = np.array(list(every_count.values())), _equations(cells, sums)
    marks: dict[Cell, str] = {}
    parts, part_of = sparse.csgraph.connected_components(abs(equations).T @ abs(equations))
    for part in range(parts):
        members = np.flatnonzero(part_of == part)
        own, sums_of_own = [cells[n] for n in members], equations[:, members].tocsc()
        marks |= _marks(own, values[members], worth[members], tabled[members], sums_of_own)
    return Suppressed(counts, marks, frozenset(shapes), unprinted)


def _subsets(table: Table) -> list[tuple[str, ...]]:
    names = [name for name in table.rows.columns if name != "count"]
    return [subset for size in range(len(names) + 1) for subset in combinations(names, size)]


def _with_margins(table: Table) -> tuple[Counter[Cell], list[Sum]]:
    shared, subsets = frozenset(table.within.items()), _subsets(table)
    counts: Counter[Cell] = Counter()
    parts: defaultdict[tuple[Cell, str], set[Cell]] = defaultdict(set)
    rows = table.rows.filter(pl.col("count") > 0).sort(pl.all())
    for row in rows.to_dicts():
        for names in subsets:
            cell = shared | {(name, row[name]) for name in names}
            counts[cell] += row["count"]
            for name in names:
                parts[cell - {(name, row[name])}, name].add(cell)
    return counts, [(margin, frozenset(cells)) for (margin, _), cells in parts.items()]


def _ties(overlap: Overlap, cells: list[Cell]) -> Iterator[tuple[Cell, dict[Cell, int]]]:
    """Cells, each with the kinds of patient that it counts and how many there are of each."""

    def kinds_by(names: Sequence[str]) -> dict[Cell, int]:
        rows = overlap.patients.group_by(names).len().sort(names).rows()
        return {frozenset(zip(names, values, strict=True)): count for *values, count in rows}

    sides = kinds_by(overlap.shared)
    by_names: defaultdict[frozenset[str], list[Cell]] = defaultdict(list)
    for cell in (*sides, *cells):
        by_names[frozenset(name for name, _ in cell)].append(cell)
    for related in ((), *overlap.related):
        names = (*overlap.shared, *related)
        kinds = kinds_by(names)
        for asked, alike in by_names.items():
            is_side = asked == set(overlap.shared)
            if asked.issubset(names) and (is_side or not related or asked & set(related)):
                counted: defaultdict[Cell, dict[Cell, int]] = defaultdict(dict)
                for kind, count in kinds.items():
                    counted[frozenset(each for each in kind if each[0] in asked)][kind] = count
                yield from ((cell, counted[cell]) for cell in alike)


def _equations(cells: list[Cell], sums: list[Sum]) -> sparse.csr_array:
    """A row for each sum, which gives zero when multiplied by the counts."""
    position = {cell: n for n, cell in enumerate(cells)}
    entries = [
        (row, position[cell], -1 if cell == margin else 1)
        for row, (margin, parts) in enumerate(sums)
        for cell in (margin, *parts)
    ]
    rows, columns, signs = np.array(entries, int).reshape(-1, 3).T
    return sparse.csr_array((signs.astype(float), (rows, columns)), shape=(len(sums), len(cells)))


def _marks(
    cells: list[Cell],
    counts: np.ndarray,
    worth: np.ndarray,
    tabled: np.ndarray,
    equations: sparse.csc_array,
) -> dict[Cell, str]:
    """For each small count, find other tables that add up as well and in which it is one more or
    one less, and hide whatever differs. A reader cannot then tell which tables are the true ones.

    There always are such tables: those with one of its patients counted twice. The cheapest are
    taken. Counts that are not `tabled` are kinds of patient, of which a reader knows nothing.
    """
    small = tabled & (counts < SMALLEST_COUNT)
    marks = {cells[position]: SMALL for position in np.flatnonzero(small)}
    printed = tabled & (worth > 0)
    costs = worth / worth[printed].min(initial=1) * (1 + counts / (10 * counts.max()))
    costs[~printed] = 0
    last_resort = 16 * costs.max()
    costs[small] = 0
    # A reader knows that a marked count is not zero, and will guess that a hidden one is not small.
    can_fall = (counts > 1) & ~(printed & (counts == SMALLEST_COUNT))
    most = np.array([np.where(tabled, 1, np.inf), np.where(tabled, can_fall, counts)])
    outgrows_mark = printed & (counts == SMALLEST_COUNT - 1)
    sites, unprotected = Sites.of(cells), small.copy()
    while unprotected.any():
        target = int(unprotected.argmax())
        near = sites.near(target, costs - unprotected)
        prices = np.array([costs + outgrows_mark * last_resort, costs])
        change = np.zeros(len(cells))
        change[near] = cheapest_change(
            int(near[:target].sum()),
            prices[:, near],
            most[:, near],
            tabled[near],
            equations[:, near],
        )
        moved = change != 0
        hidden = (moved & tabled & ~small) | (outgrows_mark & (change > 0))
        marks |= {cells[position]: HIDDEN for position in np.flatnonzero(hidden)}
        costs[moved] = 0
        unprotected &= ~moved
    return marks
