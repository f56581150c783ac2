"""Charts as plain markup, for pages that must draw at once and for reports that run nothing."""

from pathlib import Path

STYLE = Path(__file__).parents[2] / "assets" / "figures.css"
