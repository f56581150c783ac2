"""What each drug is: from the shipped file, the registry's own, and the names assigned to them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import polars as pl

from warehouse.errors import UserError
from warehouse.home import write_durably
from warehouse.outcomes.drug_names import (
    Mention,
    contains_any,
    follows_with,
    is_negated,
    mentions,
    name_key,
)
from warehouse.settings import SettingsFile, editable, own_settings, settings_path, shipped

DRUG_CLASSES = (
    *("first-line", "second-line", "relapse treatment", "stem cell", "other"),
    *("symptomatic", "no treatment"),
)
EFFICACY_TIERS = ("moderate", "high")
USUAL_EFFICACY = {"first-line": "moderate", "second-line": "high", "stem cell": "high"}
DURATIONS = {
    "months after the last dose": "months_after_last_dose",
    "months from the first dose": "months_from_first_dose",
    "months after a single dose": "months_after_single_dose",
}
QUALIFIERS = "another therapy with"
SECTIONS = (*DRUG_CLASSES, QUALIFIERS, "efficacy", *DURATIONS)
SHIPPED_CLASSES = Path(__file__).with_name("drug_classes.toml")
ASSIGNED_FILE = "assigned_drugs.toml"
CLASSIFIED = {
    "drug": pl.String,
    "generic_name": pl.String,
    "drug_class": pl.String,
    "recognised": pl.Boolean,
    "efficacy": pl.String,
    **dict.fromkeys(DURATIONS.values(), pl.Float64),
}


class Drug(NamedTuple):
    generic_name: str
    drug_class: str


def classify(drugs: Iterable[str]) -> pl.DataFrame:
    """Each drug as it was written, with its generic name, class, efficacy and duration."""
    formulary = _formulary()
    return pl.DataFrame([formulary.describe(drug) for drug in drugs], CLASSIFIED, orient="row")


def unknown_drugs(drugs: Iterable[str]) -> list[str]:
    """The drug texts, as they were written, that do not name exactly one known drug."""
    return classify(sorted(set(drugs))).filter(~pl.col("recognised"))["drug"].to_list()


def known_drugs() -> list[Drug]:
    """The drugs to which a name can be assigned, by generic name."""
    return sorted(Drug(*entry) for entry in _formulary().classes.items())


def assigned_drugs() -> dict[str, Drug]:
    """Each name that an analyst has assigned, as it was written."""
    file = own_settings(ASSIGNED_FILE)
    if file is None:
        return {}
    return {
        name: Drug(generic, drug_class)
        for drug_class, drugs in _read(file).items()
        for generic, names in drugs.items()
        for name in _names(file, generic, names)
    }


def assign_drugs(assignments: Mapping[str, Drug | None]) -> None:
    """Saves which drug, known or new, each name means in every cohort. None removes a name's
    assignment."""
    import tomlkit

    kept = {name: drug for name, drug in (assigned_drugs() | dict(assignments)).items() if drug}
    classes = _formulary(with_assigned=False).classes
    sections: dict[str, dict[str, list[str]]] = {}
    for name, (generic, drug_class) in sorted(kept.items()):
        if drug_class not in DRUG_CLASSES or not generic.strip():
            raise UserError(f"'{name}' needs a generic name and one of: {', '.join(DRUG_CLASSES)}.")
        if name in assignments and classes.setdefault(generic, drug_class) != drug_class:
            raise UserError(f"{generic} is in the class '{classes[generic]}', not '{drug_class}'.")
        sections.setdefault(drug_class, {}).setdefault(generic, []).append(name)
    write_durably(settings_path(ASSIGNED_FILE), tomlkit.dumps(sections).encode())


@dataclass
class Formulary:
    generics: dict[str, str] = field(default_factory=dict)
    """The generic name that each name's key means."""
    assigned: dict[str, str] = field(default_factory=dict)
    """The generic name that each assigned name's key means. These names match only a whole text."""
    classes: dict[str, str] = field(default_factory=dict)
    facts: dict[tuple[str, str], str | float] = field(default_factory=dict)
    """Efficacy and durations, by section and generic name."""
    qualifiers: dict[str, list[str]] = field(default_factory=dict)
    """The words that make something another therapy, by generic name or class."""

    def describe(self, drug: str) -> tuple[str | float | bool | None, ...]:
        """A row of `CLASSIFIED` for a drug as it was written."""
        generic = self._generic_of(drug)
        if generic is None:
            return drug, drug, "other", False, None, *(None for _ in DURATIONS)
        drug_class = self.classes[generic]
        efficacy = self.facts.get(("efficacy", generic), USUAL_EFFICACY.get(drug_class))
        if drug_class not in (*USUAL_EFFICACY, "other"):
            efficacy = None
        months = (self.facts.get((section, generic)) for section in DURATIONS)
        return drug, generic, drug_class, True, efficacy, *months

    def _generic_of(self, drug: str) -> str | None:
        if assigned := self.assigned.get(name_key(drug)):
            return assigned
        name = self._deciding_name(drug)
        if name is None or is_negated(drug, name):
            return None
        generic = self.generics[name.key]
        qualifiers = (self.qualifiers.get(key, []) for key in (generic, self.classes[generic]))
        return None if contains_any(drug, chain(*qualifiers)) else generic

    def _deciding_name(self, text: str) -> Mention | None:
        """The drug name that decides what the text means, or None if it has no name or conflicting
        names."""
        names = mentions(text, self.generics)
        generic = {name: self.generics[name.key] for name in names}
        drug_class = {name: self.classes[generic[name]] for name in names}
        placebos = [name for name in names if generic[name] == "placebo"]
        for_ms = [name for name in names if drug_class[name] != "symptomatic"]
        first = next(chain(placebos, for_ms, names), None)
        if first is None or drug_class[first] == "no treatment":
            return first
        others = {name for name in for_ms if generic[name] != generic[first]}
        # A relapse treatment is ignored beside another relapse treatment, or as a premedication.
        incidental = {
            name
            for name in others
            if drug_class[name] == "relapse treatment"
            and (drug_class[first] == drug_class[name] or follows_with(text, name))
        }
        return None if others - incidental else first

    def add(self, file: SettingsFile) -> None:
        """Adds a file's drugs and facts, which replace earlier entries of the same name."""
        classes_here: dict[str, str] = {}
        for section, drugs in _read(file).items():
            for generic, value in drugs.items():
                if section == QUALIFIERS:
                    self.qualifiers[generic] = _names(file, generic, value)
                    continue
                if section not in DRUG_CLASSES:
                    self.facts[section, generic] = self._fact(file, section, generic, value)
                    continue
                self.classes[generic] = section
                for name in (generic, *_names(file, generic, value)):
                    if classes_here.setdefault(name_key(name), section) != section:
                        raise UserError(f"{file}: '{name}' is in two classes. Keep it in one.")
                    self.generics[name_key(name)] = generic
        for section, generic in self.facts:
            if generic not in self.classes:
                raise UserError(f"{file}: '{generic}', under [{section}], is not a generic name.")
        for name in self.qualifiers:
            if name not in (*self.classes, *DRUG_CLASSES):
                raise UserError(f"{file}: '{name}', under [{QUALIFIERS}], is not a drug or class.")

    @staticmethod
    def _fact(file: SettingsFile, section: str, generic: str, value: object) -> str | float:
        if section == "efficacy":
            if value not in EFFICACY_TIERS:
                raise UserError(f'{file}: the efficacy of {generic} is "moderate" or "high".')
            return str(value)
        if not isinstance(value, int | float) or not value >= 0:
            raise UserError(f"{file}: give the {section} of {generic} as a number.")
        return float(value)


def _formulary(*, with_assigned: bool = True) -> Formulary:
    formulary = Formulary()
    for file in dict.fromkeys((shipped(SHIPPED_CLASSES), editable(SHIPPED_CLASSES))):
        formulary.add(file)
    if with_assigned:
        for name, drug in assigned_drugs().items():
            formulary.assigned[name_key(name)] = drug.generic_name
            formulary.classes.setdefault(*drug)
    return formulary


def _read(file: SettingsFile) -> dict[str, dict[str, object]]:
    sections = file.toml()
    for section, drugs in sections.items():
        if section not in SECTIONS or not isinstance(drugs, dict):
            raise UserError(
                f"{file}: '{section}' is not one of the classes: {', '.join(DRUG_CLASSES)}."
            )
    return sections


def _names(file: SettingsFile, generic: str, names: object) -> list[str]:
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise UserError(f'{file}: write the names of {generic} as ["one", "another"].')
    return names
