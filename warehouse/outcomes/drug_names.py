"""Finds drug names in text. Spellings are folded by fixed rules, and never matched by likeness."""

import re
import unicodedata
from collections.abc import Container
from typing import NamedTuple

# How the languages of Europe spell one international name: cladribine, Kladribin, cladribina.
SAME_SOUND = {
    **{"th": "t", "ph": "f", "ch": "k", "c": "k", "x": "ks"},
    **{"y": "i", "z": "s", "ts": "s", "w": "v"},
}
# And how they decline it: natalizumabum, natalizumabem, natalizumabas, natalizumabu.
ENDING = re.compile(r"(?<=.{5})([aeiou]?s|[aeou]m|[aeiou])$")
SALTS = "(hidro)?klorid|hkl|a[ks]etat|fumar(at|saur)|mofetil|(natrium)?(sukinat|fosfat)"
SALT = re.compile(f"({SALTS})$")
LINKING_VOWEL = re.compile(f"(?<=..l)i(?={SALTS})")
LONGEST_NAME_WORDS = 6


class Mention(NamedTuple):
    key: str
    first_word: int
    words: int


def name_key(name: str) -> str:
    """The same for every spelling of a name."""
    return "".join(_words(name))


def mentions(text: str, keys: Container[str]) -> list[Mention]:
    """Each run of whole words that is one of the names, with or without a salt joined to it."""
    words = _words(text)
    found = []
    for first in range(len(words)):
        for count in range(1, min(LONGEST_NAME_WORDS, len(words) - first) + 1):
            run = "".join(words[first : first + count])
            forms = (run, ENDING.sub("", SALT.sub("", run)))
            found += [Mention(form, first, count) for form in forms if form in keys]
    return found


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", re.sub("[®™]", " ", text)).casefold()
    folded = "".join(letter for letter in letters if not unicodedata.combining(letter))
    for spelling, sound in SAME_SOUND.items():
        folded = folded.replace(spelling, sound)
    folded = re.sub(r"([a-z])\1", r"\1", folded)
    folded = LINKING_VOWEL.sub("", folded)
    return [ENDING.sub("", word) for word in re.findall(r"[^\W\d_]+|\d+", folded)]
