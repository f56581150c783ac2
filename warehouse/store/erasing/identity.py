"""Recognises a patient's id in other spellings, and masks it in text."""

import re
import unicodedata
from collections.abc import Collection

MASK = "(withdrawn)"
NAMED_AS_A_PATIENT = re.compile(
    r"(?<![^\W_])(?:patients?|pat\.?|pts?\.?|id)(?:[ _](?:id|no\.?|nr\.?|number))?[ _:#-]+"
    r"(?:[^\W_]+(?:, ?| and | or ))*[^\s_]+",
    re.IGNORECASE,
)
"""Where a short id is no score, year or word, as in "pt 217" or "patients 3, 5 and 8"."""


def unsuffixed(patient_id: str) -> str:
    """The id as it was in its file, if a load told two rows apart as `217#1` and `217#2`."""
    return re.sub(r"#\d+$", "", patient_id)


def normalised_id(patient_id: str) -> str:
    """The id without differences of case, punctuation or leading zeros: `AB-012` gives `ab 12`."""
    text = unicodedata.normalize("NFKC", unsuffixed(patient_id)).casefold()
    parts = re.findall(r"\d+|[^\W\d_]+", re.sub(r"^(\d+)[.,]0$", r"\1", text))
    return " ".join(part.lstrip("0") or "0" for part in parts) or text


def masked(text: str, patient_ids: Collection[str], mask: str = MASK) -> str:
    """The text with each of these ids replaced by the mask, where the id stands as whole words."""
    for id_ in sorted({unsuffixed(id_) for id_ in patient_ids}, key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(id_)}(?![^\W_])", mask, text, flags=re.IGNORECASE)
    return text


def masked_in_a_sentence(text: str, patient_ids: Collection[str], mask: str = MASK) -> str:
    """The text with each distinctive id masked, and each short id where it names a patient."""
    # A short id must have its own letter case, so "the patient has" does not name patient HAS.
    short = [id_ for id_ in patient_ids if unsuffixed(id_) in text and not is_distinctive(id_)]
    text = masked(text, list(filter(is_distinctive, patient_ids)), mask)
    return NAMED_AS_A_PATIENT.sub(lambda words: masked(words[0], short, mask), text)


def is_distinctive(patient_id: str) -> bool:
    """Whether the id is unlikely to be confused with a score, a year or a short word in a
    sentence."""
    id_ = unsuffixed(patient_id)
    return len(id_) > len("2024") or (any(map(str.isalpha, id_)) and any(map(str.isdigit, id_)))


def word_runs(name: str, most_words: int | None = None) -> set[str]:
    """Each run of whole words in a file's name, since any of them could be an id."""
    words = list(re.finditer(r"[^\W_]+", name))
    runs = ((one, last) for n, one in enumerate(words) for last in words[n:][:most_words])
    return {name[one.start() : last.end()] for one, last in runs}
