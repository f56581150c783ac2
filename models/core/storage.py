"""Writes and reads the champions in the home's `models` folder."""

import zipfile

from models.core.archive import read_archive, write_archive
from models.core.champion import Champion
from models.core.study import Study
from warehouse.errors import UserError
from warehouse.home import folder
from warehouse.store.generations import read
from warehouse.store.migrations.model_files import OLD_SUFFIX, fitted_models
from warehouse.wording import remake_command

SUFFIX = ".model"


def serialise(champion: Champion) -> bytes:
    return write_archive(champion)


def load_champion(study: Study, run_id: int) -> Champion:
    """The stored champion of a run.

    The caller passes the study, since importing a study registers its classes of formula.
    """
    with read() as db:
        [run] = db.rows("FROM store.runs WHERE run_id = $run", run=run_id)
    step = remake_command(study.name, run["trained_on"], run["protocol"])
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
            return read_archive(archive)
    except Exception as error:  # A damaged file can fail in any way.
        cause = type(error).__name__
        raise UserError(
            f"The models of run {run_id} cannot be loaded ({cause}). {advice}"
        ) from error
