from models.monitoring.drift import compare_all, series_of


def drift_rows(window, reference):
    """A row for each column's values and, if any is missing, for its missingness."""
    return compare_all(series_of(window), series_of(reference))
