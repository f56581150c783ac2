"""Training the course study."""

from dataclasses import replace

from models.core.study import Settings
from models.jobs.training import Request, train
from models.studies.course import STUDY

BY_NAME = {candidate.name: candidate for candidate in STUDY.candidates}


def train_only(cohort, *names, **request):
    """The real pipeline, without the candidates that a test has no use for."""
    study = replace(STUDY, candidates=tuple(BY_NAME[name] for name in names))
    return train(Request(study, cohort, settings=Settings(quick=True), **request))
