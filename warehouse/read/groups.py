"""A cohort's saved groups, as conditions."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import pairwise
from statistics import mode

import polars as pl

from warehouse.errors import UserError
from warehouse.read.asking import ask
from warehouse.read.cohorts import choices_of, kept_fields
from warehouse.read.id_masking import mask_other_sites_ids
from warehouse.read.population import Population
from warehouse.selection.conditions import (
    Between,
    Condition,
    InGroup,
    Listed,
    OneOf,
    Parameters,
    Value,
    all_of,
)
from warehouse.selection.fields import FIELDS, Field
from warehouse.selection.written_conditions import read_conditions
from warehouse.store.cohorts import RELEASE_SIGN, find_cohort
from warehouse.store.decisions.groups import Version, add_version, current_versions
from warehouse.store.generations import read

EVERYONE, EVERYONE_ELSE = "All patients", "Everyone else"
LONGEST_NAME = 60
MOST_WORDS_IN_AN_ID = 5

SavedCondition = OneOf | Between | Listed
"""The conditions that a group can be saved with."""


@dataclass(frozen=True)
class Group:
    name: str
    """The name that the viewer sees, with the ids of other sites' patients masked."""
    stored_name: str
    conditions: tuple[SavedCondition, ...]
    version: str
    saved_at: datetime
    saved_by: str | None

    @property
    def is_frozen(self) -> bool:
        """Whether the group was copied into a release when the release was made."""
        return RELEASE_SIGN in self.version

    @property
    def condition(self) -> InGroup:
        return InGroup(self.name, self.conditions)


def groups_of(population: Population) -> dict[str, Group]:
    versions = current_versions(population.cohort)
    stored = pl.DataFrame({"name": [version.name for version in versions]}, {"name": pl.String})
    groups: dict[str, Group] = {}
    for masked, version in zip(
        mask_other_sites_ids(population, stored)["name"], versions, strict=True
    ):
        name, number = masked, 1
        while name in groups:  # Two names may differ only in a masked id.
            number += 1
            name = f"{masked} ({number})"
        groups[name] = _group(population, name, version)
    return groups


def find_group(population: Population, name: str) -> Group:
    groups = groups_of(population)
    if name not in groups:
        others = (
            f"Its groups are: {', '.join(groups)}." if groups else "Save one on the Groups page."
        )
        raise UserError(f"The cohort '{population.cohort}' has no group '{name}'. {others}")
    return groups[name]


def find_population(cohort: str, group: str | None = None) -> Population:
    """The population of a cohort or one of its groups, for a viewer who may see every patient."""
    with read() as db:
        population = Population(cohort, find_cohort(db, cohort).simulated)
    return (
        population if group is None else population.where(find_group(population, group).condition)
    )


def written_group(
    everyone: Population, where: Mapping[str, object], ids: Sequence[str] | None
) -> list[SavedCondition]:
    """Parses and checks a group's conditions as they are written in Python."""
    fields = {field.name: field for field in (*FIELDS, *kept_fields(everyone))}

    def find_field(name: str) -> Field:
        if name not in fields:
            raise UserError(f"A group cannot ask about '{name}', only about: {', '.join(fields)}.")
        return fields[name]

    def possible_values(field: Field) -> list[Value]:
        return [*field.order, *choices_of(everyone, field.name)]

    conditions: list[SavedCondition] = [*read_conditions(where, find_field, possible_values)]
    if ids is None:
        return conditions
    found = _present(everyone, list(ids))
    if absent := sorted({id_.lower() for id_ in ids} - {id_.lower() for id_ in found}):
        raise UserError(f"These ids are not in '{everyone.cohort}': {', '.join(absent[:10])}.")
    return [*conditions, Listed(tuple(found))]


def save_group(
    population: Population,
    name: str,
    conditions: Sequence[SavedCondition],
    saved_by: str | None,
    replaces: Group | None = None,
) -> str:
    """Save the group, and return the name under which this viewer can open it."""
    name, version = " ".join(name.split()), None
    if replaces and name == replaces.name:
        _require_changeable(population, replaces)
        name, version = replaces.stored_name, replaces.version
    elif not 0 < len(name) <= LONGEST_NAME:
        raise UserError(f"Give the group a name of up to {LONGEST_NAME} characters.")
    elif name in (EVERYONE, EVERYONE_ELSE, *groups_of(population)):
        raise UserError(f"There is already a group called “{name}”. Choose another name.")
    if not conditions:
        raise UserError("A group needs at least one condition.")
    if mistake := reversed_range(conditions):
        raise UserError(mistake)
    ids = [
        id_ for condition in conditions if isinstance(condition, Listed) for id_ in condition.ids
    ]
    definition = json.dumps(
        [{} if isinstance(condition, Listed) else asdict(condition) for condition in conditions]
    )
    add_version(population.cohort, name, definition, ids, saved_by=saved_by, replaces=version)
    return next(group.name for group in groups_of(population).values() if group.stored_name == name)


def reversed_range(conditions: Sequence[SavedCondition]) -> str | None:
    """A message about the first range whose lower limit is above its upper limit, if any is."""
    for condition in (condition for condition in conditions if isinstance(condition, Between)):
        if condition.is_reversed:
            return f"“{condition}” matches nobody. Put the lower number first."
    return None


def remove_group(population: Population, group: Group, removed_by: str | None) -> None:
    _require_changeable(population, group)
    add_version(
        population.cohort, group.stored_name, None, [], saved_by=removed_by, replaces=group.version
    )


def _require_changeable(population: Population, group: Group) -> None:
    if group.is_frozen:
        raise UserError(
            f"The group “{group.name}” is part of the release {population.cohort}, so it cannot "
            "change. You can save a copy under another name."
        )


def attrition(population: Population, conditions: Sequence[Condition]) -> pl.DataFrame:
    """A row for each `step`, with the patients that its condition `removes` and the number
    `left`."""
    params = Parameters()
    counts = (
        f"count(*) FILTER ({all_of(conditions[:n], params)})" for n in range(len(conditions) + 1)
    )
    left = ask(population, f"SELECT [{', '.join(counts)}] FROM store.people", **params).item()
    return pl.DataFrame(
        {
            "step": [EVERYONE, *map(str, conditions)],
            "removes": [None, *(before - after for before, after in pairwise(left))],
            "left": left,
        }
    )


def pasted_ids(population: Population, text: str) -> tuple[list[str], list[str]]:
    """The ids in a pasted list as the cohort spells them, and the pasted ids that the cohort lacks.

    An id may contain spaces, and a one-line text field also turns line breaks into spaces. So at
    each word, the longest run of words that is a known id is taken as one id.
    """
    terms = [re.findall(r"\S+\s*", term) for term in re.split(r"[,;\t\r\n]", text)]
    runs = [run for words in terms for start in range(len(words)) for run in _runs(words, start)]
    known = {id_.lower() for id_ in _present(population, runs)}
    found: list[str] = []
    absent: list[str] = []
    for words in terms:
        ids, leftovers = _split(words, known)
        # An unknown id is assumed to have as many words as most of the known ids beside it.
        width = mode(len(id_.split()) for id_ in ids) if ids else len(words) or 1
        found += ids
        for run in leftovers:
            absent += ("".join(run[n : n + width]).strip() for n in range(0, len(run), width))
    return _present(population, found), list(dict.fromkeys(absent))


def _split(words: list[str], known: set[str]) -> tuple[list[str], list[list[str]]]:
    """The known ids among the words, and the runs of words between them."""
    ids: list[str] = []
    leftovers: list[list[str]] = [[]]
    start = 0
    while start < len(words):
        if id_ := next((run for run in _runs(words, start) if run.lower() in known), None):
            ids.append(id_)
            leftovers.append([])
            start += len(id_.split())
        else:
            leftovers[-1].append(words[start])
            start += 1
    return ids, leftovers


def _runs(words: list[str], start: int) -> list[str]:
    """The possible ids that begin at a word, the longest first. The whole term is always
    possible."""
    ends = [*range(min(len(words), start + MOST_WORDS_IN_AN_ID), start, -1)]
    if start == 0:
        ends.insert(0, len(words))
    return ["".join(words[start:end]).strip() for end in ends]


def _present(population: Population, ids: Sequence[str]) -> list[str]:
    listed = population.unfiltered().where(Listed(tuple(ids)))
    return ask(listed, "FROM members ORDER BY patient_id")["patient_id"].to_list()


def _group(population: Population, name: str, stored: Version) -> Group:
    conditions: list[SavedCondition] = []
    for condition in json.loads(stored.definition):
        if "values" in condition:
            conditions.append(OneOf(condition["field"], tuple(condition["values"])))
        elif condition:
            conditions.append(Between(**condition))
        elif population.viewer.sites is None:
            conditions.append(Listed(tuple(stored.ids)))
        else:
            conditions.append(Listed(tuple(_present(population, stored.ids))))
    saved_at = datetime.fromisoformat(stored.saved_at)
    return Group(name, stored.name, tuple(conditions), stored.version, saved_at, stored.saved_by)
