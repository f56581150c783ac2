"""Recognises the names of months in the languages of Europe."""

import unicodedata
from collections.abc import Iterable
from functools import cache

from babel.dates import get_month_names

LANGUAGES = (
    *("en", "sv", "da", "nb", "fi", "is", "de", "de_AT", "nl", "fr", "es", "ca", "pt", "it", "ro"),
    *("pl", "cs", "sk", "sl", "hr", "sr_Latn", "hu", "et", "lv", "lt"),
    *("el", "tr", "ru", "uk", "bg"),
)
AS_WINDOWS_WRITES = {"de": {"mrz": 3}}


def months_named(words: Iterable[str]) -> dict[str, int]:
    """The month that each word names.

    Where languages disagree about a word, the language that knows most of the other words decides.
    If that is a tie, the word is left out.

    >>> months_named(["maj", "okt"])
    {'maj': 5, 'okt': 10}
    >>> months_named(["listopad"])  # November in Polish, but October in Croatian.
    {}
    >>> months_named(["listopad", "styczeń"])["listopad"]
    11
    """
    words = list(dict.fromkeys(words))
    if len(english := _known_in("en", words)) == len(words):
        return english
    readings = [_known_in(language, words) for language in LANGUAGES]
    named = {}
    for word in words:
        knowing = [reading for reading in readings if word in reading]
        most = max(map(len, knowing), default=0)
        if len(months := {reading[word] for reading in knowing if len(reading) == most}) == 1:
            named[word] = months.pop()
    return named


def _known_in(language: str, words: list[str]) -> dict[str, int]:
    months = _abbreviations(language)
    return {word: months[folded] for word in words if (folded := _folded(word)) in months}


@cache
def _abbreviations(language: str) -> dict[str, int]:
    """The month for each prefix of three or more letters that only one month's name has."""
    beginnings = {
        (_folded(name)[:length], month)
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for month, name in get_month_names(width, context, language).items()
        for length in range(3, len(name) + 1)
    }
    months = dict(beginnings)
    doubtful = {text for text, month in beginnings if months[text] != month}
    certain = {text: month for text, month in months.items() if text not in doubtful}
    return certain | AS_WINDOWS_WRITES.get(language, {})


def _folded(word: str) -> str:
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", word.casefold())))
