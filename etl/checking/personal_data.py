"""Refuses to keep an extra column that could identify a patient. No refusal quotes a cell."""

import re

import polars as pl

from etl.mapping.headers import Match
from etl.reading.spelling import plain
from warehouse.errors import InputError

MOST_CATEGORIES = 100
LONGEST_UNIQUE_TEXT = 60
PERSONAL_HEADER = re.compile(
    r"((pat(ient)?|subject|participant|first|last|sur|fore|given|family|full|middle|maiden|nick|f|l"
    r"|för|efter|etter|vor|nach|familien|voor|achter|pré|pre|cog)s?)*"
    r"(names?|namn|navn|naam|nom|nome|nombre|apellidos?|initials)((of|du|del)?pa[ct]iente?)?\d?"
    r"|.*(add?ress|phone|telefon|email|postcode|postalcode|zipcode|personnummer|socialsecurity"
    r"|nhsn|dateofbirth|birthdate|nextofkin).*|ssn|mrn|dob|zip|cpr"
)
LIKE_A_NAME = r"^\p{Lu}[\p{L}'’.-]*(,? (\p{Ll}{1,3} )*\p{Lu}[\p{L}'’.-]*)+$"
LIKE_A_FIRST_NAME = r"^\p{Lu}\p{Ll}+(-\p{Lu}\p{Ll}+)?$"
LIKE_A_SENTENCE = r"^\S+(\s+\S+){3}"
LIKE_AN_IDENTIFIER = r"@|^\+?\d([ /-]?\d){6}|\d{7}"
WHAT_CAN_BE_KEPT = (
    "Only categories that patients share, and measurements, can be kept. Leave it out."
)


def refuse_personal(match: Match, cells: pl.Series, ids: pl.Series) -> None:
    held = pl.DataFrame({"id": ids, "cell": cells}).unique()["cell"]
    if reason := _why_personal(match, held):
        raise InputError(f"It cannot be kept, since {reason}.", WHAT_CAN_BE_KEPT)


def _why_personal(match: Match, held: pl.Series) -> str | None:
    """The reason why a column looks personal, or None.

    `held` has each patient's value once. The thresholds are our own.
    """
    own = held.filter(held.is_unique())

    def most_are(pattern: str) -> bool:
        return own.str.contains(pattern).sum() > len(held) / 2

    if any(PERSONAL_HEADER.fullmatch(plain(text)) for text in (match.header, match.column.label)):
        return "its header is that of names, addresses or the like"
    if most_are(LIKE_AN_IDENTIFIER):
        return "it looks like identifiers or dates"
    if most_are(LIKE_A_NAME):
        return "it looks like names"
    if most_are(LIKE_A_SENTENCE) or (own.str.len_chars() > LONGEST_UNIQUE_TEXT).any():
        return "it looks like free text"
    if match.holds_numbers:
        return None
    # Many patients share a first name, so a smaller share of unique ones is enough.
    has_first_names = own.str.contains(LIKE_A_FIRST_NAME).sum() > max(len(held) / 5, 5)
    if held.n_unique() > MOST_CATEGORIES or len(own) > max(len(held) / 2, 5) or has_first_names:
        return (
            f"{len(held):,} patients have {held.n_unique():,} different values, as with names or "
            "free text"
        )
    return None
