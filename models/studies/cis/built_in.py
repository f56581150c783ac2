"""The calculator's built-in model: the default protocol's fit to the public Mexican cohort.

To refit it, load and train as the README shows, then run `python -m models.studies.cis.built_in`.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from models.core.folds import EVERYONE
from models.core.sample import Sample, read_records, trainable
from models.core.standardiser import Standardiser
from models.studies.cis.two_stage import TwoStage, TwoStageFormula
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.read.results.predictions import ExplainedPrediction, TrainingRange
from warehouse.store.generations import read
from warehouse.studies.cis.records import RECORDS

FILE = Path(__file__).with_suffix(".json")
CREDIT = {
    "mexico": "Pineda and Flores Rivera 2023, doi:10.17632/8wk5hjx7x2.1, CC BY 4.0",
    "lithuania": "Balnytė et al. 2022, doi:10.17632/yjfydt34rs.1, CC BY 4.0",
}


@dataclass(frozen=True)
class BuiltIn:
    features: tuple[str, ...]
    model: TwoStageFormula
    ranges: list[TrainingRange]
    results: dict[str, dict[str, float]]
    """The AUC with its interval for each evaluation. `mexico` uses every feature. The rest use only
    the features that both cohorts record: `mexico_shared_features`, `lithuania` and
    `lithuania_lesion_count`."""

    def calculate(self, record: pl.DataFrame) -> ExplainedPrediction:
        """Predict and explain one record, giving the same fields as a stored prediction."""
        features = self.features
        if reason := record.select(RECORDS.why_too_few_inputs(features)).item():
            raise UserError(
                f"{reason}, so there is no risk yet. It needs the MRI, and at least half of the "
                "findings."
            )
        sample = Sample.of(record, features, RECORDS.classes)
        prediction, explanation = self.model.predict(sample), self.model.explain(sample)
        return ExplainedPrediction(
            classes=list(RECORDS.classes),
            features=list(features),
            predicted=RECORDS.classes[prediction.predicted.item()],
            probability=prediction.probability.item(),
            inputs=list(record.select(features).cast(pl.Float64).row(0)),
            shap=explanation.shap[0].tolist(),
            base_value=explanation.base_value.item(),
            output=explanation.output.item(),
            scale=explanation.scale,
            steps=json.dumps({name: step.item() for name, step in prediction.steps.items()}),
        )


@cache
def built_in() -> BuiltIn:
    stored = json.loads(FILE.read_text("utf-8"))
    ranges = [TrainingRange(**seen) for seen in stored["ranges"]]
    features = tuple(stored["model"].pop("features"))
    arrays = {name: np.array(values) for name, values in stored["model"].items()}
    stages = arrays.pop("stage_1"), arrays.pop("stage_2")
    model = TwoStageFormula(Standardiser(**arrays), *stages)
    return BuiltIn(features, model, ranges, stored["results"])


def refit(db: Database) -> dict[str, Any]:
    """Fit the model again, and return the contents of `built_in.json`.

    The warehouse must hold two runs on `mexico`: its champion, and a run validated on `lithuania`.
    """
    records = trainable(read_records(db, RECORDS, "mexico"))
    model = TwoStage().fit(Sample.of(records, RECORDS.feature_names, RECORDS.classes))
    arrays = vars(model.standardise) | {"stage_1": model.stage_1, "stage_2": model.stage_2}
    own = db.value("SELECT run_id FROM champions WHERE study = 'cis' AND cohort = 'mexico'")
    external = db.value(
        "SELECT max(run_id) FROM runs WHERE trained_on = 'mexico' AND validated_on = 'lithuania'"
    )

    def auc(run_id: int, split: str, model: str = "two_stage") -> dict[str, float]:
        return db.rows(
            """SELECT value, ci_low, ci_high, patients FROM leaderboard
               WHERE run_id = $run AND split = $split
                 AND model = $model AND metric = 'roc_auc'""",
            run=run_id,
            split=split,
            model=model,
        )[0]

    return {
        "credit": CREDIT,
        "results": {
            "mexico": auc(own, "cv"),
            "mexico_shared_features": auc(external, "cv"),
            "lithuania": auc(external, "external"),
            "lithuania_lesion_count": auc(external, "external", "lesion_count"),
        },
        "model": {"features": model.features} | {name: a.tolist() for name, a in arrays.items()},
        "ranges": db.rows(
            """SELECT feature, low, high, assumed FROM store.training_ranges
               WHERE run_id = $run AND fold = $fold ORDER BY feature""",
            run=own,
            fold=EVERYONE,
        ),
    }


if __name__ == "__main__":
    with read() as warehouse:
        FILE.write_text(json.dumps(refit(warehouse), indent=1, ensure_ascii=False) + "\n", "utf-8")
