"""Methods for what people decide: groups of patients, and verdicts on flagged predictions."""

from __future__ import annotations

import getpass
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from ranvier.interface.base import Folder, in_home
from warehouse.errors import UserError

if TYPE_CHECKING:
    import polars as pl

    from warehouse.read.population import Scope


class Decisions(Folder):
    @in_home("Reading the groups")
    def groups(self, cohort: str) -> pl.DataFrame:
        """Each saved `group`, with its `conditions` in words and its number of `patients`."""
        import polars as pl

        from warehouse.read.cohorts import size
        from warehouse.read.groups import find_population, groups_of

        everyone = find_population(cohort)
        rows = [
            (name, "; ".join(map(str, g.conditions)), size(everyone.where(g.condition)), g.saved_by)
            for name, g in groups_of(everyone).items()
        ]
        columns = {"group": str, "conditions": str, "patients": int, "saved_by": str}
        return pl.DataFrame(rows, columns, orient="row")

    @in_home("Saving the group")
    def save_group(
        self,
        name: str,
        cohort: str,
        *,
        where: Mapping[str, object] | None = None,
        ids: Iterable[str] | None = None,
        replace: bool = False,
    ) -> str:
        """Save a group of the patients who meet the conditions and, if given, have these ids."""
        from warehouse.read import groups

        everyone = groups.find_population(cohort)
        listed = None if ids is None else [ids] if isinstance(ids, str) else [*map(str, ids)]
        conditions = groups.written_group(everyone, where or {}, listed)
        earlier = groups.groups_of(everyone).get(name) if replace else None
        return groups.save_group(everyone, name, conditions, getpass.getuser(), earlier)

    @in_home("Removing the group")
    def remove_group(self, name: str, cohort: str) -> None:
        """Remove a saved group for everyone. Its patients stay in the cohort."""
        from warehouse.read.groups import find_group, find_population, remove_group

        everyone = find_population(cohort)
        remove_group(everyone, find_group(everyone, name), getpass.getuser())

    @in_home("Reading the reviews")
    def reviews(self, cohort: str, *, group: str | None = None) -> pl.DataFrame:
        """Every verdict that has been given in the cohort, oldest first."""
        from warehouse.read.adhoc import public_table
        from warehouse.read.groups import find_population

        return public_table(find_population(cohort, group), "reviews").sort("position")

    @in_home("Saving the review")
    def review(
        self,
        study: str,
        cohort: str,
        record_id: str,
        verdict: str,
        *,
        reviewer: str,
        note: str = "",
        field: str | None = None,
    ) -> None:
        """Give a verdict on a record in `flags`. A data error needs its `field` and a `note`."""
        from warehouse.read.quality.queue import flagged_records
        from warehouse.read.quality.record_fields import field_values, record_fields
        from warehouse.read.quality.verdicts import records_by_id
        from warehouse.store.decisions.reviews import DATA_ERROR, Verdict, WrongField, add_reviews

        scope = _scope(study, cohort)
        record = records_by_id(scope, [record_id]).get(record_id)
        flagged = flagged_records(scope, record.patient_id) if record else []
        seen = [each.seen for each in flagged if each.record_id == record_id]
        if not seen:
            raise UserError(f"'{cohort}' has no flagged {scope.study} record '{record_id}'.")
        wrong, fields = None, record_fields(scope.records)
        if field is not None:
            if verdict != DATA_ERROR or field not in fields:
                raise UserError(
                    f"Only a data error has a field. It is one of: {', '.join(fields)}."
                )
            wrong = WrongField(field, field_values(scope, [fields[field]], [record_id])[field])
        add_reviews(Verdict(reviewer, False, verdict, note, wrong), seen)


def _scope(study: str, cohort: str) -> Scope:
    from warehouse.read.groups import find_population
    from warehouse.studies import record_set

    return find_population(cohort).in_study(record_set(study).study)
