"""A load that replaces the rows of one site's patients, and leaves every other site as it is."""

import polars as pl

from etl.checking.delivery import Delivery
from warehouse.database import Database
from warehouse.errors import UserError


def patients_of_site(db: Database, cohort: str, site: str, delivery: Delivery) -> set[str]:
    """The ids of the site's stored patients and of the files' patients. A patient of another site
    in the files is an error."""
    stored = db.frame(
        "SELECT patient_id, site FROM patient_details WHERE cohort = $cohort", cohort=cohort
    )
    in_files = delivery.patient_ids
    # The stored site comes first, since two sites may give one id to different people.
    batches = sorted(delivery.batches, key=lambda batch: batch.table.name != "patients")
    given = [batch.rows for batch in batches if "site" in batch.rows]
    every = pl.concat(rows.select("patient_id", "site") for rows in (stored, *given))
    sites = every.drop_nulls().unique("patient_id", keep="first", maintain_order=True)
    if site not in every["site"]:
        known = ", ".join(stored["site"].drop_nulls().unique().sort()) or "none"
        raise UserError(
            f"There is no site '{site}' in '{cohort}' or the files. Its sites are: {known}."
        )
    others = sites.filter(pl.col("patient_id").is_in(in_files), pl.col("site") != site)
    if others.height:
        id_, elsewhere = others.sort("patient_id").row(0)
        raise UserError(
            f"The files are not of {site} alone: they have rows of {others.height:,} patients of "
            f"other sites, such as {id_} of {elsewhere}. Remove those rows or, if a patient "
            "has moved, first load their new site with --merge."
        )
    return in_files.union(stored.filter(site=site)["patient_id"])
