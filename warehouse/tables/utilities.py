"""How much someone values each way in which a relapse, treated with steroids or not, can end.

The outcomes are those of Caster and Edwards, BMC Neurology 2015;15:206.
"""

from dataclasses import dataclass

from warehouse.schema.inputs import Check, Choice, Column, InputTable, Number
from warehouse.tables.common import PATIENT_ID

OPTIONS = Choice(
    {
        "high dose": ("high", "high-dose methylprednisolone"),
        "low dose": ("low", "low-dose methylprednisolone"),
        "none": ("no treatment", "untreated", "placebo"),
    }
)
RELAPSES = ("reduced", "standard")

LETHAL, PERSISTENT, LIFE_THREATENING = "lethal", "persistent", "life-threatening"
EVERY_SEVERITY = (LETHAL, PERSISTENT, LIFE_THREATENING)
SERIOUS_EFFECTS = {
    "allergy": ("acute severe allergy", (LETHAL, LIFE_THREATENING)),
    "cardiopulmonary": ("cardio-pulmonary distress", EVERY_SEVERITY),
    "diabetes": ("diabetes", EVERY_SEVERITY),
    "haemorrhage": ("gastrointestinal haemorrhage", EVERY_SEVERITY),
    "hepatotoxicity": ("hepatotoxicity", EVERY_SEVERITY),
    "myopathy": ("myopathy", (PERSISTENT, LIFE_THREATENING)),
    "osteonecrosis": ("osteonecrosis", (PERSISTENT,)),
    "pancreatitis": ("pancreatitis", (LETHAL,)),
    "psychosis": ("psychosis", (PERSISTENT, LIFE_THREATENING)),
    "seizure": ("seizure", EVERY_SEVERITY),
    "arrhythmia": ("arrhythmia or cardiac arrest", EVERY_SEVERITY),
}


@dataclass(frozen=True)
class AdverseOutcome:
    name: str
    words: str
    severity: str

    def column(self, relapse: str) -> Column:
        return Column(
            f"{relapse}_{self.name}",
            f"{relapse.capitalize()} relapse with {self.words}",
            Number(low=0, high=1),
            f"The utility of a {relapse} relapse with {self.words}, from 0 (worst) to 1 (best).",
        )


NO_EFFECT = AdverseOutcome("no_effect", "no adverse effect", "no serious effect")
NON_SERIOUS = AdverseOutcome("non_serious", "non-serious effects only", "no serious effect")
SERIOUS = {
    (effect, severity): AdverseOutcome(
        f"{effect}_{severity.replace('-', '_')}", f"{severity} {words}", severity
    )
    for effect, (words, severities) in SERIOUS_EFFECTS.items()
    for severity in severities
}
ADVERSE_OUTCOMES = (NO_EFFECT, NON_SERIOUS, *SERIOUS.values())
UTILITIES = tuple(outcome.column(relapse) for relapse in RELAPSES for outcome in ADVERSE_OUTCOMES)

_LETHAL = ", ".join(
    outcome.column(relapse).name
    for relapse in RELAPSES
    for outcome in SERIOUS.values()
    if outcome.severity == LETHAL
)

TABLE = InputTable(
    name="utilities",
    one_row_is="one utility profile: how much each outcome of a relapse is valued.",
    key=("patient_id",),
    columns=(
        PATIENT_ID,
        *UTILITIES,
        Column(
            "best_treatment",
            "Best option",
            OPTIONS,
            "The option with the highest expected utility in a decision model. It is not what "
            "anyone was given. Numeric codes need a column map.",
        ),
    ),
    needs_one_of=tuple(column.name for column in UTILITIES),
    checks=(
        Check(
            "A standard relapse is valued above a reduced one",
            fails="standard_no_effect > reduced_no_effect",
            applies="standard_no_effect + reduced_no_effect IS NOT NULL",
            says="A standard relapse has {this.standard_no_effect:g}, "
            "and a reduced one {this.reduced_no_effect:g}.",
        ),
        Check(
            "A lethal outcome is valued above the best one, although a higher utility is better",
            fails=f"greatest({_LETHAL}) > reduced_no_effect",
            applies=f"greatest({_LETHAL}) + reduced_no_effect IS NOT NULL",
            says="A reduced relapse with no side effect has only {this.reduced_no_effect:g}.",
        ),
    ),
)
