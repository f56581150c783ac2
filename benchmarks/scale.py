"""A national registry against one ten times its size: loading, predicting and pages."""

import time

from benchmarks.course import COHORT, PATIENTS, load_registry, measure_national_registry
from benchmarks.harness import fresh_home, ranvier, report
from benchmarks.pages import measure_pages
from models.core.folds import EVERYONE
from models.core.sample import Sample, read_records
from models.core.storage import load_champion
from models.studies import find_study
from warehouse.store.erasing.erasure import tables_with
from warehouse.store.generations import publish, read

TIMES = 10


def predicting_seconds(cohort: str) -> float:
    """Reading the records, then probabilities and conformal p-values for each; no SHAP."""
    study = find_study("course")
    champion = load_champion(study, 1, COHORT)
    started = time.perf_counter()
    with read() as db:
        records = read_records(db, study.records, cohort).filter("scored")
    prediction = champion.models[EVERYONE].predict(
        Sample.of(records, champion.features, champion.classes)
    )
    champion.calibration.p_values(prediction.probabilities)
    return time.perf_counter() - started


def replicate(times: int) -> None:
    """Copy every patient, with their results, under new ids."""
    with publish() as db:
        offset = db.reserve_ids("prediction", 0)
        patients = db.value("SELECT count(*) FROM patients")
        changes = {
            "patient_id": "copy || patient_id",
            "record_id": "copy || record_id",
            "prediction_id": f"prediction_id + copy * {offset}",
            "rank": f"(rank - 1) * {times} + copy + 1",
            "line": "line + copy * 10000000",
        }
        for table in tables_with(db, "patient_id"):
            columns = db.frame(f"FROM {table} LIMIT 0").columns
            changed = ", ".join(
                f"{sql} AS {name}" for name, sql in changes.items() if name in columns
            )
            db.run(f"CREATE OR REPLACE TEMP TABLE original AS FROM {table}")
            for copy in range(1, times):
                db.run(
                    f"""INSERT INTO {table} SELECT * EXCLUDE (copy) REPLACE ({changed})
                        FROM original, (SELECT {copy} AS copy)"""
                )
        db.run(
            f"""UPDATE store.record_sets
                SET patients = patients * {times}, records = records * {times}"""
        )
        assert db.value("SELECT count(*) FROM patients") == patients * times


def main() -> None:
    with fresh_home() as folder:
        small = measure_national_registry(folder)
        large = load_registry(folder, PATIENTS * TIMES, "large")
        report("Loading with outcomes", f"{small}, then {large}", "4 GiB")
        report("  ratio", f"{large.seconds / small.seconds:.1f}", "12")
        few, many = predicting_seconds(COHORT), predicting_seconds("large")
        report("Predicting", f"{few:.1f} s, then {many:.1f} s; ratio {many / few:.1f}", "12")

        ranvier("drop", "large", "--yes")
        replicate(TIMES)
        print(f"Pages at {PATIENTS * TIMES:,} patients, replicated")
        measure_pages(COHORT, target=2)


if __name__ == "__main__":
    main()
