"""Training on the Mexican cohort, and one calculator prediction."""

import polars as pl

from benchmarks.harness import PUBLIC_DATA, fresh_home, median_seconds, ranvier, report
from models.jobs.calculator import derive_records
from models.studies.cis.built_in import built_in
from warehouse.studies.cis.records import RECORDS
from warehouse.tables.cis import FINDINGS


def main() -> None:
    with fresh_home():
        ranvier("load", PUBLIC_DATA / "cis" / "mexico.xlsx", "--cohort", "mexico")
        report("train cis", ranvier("train", "cis", "--cohort", "mexico"), "60 s")

        findings = {column.name: True for column in FINDINGS}
        form = {"cis": pl.DataFrame([{"patient_id": "1", "age": 25, "sex": "female", **findings}])}
        record = derive_records(RECORDS, form)
        alone = median_seconds(lambda: built_in().calculate(record), 200)
        whole = median_seconds(lambda: built_in().calculate(derive_records(RECORDS, form)), 200)
        report("One prediction with SHAP values", f"{1000 * alone:.2f} ms", "the paper's 6.7 ms")
        report("The same, from the form through the in-memory warehouse", f"{1000 * whole:.1f} ms")


if __name__ == "__main__":
    main()
