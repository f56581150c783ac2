"""Training the course study."""

from dataclasses import replace

from models.studies.course import STUDY
from models.study import Settings
from models.training import Request, train

BY_NAME = {candidate.name: candidate for candidate in STUDY.candidates}


def train_only(cohort, *names, **request):
    """The real pipeline, without the candidates that a test has no use for."""
    study = replace(STUDY, candidates=tuple(BY_NAME[name] for name in names))
    return train(Request(study, cohort, settings=Settings(quick=True), **request))
