"""The map that divides the posterior pole grid into zones."""

from pathlib import Path

from warehouse.errors import UserError
from warehouse.settings import SettingsFile, editable
from warehouse.tables.oct import CELLS, SIDE, ZONES

SHIPPED_MAP = Path(__file__).with_name("oct_zones.txt")
NO_ZONE = 0

ZoneMap = dict[int, list[str]]
"""The cells of each zone."""


def zone_map() -> ZoneMap:
    return read_zone_map(editable(SHIPPED_MAP))


def read_zone_map(file: SettingsFile) -> ZoneMap:
    lines = file.content.decode("utf-8-sig", errors="replace").splitlines()
    rows = [marks for line in reversed(lines) if (marks := line.partition("#")[0].split())]
    allowed = {str(zone) for zone in (NO_ZONE, *ZONES)}
    if len(rows) != SIDE or any(len(row) != SIDE or set(row) - allowed for row in rows):
        raise UserError(
            f"The zone map {file} must have {SIDE} lines of {SIDE} numbers from {NO_ZONE} to "
            f"{ZONES[-1]}, with spaces between them. Correct it, or delete it to use Ranvier's own."
        )
    zones = {
        zone: [name for name, (r, c) in CELLS.items() if int(rows[r - 1][c - 1]) == zone]
        for zone in ZONES
    }
    if small := [zone for zone, cells in zones.items() if len(cells) < 2]:
        raise UserError(
            f"In the zone map {file}, zone {small[0]} needs at least two cells to have a standard "
            "deviation. Correct it, or delete it to use Ranvier's own."
        )
    return zones
