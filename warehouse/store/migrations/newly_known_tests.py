"""Format 2 stored laboratory values as unknown tests, under whatever name and unit they came in."""

import unicodedata

import polars as pl

from warehouse.database import Database
from warehouse.store.history import displaced
from warehouse.tables.assessments import SCALES, TABLE, split_test_and_unit

NEWLY_KNOWN = ("lymphocytes", "igg", "jcv_index")


def store_as_known_tests(db: Database) -> None:
    """Gives stored laboratory values the name and unit that a load would give them today, so that
    the next load finds the same rows.

    No row is lost. One that a load would set aside, or whose new key is taken, stays unknown.
    """
    known = {_plain(name): t for t in NEWLY_KNOWN for name in (t, *SCALES[t].spellings)}
    for table, version in (("assessments", "0"), (displaced("assessments"), "displaced_by")):
        stored = db.frame(f"SELECT DISTINCT test FROM {table}")["test"]
        names = {name: known[_plain(name)] for name in stored if _plain(name) in known}
        names |= {name: name for name in stored if split_test_and_unit(name)}
        if not names:
            continue
        before = db.frame(
            f"""SELECT rowid AS row_id, {version} AS version, cohort, patient_id, date, test, score,
                       unit
                FROM {table} WHERE test IN $names ORDER BY test NOT IN $known, rowid""",
            names=[*names],
            known=[*NEWLY_KNOWN],
        )
        with db.viewing("known", _as_known(before, names)):
            db.run(
                f"""UPDATE {table} SET test = known.test, score = known.score, unit = known.unit
                    FROM known WHERE {table}.rowid = row_id"""
            )


def _as_known(before: pl.DataFrame, names: dict[str, str]) -> pl.DataFrame:
    test = pl.col("test")
    after = TABLE.standardise(before.with_columns(test.replace(names)))
    sound = after.filter(~pl.any_horizontal(rule.broken.fill_null(False) for rule in TABLE.rules))
    sound = sound.unique(["version", "cohort", *TABLE.key], keep="first")
    # A value in a doubtful unit must not pass for the known test because of its old name.
    unknown = pl.when(test.is_in(NEWLY_KNOWN)).then(test + " (as recorded)").otherwise(test)
    return pl.concat([sound, before.join(sound, "row_id", "anti").with_columns(test=unknown)])


def _plain(name: str) -> str:
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(sign for sign in folded if sign.isalnum() or sign == "%")
