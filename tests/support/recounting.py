"""Recomputing drift alerts from their records."""

import pytest

from warehouse.read.quality.drift import alerts
from warehouse.read.quality.drifted_records import drifted_records


def assert_recomputable(scope):
    """Returns the alerts, so that a test can see that the kinds it cares for were among them."""
    found = alerts(scope)
    assert found
    for alert in found:
        counted = drifted_records(scope, alert).filter("counted")
        stated = {"alert": (alert.n, alert.mean)}
        if not alert.is_between_cohorts:
            stated["reference"] = (alert.reference_n, alert.reference_mean)
        for side, figures in stated.items():
            values = counted.filter(side=side)["value"]
            values = values.is_null() if alert.kind == "missingness" else values
            assert (len(values), values.mean()) == pytest.approx(figures), (side, alert)
    return found
