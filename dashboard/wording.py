"""Words and numbers as pages show them."""

import re
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from warehouse.wording import counted as counted

WORD_JOINER = "\u2060"
LEADING_FINDINGS = 3
MODELS_VIEW = "The model's view"


def escaped(text: object) -> str:
    """Escape users' text, for anything that Streamlit reads as Markdown.

    Backslashes stop the syntax. Links, emoji and icons are found after those are removed, so an
    invisible joiner breaks them up. A release such as ours@2026 is no link, and gets no joiner, so
    that a command which names it can be copied.

    >>> [WORD_JOINER in escaped(text) for text in ("ann@example.org", "ours@2026.")]
    [True, False]
    """
    unlinked = re.sub(
        r"(:(?=\S)|@(?=\S*\.\S)|(?i:www)(?=\.))", rf"\1{WORD_JOINER}", " ".join(str(text).split())
    )
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", unlinked)


def bullets(lines: Iterable[str]) -> str:
    """Plain texts as a Markdown list."""
    return "\n".join(f"- {escaped(line)}" for line in lines)


def call_in_words(call: str, classes: Sequence[str]) -> str:
    """Name a conformal set by its classes, for Details."""
    return sentence(" or ".join(classes) if call == "both" else call)


def view_in_words(call: str) -> str:
    """Name a conformal set for a clinician's list, under the heading `MODELS_VIEW`."""
    unusual = "Unusual case"
    return {"both": "Undecided", "neither": unusual, "no class": unusual}.get(call, sentence(call))


def percent(share: float | None) -> str:
    """Format a share as a whole percentage. Only exactly 0 and 1 are written as 0% and 100%."""
    if share is None:
        return "–"
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def left_out_in_words(reasons: Mapping[str, int], noun: str = "patient") -> str:
    """A sentence that says how many an estimate leaves out, and why."""
    if not reasons:
        return f"No {noun} is left out."
    why = (
        f"{reason} ({count:,})" if len(reasons) > 1 else reason for reason, count in reasons.items()
    )
    total = sum(reasons.values())
    return f"{counted(total, noun)} {'is' if total == 1 else 'are'} left out: {'; '.join(why)}."


def sentence(text: str) -> str:
    """Capitalise the first letter, leaving `RRMS` as it is."""
    return text[:1].upper() + text[1:]


def record_title(patient_id: str, record_id: str) -> str:
    """A record's id without the patient's id: its date, and whatever else is in its key.

    This form is for URLs. Pages show `Record.title`, whose date is as exact as it was recorded.
    """
    return record_id.removeprefix(patient_id).strip("|").replace("|", ", ")


def record_part(patient_id: str, record_id: str) -> str:
    """The part of a record's key after its date, such as the eye. Most records have none."""
    return record_title(patient_id, record_id).partition(", ")[2]


def leading_findings(findings: pl.DataFrame) -> list[str]:
    """Name the findings that move an estimate most, in one sentence for each direction."""
    leading = findings.filter(pl.col("shap") != 0).head(LEADING_FINDINGS)
    named: dict[str, list[str]] = {}
    for label, shown, shap, outside in leading.select("label", "shown", "shap", "outside").rows():
        beyond = ", beyond the model's training data" if outside else ""
        value = shown.replace(" (", ", ").replace(")", "")
        named.setdefault("Raising" if shap > 0 else "Lowering", []).append(
            f"{label} ({value}{beyond})"
        )
    return [f"{way} the estimate: {', '.join(each)}." for way, each in named.items()]
