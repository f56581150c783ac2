"""Charts as SVG markup, for pages that must draw quickly and for reports that run no script."""

from pathlib import Path

STYLE = Path(__file__).parents[2] / "assets" / "figures.css"
