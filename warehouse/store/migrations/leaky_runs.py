"""Recognises runs of format 1 whose training data leaked the label.

Format 1 chose the course study's training visits by their label, so those models learnt from the
calendar. They still open, but must be trained again before they score anyone.
"""

from collections.abc import Collection

LEAK = "an earlier Ranvier taught it to misread anything newly recorded"
LEAKY_EXCLUSION = "RRMS in the last two years of follow-up"


def is_leaky(protocol: str, exclusion_reasons: Collection[str]) -> bool:
    return protocol == "default" and LEAKY_EXCLUSION in exclusion_reasons
