"""Each project's secret, and who was in each of its extracts.

Patients are listed by pseudonym and never by id. So an erasure leaves the list alone, and whoever
gives the id again can still be told which pseudonym to recall. That holds even after the cohort is
dropped, since its releases may remain, and the projects still have their files.
"""

import hmac
import secrets
import uuid
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import polars as pl

from warehouse.database import now
from warehouse.errors import UserError
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.durable_tables import DurableTable
from warehouse.store.erasing.identity import unsuffixed

DURABLE = DurableTable(
    "extracts",
    dict.fromkeys(
        (
            *("extract_id", "cohort", "project", "secret"),
            *("taken_from", "made_at", "made_by", "pseudonyms"),
        ),
        str,
    ),
    key=("extract_id",),
    outlives_its_cohort=True,
)
"""`cohort` is the source of the cohort or release that the extract was `taken_from`. One row lists
all the `pseudonyms`, since a row for each would slow every check of the store. The pseudonym of
`217#2` is followed by a colon and the pseudonym of `217`, whose withdrawal must find it too."""

LONGEST_NAME = 60
LONGEST_OFFSET_DAYS = 182


@dataclass(frozen=True)
class Project:
    name: str
    secret: str = field(repr=False)

    def pseudonym(self, patient_id: str) -> str:
        """The patient's pseudonym. Its leading letter keeps a spreadsheet from reading it as a
        number."""
        return f"P{self._digest('patient', patient_id)[:16]}"

    def site_code(self, site: str) -> str:
        return f"S{self._digest('site', site)[:8]}"

    def offset(self, patient_id: str) -> int:
        """The days by which the patient's dates move, forward or back. Never zero."""
        draw = int(self._digest("offset", patient_id), 16) % (2 * LONGEST_OFFSET_DAYS)
        return draw - LONGEST_OFFSET_DAYS + (draw >= LONGEST_OFFSET_DAYS)

    def _digest(self, purpose: str, text: str) -> str:
        return hmac.digest(self.secret.encode(), f"{purpose}:{text}".encode(), "sha256").hex()


@dataclass(frozen=True, order=True)
class Recall:
    project: str
    pseudonym: str

    def __str__(self) -> str:
        return (
            f"The project '{self.project}' was given this patient's data. Ask it to delete the "
            f"rows of {self.pseudonym}."
        )


def find_project(source: str, name: str) -> Project:
    """The project of this name in any letter case, or else a new project with a new secret."""
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise UserError(f"Give the project a name of up to {LONGEST_NAME} characters.")
    known = (Project(*row) for row in _extracts(source).select("project", "secret").rows())
    same = (project for project in known if project.name.casefold() == name.casefold())
    return next(same, Project(name, secrets.token_hex(32)))


def note(
    source: str,
    project: Project,
    patient_ids: Iterable[str],
    *,
    taken_from: str,
    made_by: str | None,
) -> None:
    known_as = (dict.fromkeys((id_, unsuffixed(id_))) for id_ in patient_ids)
    pseudonyms = (":".join(map(project.pseudonym, ids)) for ids in known_as)
    row = {
        "extract_id": uuid.uuid4().hex,
        "cohort": source,
        "project": project.name,
        "secret": project.secret,
        "taken_from": taken_from,
        "made_at": now().isoformat(),
        "made_by": made_by,
        "pseudonyms": " ".join(sorted(pseudonyms)),
    }
    with DurableStore().writing() as store:
        store.append(DURABLE, row)


def past_extracts(source: str) -> pl.DataFrame:
    """The extracts of a cohort and its releases, the latest first."""
    return (
        _extracts(source)
        .reverse()
        .select(
            *("project", "taken_from", "made_by"),
            made_on=pl.col("made_at").str.head(10).str.to_date("%Y-%m-%d"),
            patients=pl.col("pseudonyms").str.count_matches(" ") + 1,
        )
    )


def recalls(source: str, patient_ids: Collection[str]) -> list[Recall]:
    """Each project that was given one of these patients, whether or not they are still stored."""
    found = set()
    for name, secret, given in _extracts(source).select("project", "secret", "pseudonyms").rows():
        theirs = set(map(Project(name, secret).pseudonym, patient_ids))
        listed = (each.split(":") for each in given.split())
        found |= {Recall(name, each[0]) for each in listed if theirs.intersection(each)}
    return sorted(found)


def _extracts(source: str) -> pl.DataFrame:
    """The stored extracts of a cohort and its releases, the earliest first."""
    return DurableStore().frame(DURABLE).filter(cohort=source).sort("made_at", maintain_order=True)
