"""Comparing a stored formula with the fitted model that it was taken from."""

import io
import zipfile

import numpy as np
import pytest

from models.core.archive import read_archive, write_archive


def assert_survives_storage(model, sample):
    """Returns the formula as it is read back. XGBoost predicts in single precision."""
    with zipfile.ZipFile(io.BytesIO(write_archive(model.formula()))) as archive:
        formula = read_archive(archive)
    fitted, stored = model.predict(sample), formula.predict(sample)
    np.testing.assert_allclose(stored.probabilities, fitted.probabilities, atol=1e-6)
    assert (stored.predicted == fitted.predicted).all()
    explained = formula.explain(sample)
    total = explained.base_value + explained.shap.sum(axis=1)
    assert total == pytest.approx(explained.output, abs=1e-5)
    return formula
