import numpy as np
import pytest

from models.core.sample import Sample
from models.studies.course.forest import Forest


@pytest.mark.parametrize(("limit", "drawn"), [(None, 600), (1000, 600), (200, 200)])
def test_a_tree_draws_no_more_visits_than_its_limit_and_the_forest_still_learns(limit, drawn):
    x = np.random.default_rng(0).normal(size=(600, 2))
    sample = Sample(x, ("a", "b"), (x[:, 0] > 0).astype(int), np.arange(600) // 3)
    model = Forest(0, 10, limit).fit(sample)
    assert {len(rows) for rows in model.forest.estimators_samples_} == {drawn}
    assert model.forest.score(sample.x, sample.y) > 0.95
