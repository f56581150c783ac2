"""Writes and reads the champions in the home's `models` folder."""

import importlib
import zipfile

from models.core.archive import has_undeclared_classes, read_archive, write_archive
from models.core.champion import Champion
from warehouse.errors import UserError
from warehouse.home import folder
from warehouse.store.generations import read
from warehouse.store.migrations.model_files import OLD_SUFFIX, fitted_models
from warehouse.wording import remake_command

SUFFIX = ".model"


def serialise(champion: Champion) -> bytes:
    return write_archive(champion)


def load_champion(run_id: int) -> Champion:
    with read() as db:
        [run] = db.rows("FROM store.runs WHERE run_id = $run", run=run_id)
    step = remake_command(run["study"], run["trained_on"], run["protocol"])
    advice = f"Its stored results still open. To make the models again, run: {step}"
    if run["model_file"] is None:
        raise UserError(
            f"The models of run {run_id} were pruned, or erased with a patient. {advice}"
        )
    file = folder("models") / run["model_file"]
    try:
        if file.suffix == OLD_SUFFIX:
            return Champion.of_fitted(**fitted_models(file))
        with zipfile.ZipFile(file) as archive:
            _declare_formulas(archive, run["study"])
            return read_archive(archive)
    except Exception as error:  # A damaged file can fail in any way.
        cause = type(error).__name__
        raise UserError(
            f"The models of run {run_id} cannot be loaded ({cause}). {advice}"
        ) from error


def _declare_formulas(archive: zipfile.ZipFile, study: str) -> None:
    """Import the classes that the archive names.

    A study is imported only if the archive holds a formula of its own, because a study's training
    libraries take seconds to import.
    """
    for module in ("models.core.formulas", f"models.studies.{study}"):
        if has_undeclared_classes(archive):
            importlib.import_module(module)
