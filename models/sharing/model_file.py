"""The file in which a model travels between registries. It is read as untrusted input."""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import numpy as np
from pydantic import ConfigDict, Field, InstanceOf
from pydantic.dataclasses import dataclass

from models.core.archive import DOCUMENT, Storable, read_archive, read_member, write_archive
from models.core.champion import require_probabilities
from models.core.model import Formula
from models.core.sample import Sample
from models.core.study import Study
from models.sharing import MOST_MEGABYTES
from models.studies import find_study
from warehouse.errors import UserError
from warehouse.studies import record_sets

FORMAT = 1
HEADER, CARD = "header.json", "model_card.html"
MOST_BYTES = MOST_MEGABYTES * 10**6
MOST_TEXT_BYTES = 1_000_000

Name = Annotated[str, Field(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]
Share = Annotated[float, Field(ge=0, le=1)]
CHECKED = ConfigDict(allow_inf_nan=False, extra="forbid")


@dataclass(frozen=True, config=CHECKED)
class InputRange(Storable):
    """One feature's rounded range, missing share and assumed value in the training data."""

    feature: Name
    low: float
    high: float
    missing_share: Share
    assumed: float | None


@dataclass(frozen=True, config=CHECKED)
class FittedCandidate(Storable):
    name: Name
    """The candidate's name in the study."""
    features: Annotated[tuple[Name, ...], Field(min_length=1)]
    formula: InstanceOf[Formula]


@dataclass(frozen=True, config=CHECKED)
class Provenance(Storable):
    """Where and how the model was trained."""

    cohort: Name
    simulated: bool
    data_fingerprint: Name
    day: Annotated[str, Field(pattern=r"^\d{4}-\d\d-\d\d$")]
    patients: int
    """The number of patients, rounded under disclosure control."""
    score: Share
    """The study's headline metric in cross-validation."""
    follow_up_years: float | None


@dataclass(frozen=True, config=CHECKED)
class SharedModel(Storable):
    study: Name
    definitions_version: int
    lead: InstanceOf[FittedCandidate]
    baseline: InstanceOf[FittedCandidate] | None
    ranges: list[InstanceOf[InputRange]]
    provenance: InstanceOf[Provenance]


def write_model_file(model: SharedModel, card: str) -> bytes:
    header = json.dumps({"format": FORMAT, "study": model.study})
    return write_archive(model, {HEADER: header, CARD: card})


def require_allowed_size(size: int) -> None:
    if size > MOST_BYTES:
        raise UserError(
            f"The model is too large. A model file may hold {MOST_BYTES // 10**6} MB at most."
        )


def read_model_file(content: bytes) -> tuple[Study, SharedModel]:
    require_allowed_size(len(content))
    with refusing_damage(), zipfile.ZipFile(io.BytesIO(content)) as archive:
        require_allowed_size(sum(member.file_size for member in archive.infolist()))
        header, document = archive.getinfo(HEADER), archive.getinfo(DOCUMENT)
        _require(header.file_size + document.file_size <= MOST_TEXT_BYTES)
        stated = json.loads(read_member(archive, header))
        if stated["format"] > FORMAT or stated["study"] not in record_sets():
            raise _newer_version()
        study = find_study(stated["study"])  # This declares the study's own formulas.
        model = read_archive(archive)
        _require(isinstance(model, SharedModel) and model.study == study.name)
        _require([seen.feature for seen in model.ranges] == list(model.lead.features))
        _require_known(model, study)
    return study, model


def _require_known(model: SharedModel, study: Study) -> None:
    if model.definitions_version != study.records.definitions_version:
        raise UserError(
            f"The model's features follow version {model.definitions_version} of the {study.name} "
            f"study's definitions, and this installation has version "
            f"{study.records.definitions_version}. Its predictions would be wrong. Both "
            "registries need the same version of Ranvier."
        )
    for fitted in filter(None, (model.lead, model.baseline)):
        _require(len(set(fitted.features)) == len(fitted.features))
        is_candidate = fitted.name in [candidate.name for candidate in study.candidates]
        if not (is_candidate and set(fitted.features) <= set(study.records.feature_names)):
            raise _newer_version()
        _try_one_record(fitted, len(study.records.classes))
    _require(model.baseline is None or model.baseline.name != model.lead.name)


def _try_one_record(fitted: FittedCandidate, classes: int) -> None:
    """Finds arrays of the wrong shape while they cost little memory, before a cohort is scored."""
    unknown, zero = np.full((1, len(fitted.features)), np.nan), np.zeros(1, np.int64)
    prediction = fitted.formula.predict(Sample(unknown, fitted.features, zero, zero))
    require_probabilities(prediction, 1, classes)


@contextmanager
def refusing_damage() -> Iterator[None]:
    """Turns any failure into a plain refusal, since a damaged file can fail in any way."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        raise UserError(
            "This file is damaged, or is not a model that Ranvier exported. Nothing was "
            "imported. Ask the sender to export the model again."
        ) from error


def _require(is_sound: bool) -> None:
    if not is_sound:
        raise ValueError("The file is malformed.")


def _newer_version() -> UserError:
    return UserError(
        "This file has a format, study, model or feature that this version of Ranvier does not "
        "know. Upgrade Ranvier, and then import it again."
    )
