"""Finds drug names in text. Spellings are normalised by fixed rules, with no fuzzy matching."""

import re
import unicodedata
from collections.abc import Container, Iterable
from functools import cache, lru_cache
from typing import NamedTuple

# How the languages of Europe spell one international name: cladribine, Kladribin, cladribina.
SAME_SOUND = {
    # A final "th" stays, or ACTH would be the word "act".
    **{r"th\B": "t", "ph": "f", "ch": "k", "c": "k", "x": "ks"},
    **{"y": "i", "z": "s", "ts": "s", "w": "v"},
}
# The grammatical endings of those languages: natalizumabum, natalizumabem, natalizumabas.
ENDING = re.compile(r"(?<=.{5})([aeiou]?s|[aeou]m|[aeiou])$")
SALTS = "(hidro)?klorid|hkl|a[ks]etat|fumar(at|saur)|mofetil|(natrium)?(sukinat|fosfat)"
SALT = re.compile(f"({SALTS})$")
LINKING_VOWEL = re.compile(f"(?<=..l)i(?={SALTS})")
LONGEST_NAME_WORDS = 6
# These negate a name that follows them, or one before them if they end the text. So "no Tysabri"
# and "Tysabri: no" are negated, and "Tysabri, no side effects" is not.
NEGATING_WORDS = (
    *("no", "not", "non", "never", "without", "ej", "inte", "ingen", "utan", "kein", "keine"),
    *("nicht", "ohne", "geen", "niet", "zonder", "sin", "pas", "sans", "senza", "nie", "bez"),
)
# These negate a name wherever they stand.
NEGATING_PHRASES = (
    *("naive", "declined", "refused", "contraindicated", "interferon-free", "steroid-free"),
    *("not started", "not given", "not taken", "never started", "never given", "never taken"),
    *("not treated with", "no treatment with", "no therapy with"),
)


class Mention(NamedTuple):
    key: str
    first_word: int
    words: int

    @property
    def positions(self) -> set[int]:
        return set(range(self.first_word, self.first_word + self.words))


@lru_cache(maxsize=5000)
def name_key(name: str) -> str:
    """The normalised form of a drug's name, which is the same for all of its spellings."""
    return "".join(_words(name))


def mentions(text: str, keys: Container[str]) -> list[Mention]:
    """Each run of whole words that is one of the names, with or without a salt joined to it.

    They are in the order of the text. A name inside a longer one, as "interferon" is inside
    "interferon alfa", is left out.
    """
    words = _words(text)
    found = []
    for first in range(len(words)):
        for count in range(1, min(LONGEST_NAME_WORDS, len(words) - first) + 1):
            run = "".join(words[first : first + count])
            forms = (run, ENDING.sub("", SALT.sub("", run)))
            found += [Mention(form, first, count) for form in forms if form in keys]
    return [one for one in found if not any(one.positions < other.positions for other in found)]


def contains_any(text: str, phrases: Iterable[str]) -> bool:
    return bool(mentions(text, _keys(tuple(phrases))))


def follows_with(text: str, name: Mention) -> bool:
    """Whether the name comes straight after "with", as a premedication does."""
    return _words(text)[: name.first_word][-1:] == _words("with")


def is_negated(text: str, name: Mention) -> bool:
    """Whether the text says that the patient did not get what it names."""
    last_word = len(_words(text)) - 1
    words = (
        word
        for word in mentions(text, _keys(NEGATING_WORDS))
        if word.first_word < name.first_word or word.first_word == last_word
    )
    negations = (*words, *mentions(text, _keys(NEGATING_PHRASES)))
    # The "naive" of "treatment naive" is part of that name.
    return any(not negation.positions <= name.positions for negation in negations)


@cache
def _keys(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(name_key, names))


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", re.sub("[®™]", " ", text)).casefold()
    folded = "".join(letter for letter in letters if not unicodedata.combining(letter))
    for spelling, sound in SAME_SOUND.items():
        folded = re.sub(spelling, sound, folded)
    folded = re.sub(r"([a-z])\1", r"\1", folded)
    folded = LINKING_VOWEL.sub("", folded)
    return [ENDING.sub("", word) for word in re.findall(r"[^\W\d_]+|\d+", folded)]
