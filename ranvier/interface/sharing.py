"""Methods that move a model between registries."""

from pathlib import Path

from ranvier.interface.base import Folder, Result, in_home
from ranvier.interface.modelling import TrainingResult
from warehouse.errors import UserError
from warehouse.progress import Progress, silently


class Sharing(Folder):
    @in_home("Packing the model")
    def export_model(self, study: str, cohort: str, out: str | Path) -> Result:
        """Write the champion, with its model card, to one file that holds no patient's row."""
        from dashboard.reports.model_card import exported_model
        from warehouse.home import write_output
        from warehouse.read.groups import find_population
        from warehouse.read.results.status import exportable_run
        from warehouse.studies import record_set

        out = Path(out).expanduser()
        run = exportable_run(find_population(cohort, None).in_study(record_set(study).study))
        write_output(out, exported_model(run))
        return Result(
            messages=[
                f"Wrote {out}, which holds {run.titles()[run.lead]} of run {run.id} and its model "
                "card. Another registry can use it with `ranvier import-model`."
            ]
        )

    @in_home("Importing the model")
    def import_model(
        self,
        file: str | Path,
        cohort: str,
        *,
        recalibrate: bool = False,
        progress: Progress = silently,
    ) -> TrainingResult:
        """Make another registry's model the champion, and validate it on the cohort's labels."""
        from models.sharing.importing import import_model
        from models.sharing.model_file import MOST_BYTES
        from warehouse.read.results.runs import find_run

        try:
            with Path(file).expanduser().open("rb") as opened:
                content = opened.read(MOST_BYTES + 1)
        except OSError as error:
            raise UserError(f"{file} could not be read: {error.strerror}.") from error
        scope, run_id = import_model(content, cohort, recalibrate=recalibrate, progress=progress)
        return TrainingResult.of(find_run(scope, run_id))
