"""What can be compared: two disease-modifying drugs, or the two efficacy tiers."""

from warehouse.errors import UserError
from warehouse.outcomes.drugs import EFFICACY_TIERS, classify
from warehouse.read.asking import ask
from warehouse.read.population import Population

Arms = tuple[str, str]
"""Two generic names or two tiers. A ratio is of the first arm over the second."""

TIERS: Arms = (EFFICACY_TIERS[1], EFFICACY_TIERS[0])


def find_arms(first: str, second: str) -> Arms:
    """The arms that a user means by two generic names, brand names or tiers."""
    arms = _find_arm(first), _find_arm(second)
    if arms[0] == arms[1]:
        raise UserError(f"Both names mean {arm_title(arms[0])}. Name two different drugs or tiers.")
    if (arms[0] in TIERS) != (arms[1] in TIERS):
        raise UserError("Compare two drugs, or the tiers high and moderate, but not one of each.")
    return arms


def arm_title(arm: str) -> str:
    return f"{arm}-efficacy drugs" if arm in TIERS else arm


def started_drugs(population: Population) -> list[str]:
    """The drugs that these patients have started, ordered by how many starts were observed."""
    drugs = """SELECT generic_name FROM treatment_starts
               GROUP BY ALL ORDER BY count(*) FILTER (entry_day = 0) DESC, generic_name"""
    return ask(population, drugs)["generic_name"].to_list()


def _find_arm(name: str) -> str:
    words = name.lower().replace("-", " ").split()
    if words and words[0] in TIERS and set(words[1:]) <= {"efficacy", "drugs"}:
        return words[0]
    for drug in classify([name]).drop_nulls("efficacy")["generic_name"]:
        return drug
    raise UserError(
        f"'{name}' is not a disease-modifying drug that Ranvier knows. Give a generic or brand "
        "name, such as natalizumab or Tysabri, or the efficacy tier high or moderate."
    )
