"""Retinal layer thickness from optical coherence tomography: posterior pole grids, or summaries."""

from itertools import product

import polars as pl

from warehouse.schema.inputs import Check, Choice, Column, InputTable, Number, RowRule, YesNo
from warehouse.tables.chronology import Event, within_life
from warehouse.tables.common import AGE, PATIENT_ID, SEX, SITE, event_date

SIDE = 8
"""The number of cells along each edge. Row 1 is inferior and column 1 temporal, in both eyes."""
CELLS = {f"cell_{r}_{c}": (r, c) for r, c in product(range(1, SIDE + 1), repeat=2)}

MEASURED_LAYERS = ("RNFL", "GCL", "IPL")
LAYERS = (*MEASURED_LAYERS, "IRL")
LAYER_NAMES = {
    "RNFL": "retinal nerve fibre layer",
    "GCL": "ganglion cell layer",
    "IPL": "inner plexiform layer",
    "IRL": "inner retinal layers (RNFL + GCL + IPL)",
}
ZONES = (1, 2, 3, 4, 5, 6)
STATISTICS = {"mean": "mean", "sd": "SD"}
READY_MADE = "summaries"
"""The `layer` of a row that holds summaries instead of a grid."""


def summary_name(layer: str, zone: int, statistic: str) -> str:
    return f"{layer.lower()}_zone{zone}_{statistic}"


SUMMARIES = {summary_name(*parts): parts for parts in product(LAYERS, ZONES, STATISTICS)}
"""Each summary's layer, zone and statistic."""

MM = {"mm": 1000.0}
THICKNESS = Number("µm", 1, 900, other_units=MM, usual_median=(2, 600), unit_from_median=True)
SPREAD = Number("µm", 0, 300, other_units=MM, usual_median=(0.2, 150), unit_from_median=True)


def _cell_column(name: str, row: int, column: int) -> Column:
    place = f"{row}.{column}"
    meaning = f"The layer's thickness in row {row} from below, column {column} from the temple."
    return Column(name, f"Cell {place}", THICKNESS, meaning, aliases=(place,))


def _summary_column(name: str, layer: str, zone: int, statistic: str) -> Column:
    is_mean = statistic == "mean"
    what = "Mean" if is_mean else "Standard deviation between cells of the"
    return Column(
        name,
        f"{layer} zone {zone} {STATISTICS[statistic]}",
        THICKNESS if is_mean else SPREAD,
        f"{what} thickness of the {LAYER_NAMES[layer]} in zone {zone}.",
        aliases=tuple(
            f"{layer} {zone_word}{zone} {word}"
            for zone_word in ("zone", "z")
            for word in (("mean",) if is_mean else ("sd", "std"))
        ),
    )


SUMMARY_COLUMNS = tuple(_summary_column(name, *parts) for name, parts in SUMMARIES.items())
WHOLE_EYE = (
    Column(
        "prnfl",
        "pRNFL",
        THICKNESS,
        "The device's mean thickness of the nerve fibre layer round the optic disc.",
        aliases=("peripapillary rnfl", "global prnfl", "prnfl thickness"),
    ),
    Column(
        "gcipl",
        "GCIPL",
        THICKNESS,
        "The device's mean thickness of the macula's ganglion cell and inner plexiform layers.",
        aliases=("mgcipl", "gcip", "gcipl thickness"),
    ),
)
LAYER = Choice(
    {
        "RNFL": ("NFL", "mRNFL", "retinal nerve fiber layer", LAYER_NAMES["RNFL"]),
        "GCL": (LAYER_NAMES["GCL"],),
        "IPL": (LAYER_NAMES["IPL"],),
        # A device's own IRL may span other layers than these three, so ours is always their sum.
        "other": ("IRL", "INL", "OPL", "ONL", "RPE", "ORL", "retina", "full", "total"),
        READY_MADE: (),
    }
)
FAMILIES = dict.fromkeys(
    CELLS,
    (
        f"cell_1_1 … cell_{SIDE}_{SIDE}",
        f"The grid's {len(CELLS)} cells, by row from below and then column from the temple. "
        "A header such as `1.1` is enough.",
    ),
) | dict.fromkeys(
    SUMMARIES,
    (
        "rnfl_zone1_mean … irl_zone6_sd",
        f"The `mean`, and the `sd` between cells, of each layer ({', '.join(LAYERS)}) in zones 1 "
        f"to {len(ZONES)}. IRL is the other three together. An SD lies from 0 to {SPREAD.high:g}.",
    ),
)
"""The name and meaning under which the dictionary lists a family of similar columns as one
entry."""

_layer = pl.col("layer")
_filled_cells = pl.sum_horizontal(pl.col(name).is_not_null() for name in CELLS)

TABLE = InputTable(
    name="oct",
    one_row_is="one layer's grid of one eye at one scan, or that eye's ready-made summaries.",
    key=("patient_id", "date", "eye", "layer"),
    columns=(
        PATIENT_ID,
        event_date("The day of the scan.", "exam date", "scan date", "examination date"),
        Column(
            "eye",
            "Eye",
            Choice({"right": ("R", "OD", "RE"), "left": ("L", "OS", "LE")}),
            "The eye that was scanned.",
            required=True,
            aliases=("laterality",),
        ),
        Column(
            "layer",
            "Layer",
            LAYER,
            "The layer that the grid measures. A file of ready-made summaries needs no layer.",
            required=True,
            if_absent=READY_MADE,
        ),
        SITE,
        AGE,
        SEX,
        Column(
            "group",
            "Group",
            Choice(
                {
                    "MS": ("PwMS", "multiple sclerosis", "RRMS", "SPMS", "PPMS"),
                    "control": ("healthy", "healthy control", "HC"),
                }
            ),
            "Whether the person has MS or is a control. If blank, their course in `patients` "
            "decides.",
            aliases=("diagnosis",),
        ),
        Column("optic_neuritis", "Optic neuritis", YesNo(), "This eye has had optic neuritis."),
        *WHOLE_EYE,
        *(_cell_column(name, *place) for name, place in CELLS.items()),
        *SUMMARY_COLUMNS,
    ),
    needs_one_of=(*CELLS, *SUMMARIES, *(column.name for column in WHOLE_EYE)),
    rules=(
        RowRule("A layer other than RNFL, GCL or IPL", _layer == "other", is_routine=True),
        RowRule("A grid with no layer column", (_layer == READY_MADE) & (_filled_cells > 0)),
        RowRule(
            "More than half of the grid's cells are empty",
            _layer.is_in(MEASURED_LAYERS) & (_filled_cells < len(CELLS) / 2),
        ),
    ),
    checks=(
        *within_life(Event("OCT scan")),
        Check(
            "The group contradicts the patient's course",
            fails="""(this."group" = 'control') <> (patient.course = 'control')""",
            applies="""this."group" IS NOT NULL
                       AND patient.course IN ('RRMS', 'SPMS', 'PPMS', 'MS', 'control')""",
            says="The scan of {this.date:date} is in the group {this.group}, "
            "but the course is {patient.course}.",
        ),
    ),
    comes_with_names=True,
)
