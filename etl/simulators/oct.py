"""Posterior pole grids of people with and without MS, drawn around the paper's Tables 1 and 2.

A cell is a healthy profile, plus smooth variation that a person's eyes mostly share, plus noise.
MS thins each zone by as much as gives its mean the AUC that the paper reports.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from scipy.stats import norm

from etl.simulators import Simulator, simulated_ids
from warehouse.settings import shipped
from warehouse.studies.oct.zones import SHIPPED_MAP, read_zone_map
from warehouse.tables.oct import CELLS, MEASURED_LAYERS, SIDE

ZONE_MEAN_AUC = {
    "RNFL": (0.73, 0.69, 0.68, 0.68, 0.63, 0.58),
    "GCL": (0.74, 0.72, 0.63, 0.62, 0.65, 0.63),
    "IPL": (0.72, 0.69, 0.58, 0.58, 0.59, 0.59),
}

# The constants below are our assumptions.
LAYER_CORRELATION = np.array([[1, 0.4, 0.35], [0.4, 1, 0.85], [0.35, 0.85, 1]])
VARIATION = (0.13, 0.09, 0.08)
"""A cell's standard deviation between people as a share of its thickness, by layer."""
WHOLE_EYE_SHARE = 0.6
"""The share of that variance that is common to all cells. The rest fades with distance."""
SMOOTHNESS_CELLS = 2.0
FELLOW_EYE_CORRELATION = 0.93
NOISE_UM = 1.2
NEURITIS_SHARE = 0.25
"""The share of people with MS who have had optic neuritis in one eye."""
NEURITIS_THINNING = 0.15
EMPTY_CORNER_SHARE = 0.03
EYES = ("right", "left")


@dataclass(frozen=True)
class Stratum:
    """A group of the paper's cohort. The paper counts eyes, so we chose numbers of people that give
    its numbers of eyes."""

    site: str
    has_ms: bool
    people: int
    with_neuritis: int
    with_one_eye: int
    male_share: float
    age_years: tuple[float, float]


STRATA = (
    Stratum("Northgate", True, 54, 10, 0, 21 / 98, (42.54, 10.12)),
    Stratum("Riverside", True, 10, 6, 0, 2 / 14, (35.14, 9.43)),
    Stratum("Northgate", False, 68, 0, 1, 34 / 135, (48.20, 12.22)),
    Stratum("Riverside", False, 29, 0, 0, 8 / 58, (44.77, 11.89)),
)
PEOPLE = sum(stratum.people for stratum in STRATA)


def draw_scans(people: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Rows of an oct file: both eyes, for each row of `people`.

    `people` has patient_id, date, age, sex, site and has_ms. Someone who appears on several dates
    keeps the same retinas.
    """
    ids = people["patient_id"].unique(maintain_order=True)
    prone = ids.filter(rng.random(len(ids)) < NEURITIS_SHARE)
    has_neuritis = pl.col("has_ms") & pl.col("patient_id").is_in(prone.implode())
    return _scans(people.with_columns(has_neuritis=has_neuritis), rng)


def draw(patients: int, rng: np.random.Generator) -> dict[str, pl.DataFrame]:
    paper = pl.concat(map(_members, STRATA))
    people = paper[rng.permutation(np.arange(patients) * PEOPLE // patients)]
    people = people.with_columns(
        patient_id=pl.Series(simulated_ids(patients)),
        date=np.datetime64("2021-01-01") + rng.integers(0, 3 * 365, patients),
        age=np.clip(rng.normal(people["age_mean"], people["age_sd"]), 18, 80).round(),
        sex=np.where(rng.random(patients) < people["male_share"].to_numpy(), "male", "female"),
    )
    unscanned = people.filter("has_one_eye").select("patient_id", eye=pl.lit("left"))
    scans = _scans(people, rng)
    return {"oct": scans.join(unscanned, on=unscanned.columns, how="anti", maintain_order="left")}


def _members(stratum: Stratum) -> pl.DataFrame:
    position = np.arange(stratum.people)
    return pl.DataFrame(
        {
            "site": stratum.site,
            "has_ms": stratum.has_ms,
            "has_neuritis": position < stratum.with_neuritis,
            "has_one_eye": position < stratum.with_one_eye,
            "male_share": stratum.male_share,
            "age_mean": stratum.age_years[0],
            "age_sd": stratum.age_years[1],
        }
    )


def _scans(people: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Draw a row for each scan, eye and layer. The arrays' axes are scan, eye, layer and cell."""
    ids, person = np.unique(people["patient_id"].to_numpy(), return_inverse=True)
    has_ms, has_neuritis = (people[name].to_numpy() for name in ("has_ms", "has_neuritis"))
    is_affected_side = rng.integers(len(EYES), size=(len(ids), 1)) == np.arange(len(EYES))
    neuritis = is_affected_side[person] & has_neuritis[:, None]

    cells = _healthy_eyes(len(ids), rng)[person] - has_ms[:, None, None, None] * _ms_thinning()
    cells *= 1 - NEURITIS_THINNING * neuritis[:, :, None, None]
    cells = np.maximum(cells + rng.normal(0, NOISE_UM, cells.shape), 2).round(1)
    is_corner = np.isin(list(CELLS.values()), (1, SIDE)).all(axis=1)
    is_empty = rng.random((len(person), len(EYES), 1, len(CELLS))) < EMPTY_CORNER_SHARE * is_corner
    cells = np.where(is_empty, np.nan, cells).reshape(-1, len(CELLS))

    rows = people
    for name, values in (("eye", EYES), ("layer", MEASURED_LAYERS)):
        rows = rows.join(pl.DataFrame({name: values}), how="cross", maintain_order="left_right")
    rows = rows.select(
        *("patient_id", "date", "eye", "layer", "site", "age", "sex"),
        group=pl.when("has_ms").then(pl.lit("MS")).otherwise(pl.lit("control")),
        optic_neuritis=pl.Series(neuritis.repeat(len(MEASURED_LAYERS))),
    )
    headers = [f"{row}.{column}" for row, column in CELLS.values()]
    return rows.hstack(pl.DataFrame(cells, schema=headers, orient="row").fill_nan(None))


def _healthy_eyes(people: int, rng: np.random.Generator) -> np.ndarray:
    profile, root = _healthy_profile(), np.linalg.cholesky(_covariance())
    shared = np.sqrt(FELLOW_EYE_CORRELATION) * rng.normal(size=(people, 1, profile.size))
    own = np.sqrt(1 - FELLOW_EYE_CORRELATION) * rng.normal(size=(people, len(EYES), profile.size))
    return profile + ((shared + own) @ root.T).reshape(people, len(EYES), *profile.shape)


@cache
def _healthy_profile() -> np.ndarray:
    """Micrometres by layer and cell: a ring round the fovea, and fibres that gather nasally."""
    up, nasal = (np.array(list(CELLS.values())) - (SIDE + 1) / 2).T
    radius = np.hypot(up, nasal)
    towards_disc = (nasal / nasal.max() + 1) / 2
    radii = (0.7, 1.6, 2.5, 3.5, 5)
    return np.array(
        [
            16 + towards_disc**1.5 * np.interp(radius, radii, (5, 15, 30, 40, 75)),
            np.interp(radius, radii, (40, 50, 40, 33, 24)),
            np.interp(radius, radii, (36, 41.5, 32, 27, 20)),
        ]
    )


@cache
def _covariance() -> np.ndarray:
    places = np.array(list(CELLS.values()))
    distance = np.linalg.norm(places[:, None] - places, axis=2)
    spatial = WHOLE_EYE_SHARE + (1 - WHOLE_EYE_SHARE) * np.exp(-distance / SMOOTHNESS_CELLS)
    spread = (np.array(VARIATION)[:, None] * _healthy_profile()).ravel()
    return np.kron(LAYER_CORRELATION, spatial) * np.outer(spread, spread)


@cache
def _ms_thinning() -> np.ndarray:
    """Micrometres lost by layer and cell. Within a zone, thicker cells lose more."""
    profile = _healthy_profile()
    covariance = _covariance() + NOISE_UM**2 * np.eye(profile.size)
    thinning = np.zeros_like(profile)
    for position, layer in enumerate(MEASURED_LAYERS):
        for zone, cells in read_zone_map(shipped(SHIPPED_MAP)).items():
            inside = np.zeros(profile.shape, dtype=bool)
            inside[position] = np.isin(list(CELLS), cells)
            zone_mean_sd = np.sqrt(covariance[np.ix_(inside.ravel(), inside.ravel())].mean())
            effect_size = np.sqrt(2) * norm.ppf(ZONE_MEAN_AUC[layer][zone - 1])
            thinning[inside] = effect_size * zone_mean_sd * profile[inside] / profile[inside].mean()
    return thinning


SIMULATOR = Simulator(draw, default_patients=PEOPLE, demo_patients=PEOPLE)
