"""Reads and stores what a cohort's earlier loads contribute to reading its next files."""

from etl.checking.delivery import Delivery
from etl.mapping.column_map import Precision
from etl.mapping.map_files import parse_map, read_map, to_toml
from etl.mapping.remembered import Memory, SavedLayout
from warehouse.axes import AGE
from warehouse.database import Database, quoted
from warehouse.store.cohorts import all_cohorts
from warehouse.store.decisions.withdrawals import Withdrawn, in_warehouse
from warehouse.store.generations import current_generation, read
from warehouse.store.migrations import older_maps
from warehouse.tables import input_tables


def memory_of(cohort: str) -> Memory:
    if current_generation() is None:  # Reading would create every table, only to find them empty.
        return Memory()
    with read() as db:
        if (stored := all_cohorts(db).get(cohort)) is None:
            return Memory()
        layouts = db.frame(
            """SELECT name, headers, arg_max(column_map, load_id) FROM store.layouts
               WHERE cohort = $cohort GROUP BY ALL ORDER BY max(load_id) DESC""",
            cohort=cohort,
        ).rows()
        ids = db.frame("SELECT patient_id FROM patients WHERE cohort = $cohort", cohort=cohort)
        precisions = _age_precisions(db, cohort) if stored.time_axis == AGE.name else {}
        withdrawn = Withdrawn(in_warehouse(db), cohort)
    older = older_maps.map_file(cohort)
    return Memory(
        [
            SavedLayout(name, headers, parse_map(toml))
            for name, headers, toml in (*layouts, *older_maps.saved_layouts(cohort))
        ],
        read_map(older) if older.exists() else None,
        ids["patient_id"].to_list(),
        precisions,
        withdrawn.covers,
    )


def remember_layouts(db: Database, cohort: str, delivery: Delivery, load_id: int) -> None:
    """Store the maps that a person gave or confirmed. The others can be suggested again."""
    for each in delivery.suggestions:
        if each.column_map.blocks and each.is_stated:
            layout = SavedLayout.of(each.sheet, each.column_map)
            row = {**vars(layout), "column_map": to_toml(layout.column_map)}
            db.insert_row("store.layouts", cohort=cohort, load_id=load_id, **row)


def _age_precisions(db: Database, cohort: str) -> dict[tuple[str, str], Precision]:
    found = {
        (table.name, name): db.value(
            f"SELECT max({quoted(f'{name}_precision')}) FROM {table.name} WHERE cohort = $cohort",
            cohort=cohort,
        )
        for table in input_tables().values()
        for name in table.date_names
    }
    return {column: precision for column, precision in found.items() if precision}
