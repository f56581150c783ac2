"""The column map that each cohort was last imported with, kept for next month's export."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from etl.mapping.column_map import ColumnMap, Source, read_map, to_toml
from warehouse.store.home import folder, write_durably

MAX_NAME_LENGTH = 200


def map_file(cohort: str) -> Path:
    return folder("maps") / f"{quote(cohort, safe='')[:MAX_NAME_LENGTH]}.toml"


def saved_map(cohort: str) -> ColumnMap:
    return read_map(map_file(cohort)) if map_file(cohort).exists() else ColumnMap()


def save_map(cohort: str, column_map: ColumnMap) -> None:
    """Tables that this import did not touch keep their saved matches."""
    tables = {**saved_map(cohort).tables, **column_map.tables}
    write_durably(map_file(cohort), to_toml(replace(column_map, tables=tables)).encode())


def combined(maps: Iterable[ColumnMap]) -> ColumnMap:
    """One map for several sheets. A column that two of them head differently accepts either."""
    tables: dict[str, dict[str, Source]] = {}
    for each in maps:
        for table, sources in each.tables.items():
            if table not in tables:
                tables[table] = dict(sources)
                continue
            for name in {*sources, *tables[table]}:
                both = [side[name] for side in (tables[table], sources) if name in side]
                tables[table][name] = replace(
                    both[0],
                    headers=tuple(dict.fromkeys(h for source in both for h in source.headers)),
                    codes={
                        code: meaning for source in both for code, meaning in source.codes.items()
                    },
                    optional=len(both) == 1 or both[0].optional,
                )
    return replace(each, tables=tables)
