"""The default evaluation: cross-validates each candidate by patient, and picks the champion."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from models.core.champion import Champion
from models.core.conformal import Calibration
from models.core.folds import EVERYONE, assign_folds, subsample
from models.core.guards import MIN_PATIENTS_PER_CLASS
from models.core.sample import Ints, Sample, trainable
from models.core.study import Candidate, Evaluation, HeldOut, Settings, Study
from models.evaluation.baselines import clear_loss, strongest
from models.evaluation.crossvalidation import CrossValidation, cross_validate
from warehouse.errors import UserError
from warehouse.progress import Progress
from warehouse.wording import metric_name


@dataclass(frozen=True)
class Entrants:
    """The candidates that take part in a run."""

    lead: Candidate
    baselines: list[Candidate]
    others: list[Candidate]
    notes: list[str]
    lead_was_asked_for: bool

    @property
    def principals(self) -> list[Candidate]:
        return [self.lead, *self.baselines]

    @property
    def everyone(self) -> list[Candidate]:
        return [*self.principals, *self.others]

    def led_by(self, baseline: str, why: str) -> "Entrants":
        [lead] = (candidate for candidate in self.baselines if candidate.name == baseline)
        return replace(
            self,
            lead=lead,
            baselines=[candidate for candidate in self.baselines if candidate is not lead],
            others=[self.lead, *self.others],
            notes=[*self.notes, why],
        )


def choose_entrants(
    study: Study, features: tuple[str, ...], model: str | None, settings: Settings
) -> Entrants:
    excuses = {c.name: _excuse(c, features) for c in study.candidates}
    lead = _choose_lead(study, excuses, model, settings)
    rest = [
        candidate
        for candidate in study.candidates
        if candidate is not lead
        and not excuses[candidate.name]
        and (candidate.in_quick or not settings.quick)
    ]
    notes = [
        f"{c.title} was left out: {excuses[c.name]}." for c in study.candidates if excuses[c.name]
    ]
    if repeats := _repeats([lead, *rest], features):
        rest = [candidate for candidate in rest if candidate not in repeats]
        titles = "; ".join(candidate.title for candidate in repeats)
        notes.append(f"With this cohort's features, these would repeat another model: {titles}.")
    if settings.quick:
        notes.append("This was a quick run: less tuning, one repeat, and no slow models.")
    baselines = [candidate for candidate in rest if candidate.role == "baseline"]
    others = [candidate for candidate in rest if candidate.role != "baseline"]
    return Entrants(lead, baselines, others, notes, lead_was_asked_for=model is not None)


def evaluate(
    study: Study,
    entrants: Entrants,
    records: pl.DataFrame,
    sample: Sample,
    external: pl.DataFrame | None,
    settings: Settings,
    progress: Progress,
) -> Evaluation:
    """Evaluate on a cohort's trainable records, and on those of another cohort if given."""
    validate = partial(cross_validate, settings=settings, progress=progress)
    repeats = 1 if settings.quick else study.repeats
    folds = [assign_folds(sample, settings.seed + repeat) for repeat in range(repeats)]
    rows = subsample(sample, study.comparison_patients or len(sample), settings.seed)
    is_large = len(rows) < len(sample)
    on_everyone = entrants.principals if is_large else entrants.everyone
    kept = entrants.principals if external is None else on_everyone

    main = validate(on_everyone, records, sample, folds, keep=[c.name for c in kept])
    plain = {candidate.name for candidate in kept if candidate.role == "baseline"}
    baseline = strongest([each for each in main.held_out if each.model in plain], study)
    if baseline and external is None and not entrants.lead_was_asked_for:
        entrants = _unless_beaten(entrants, main.held_out[0], baseline, study, settings)
    held_out = sorted(main.held_out, key=lambda each: each.model != entrants.lead.name)
    if is_large:
        part = sample.rows(rows)
        part_folds = [assign_folds(part, settings.seed)]
        held_out += validate(
            entrants.everyone, records[rows], part, part_folds, split="cv_subsample"
        ).held_out
    if study.leave_site_out and (sites := _site_folds(records, sample)) is not None:
        by_site = validate(
            entrants.principals, records, sample, [sites], split="leave_site_out", pooled=True
        )
        held_out += by_site.held_out
    if external is not None:
        held_out += _predict_external(kept, main, trainable(external), sample.features, study)

    champion = _champion(study, held_out[0], baseline, main, sample, folds[0])
    notes = tuple(entrants.notes)
    fits = main.models[held_out[0].model]
    return Evaluation(
        records, sample, folds[0], champion, fits, held_out, settings, progress, notes
    )


def _unless_beaten(
    entrants: Entrants, lead: HeldOut, baseline: HeldOut, study: Study, settings: Settings
) -> Entrants:
    loss = clear_loss(lead, baseline, study, settings.seed)
    if loss is None:
        return entrants
    titles = {candidate.name: candidate.title for candidate in entrants.principals}
    return entrants.led_by(
        baseline.model,
        f"{titles[lead.model]} is worse than the plain baseline ({titles[baseline.model]}), by "
        f"{loss:+.3f} in {metric_name(study.headline_metric)}, so the baseline takes its place.",
    )


def _excuse(candidate: Candidate, features: tuple[str, ...]) -> str | None:
    if not candidate.usable_features(features):
        return "none of its features is recorded"
    return candidate.unavailable


def _repeats(candidates: list[Candidate], features: tuple[str, ...]) -> list[Candidate]:
    """Ablations that differ from an earlier model only by features that the cohort lacks."""
    fits = [(candidate.build, candidate.usable_features(features)) for candidate in candidates]
    return [
        candidate
        for position, candidate in enumerate(candidates)
        if candidate.role == "ablation" and fits[position] in fits[:position]
    ]


def _choose_lead(
    study: Study, excuses: dict[str, str | None], model: str | None, settings: Settings
) -> Candidate:
    candidates = {candidate.name: candidate for candidate in study.candidates}
    usable = (name for name in study.own_models if not excuses[name])
    name = model.lower() if model else next(usable, study.own_models[0])

    def can_lead(name: str) -> bool:
        return not excuses[name] and candidates[name].is_explainable(settings)

    if name in candidates and can_lead(name):
        return candidates[name]
    cause = excuses.get(name) or "it cannot explain its predictions"
    raise UserError(
        f"'{name}' cannot be champion: "
        f"{cause if name in candidates else 'there is no such model'}. "
        f"Choose from: {', '.join(filter(can_lead, candidates))}."
    )


def _site_folds(records: pl.DataFrame, sample: Sample) -> Ints | None:
    """Each patient's first site as a fold, if every class remains whichever site is left out."""
    site = pl.col("site").fill_null("").first().over("patient_id")
    folds = records.select(site.rank("dense")).to_series().cast(pl.Int64).to_numpy()
    for fold in np.unique(folds):
        for class_ in np.unique(sample.y):
            if (
                len(np.unique(sample.patients[(folds != fold) & (sample.y == class_)]))
                < MIN_PATIENTS_PER_CLASS
            ):
                return None
    return folds


def _predict_external(
    candidates: list[Candidate],
    main: CrossValidation,
    records: pl.DataFrame,
    features: tuple[str, ...],
    study: Study,
) -> list[HeldOut]:
    held_out = []
    for candidate in candidates:
        sample = Sample.of(records, candidate.usable_features(features), study.records.classes)
        prediction = main.models[candidate.name][EVERYONE].predict(sample)
        held_out.append(HeldOut(candidate.name, "external", records, [prediction]))
    return held_out


def _champion(
    study: Study,
    lead: HeldOut,
    baseline: HeldOut | None,
    main: CrossValidation,
    sample: Sample,
    folds: Ints,
) -> Champion:
    features = {c.name: c.usable_features(sample.features) for c in study.candidates}
    return Champion.of_fitted(
        classes=study.records.classes,
        features=features[lead.model],
        models=main.models[lead.model],
        baseline_features=features[baseline.model] if baseline else (),
        baselines=main.models[baseline.model] if baseline else [],
        calibration=Calibration.of(lead.repeats[0].probabilities, sample.y, folds),
    )
