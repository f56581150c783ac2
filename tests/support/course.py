"""Training the course study."""

from functools import partial

from models.studies.course import STUDY
from tests.support import studies

BY_NAME = {candidate.name: candidate for candidate in STUDY.candidates}
train_only = partial(studies.train_only, "course")
