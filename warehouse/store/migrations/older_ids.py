"""Format 1 stored the id `3.0` as it was written, and it is now read as `3`."""

import polars as pl


def ids_as_stored(stored: pl.Series, as_read_now: pl.Series) -> dict[str, str]:
    """The stored id for each id that is now read otherwise, since the patient's other tables,
    reviews and groups go by the stored one. Where the cohort has both, `3` is the patient `3`."""
    differs = (stored != as_read_now) & ~as_read_now.is_in(stored.implode())
    return dict(zip(as_read_now.filter(differs), stored.filter(differs), strict=True))
