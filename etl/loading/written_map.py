"""Writes the whole map that a load would use, for a person to check, change and give back."""

from collections.abc import Sequence
from pathlib import Path

from etl.checking.delivery import deliver
from etl.mapping.map_files import to_toml
from etl.mapping.remembered import Memory
from etl.mapping.suggest import Suggestion
from etl.mapping.whole_map import one_map_for
from warehouse.errors import InputError, UserError
from warehouse.home import write_output


def write_whole_map(path: Path, suggestions: Sequence[Suggestion], memory: Memory) -> list[str]:
    """Write the map, and return the messages for the user. A map with open questions is written
    too, since it is the place to answer them."""
    if path.exists() and path.suffix != ".toml":
        raise UserError(f"{path} exists and is not a .toml file, so it was not overwritten.")
    said = [f"Wrote {path}, and loaded nothing. Give it to a load with --map."]
    try:
        maps = deliver(suggestions, memory).whole_maps()
    except InputError as error:
        maps = {each.sheet: each.column_map for each in suggestions if each.column_map.blocks}
        if not maps:
            raise
        said.append(f"As it is, the load would stop. {error}")
    skipped = tuple(each.sheet for each in suggestions if each.is_skipped)
    write_output(path, to_toml(one_map_for(maps, skipped)))
    return said
