"""Packing a champion for another registry."""

from collections.abc import Sequence

from models.core.folds import EVERYONE
from models.core.model import Formula
from models.core.storage import load_champion
from models.sharing.model_file import (
    FittedCandidate,
    InputRange,
    Provenance,
    SharedModel,
    write_model_file,
)
from warehouse.errors import UserError
from warehouse.read.disclosure import ROUNDED
from warehouse.read.results.runs import Run
from warehouse.schema.analyses import FOLLOW_UP
from warehouse.store.erasing.summaries import FEWEST_PATIENTS, rounded_outward
from warehouse.wording import command


def export_model(run: Run, card: str) -> bytes:
    """The file for the model that the run fitted on all its patients.

    The file holds no conformal scores, since there is one for each training record. They would
    also promise nothing about another registry's patients.
    """
    champion = load_champion(run.id)
    lead = _fitted(run, run.lead, champion.features, champion.models[EVERYONE])
    baseline = None
    if champion.baselines and not run.leads_with_baseline():
        name = run.baselines("cv")[0].model
        baseline = _fitted(run, name, champion.baseline_features, champion.baselines[EVERYONE])
    model = SharedModel(
        study=run.scope.study,
        definitions_version=run.scope.records.definitions_version,
        lead=lead,
        baseline=baseline,
        ranges=_input_ranges(run),
        provenance=_provenance(run),
    )
    return write_model_file(model, card)


def _fitted(run: Run, name: str, features: Sequence[str], formula: Formula) -> FittedCandidate:
    shareable = formula.without_patient_rows()
    if shareable is None:
        retrain = command("train", run.scope.study, run.trained_on, "--model", "MODEL")
        raise UserError(
            f"The model ({run.titles()[name]}) cannot be exported, because it keeps rows of the "
            "patients that it was trained on: a support vector machine needs them to predict. "
            f"Make another model the champion with `{retrain}`, and export that."
        )
    return FittedCandidate(name=name, features=tuple(features), formula=shareable)


def _input_ranges(run: Run) -> list[InputRange]:
    """Each input's range, rounded here too because format 1 stored the exact extremes."""
    rows = run.ask(
        """SELECT feature, low, high, missing_share, assumed
           FROM store.training_ranges WHERE run_id = $run AND fold = $fold
           ORDER BY list_position($features, feature)""",
        fold=EVERYONE,
        features=run.features,
    )
    records, ranges = run.exclusions()[None], []
    for feature, low, high, missing_share, assumed in rows.rows():
        if low is None or round((1 - missing_share) * records) < FEWEST_PATIENTS:
            raise UserError(
                f"The model cannot be exported, because fewer than {FEWEST_PATIENTS} patients had "
                f"a value for “{run.scope.records.feature(feature).label}”, and the model would "
                "give those values away. Train it again, which leaves that input out: "
                f"`{command('train', run.scope.study, run.trained_on)}`."
            )
        low, high = rounded_outward(low, high)
        # An exact share of missing values could be solved for a small count.
        ranges.append(InputRange(feature, low, high, round(missing_share, 1), assumed))
    return ranges


def _provenance(run: Run) -> Provenance:
    [score] = run.scores(model=run.lead, split="cv", metric=run.metric)
    follow_up = next(iter(run.analysis(FOLLOW_UP)["median_years"]), None)
    return Provenance(
        cohort=run.trained_on,
        simulated=run.simulated,
        data_fingerprint=run.data_fingerprint,
        day=f"{run.trained_at:%Y-%m-%d}",
        patients=ROUNDED.count(score.patients) or 0,
        score=round(score.value, 3),
        follow_up_years=follow_up and round(follow_up, 1),
    )
