"""The column maps that formats 1 and 2 kept in the home's `maps` folder."""

import json
from pathlib import Path
from urllib.parse import quote

from warehouse.errors import UserError
from warehouse.home import folder

MAX_NAME_LENGTH = 200


def map_file(cohort: str) -> Path:
    """The one map for all of a cohort's files, which may not exist."""
    return folder("maps") / f"{quote(cohort, safe='')[:MAX_NAME_LENGTH]}.toml"


def saved_layouts(cohort: str) -> list[tuple[str, list[str], str]]:
    """Format 2's layouts, the latest first, as the rows of `store.layouts` have them now."""
    path = map_file(cohort).with_suffix(".json")
    try:
        return [
            (each["name"], each["headers"], each["toml"]) for each in json.loads(path.read_bytes())
        ]
    except FileNotFoundError:
        return []
    except (ValueError, TypeError, KeyError) as error:
        raise UserError(f"{path} is damaged. Remove it, and match the columns again.") from error
