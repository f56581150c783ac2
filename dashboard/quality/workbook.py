"""The workbook in which a site answers its queries, and the reading of what comes back."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from etl.reading.sheets import Sheet, parse_sheets
from etl.reading.spelling import plain
from warehouse.errors import UserError
from warehouse.export import to_excel
from warehouse.read.quality.data_queries import histories
from warehouse.store.decisions.query_events import CONFIRMED, FIXED, SENT

CORRECT, CORRECTED = "Correct as recorded", "Corrected"
SPELLINGS = {
    CORRECT: (CORRECT, CONFIRMED, "confirmed"),
    CORRECTED: (CORRECTED, FIXED, "will be corrected"),
}
ANSWERS = {plain(each): answer for answer, spellings in SPELLINGS.items() for each in spellings}
WIDTHS = {
    **{"Patient": 14, "Problem": 34, "Details": 60, "What to do": 36, "Answer": 20},
    **{"Comment": 36, "File and line": 26, "Raised on": 11, "Site": 18, "Query": 23},
}
READ_BACK = {"Query": "reference", "Answer": "written", "Comment": "note"}
IF_STORED = f"Answer “{CORRECT}”, or correct it in your own system and answer “{CORRECTED}”."
IF_NOT_STORED = (
    f"This could not be loaded. Correct it in your own system and answer “{CORRECTED}”, or "
    "explain under Comment."
)
HOW_TO_ANSWER = "Choose an answer from the list. You may sort the rows, but keep the Query column."
# The fingerprint ties an answer to the values that were asked about.
REFERENCE = pl.format("Q-{}-{}", "query_id", "fingerprint")


def write_workbook(queries: pl.DataFrame, *, simulated: bool) -> bytes:
    queries = queries.sort("patient_id", "problem", "details", nulls_last=True)
    columns = {
        "Patient": pl.col("patient_id"),
        "Problem": pl.col("problem"),
        "Details": pl.col("details"),
        "What to do": pl.when("is_stored").then(pl.lit(IF_STORED)).otherwise(pl.lit(IF_NOT_STORED)),
        "Answer": pl.lit(None, pl.String),
        "Comment": pl.lit(None, pl.String),
        "File and line": pl.col("source"),
        "Raised on": pl.col("raised_at").dt.date(),
        "Site": pl.col("site"),
        "Query": REFERENCE,
    }
    rows = queries.select(**columns)

    def lay_out(workbook: Workbook, sheet: Worksheet) -> None:
        # Formatted as text, so that Excel makes no date or formula of what a site types.
        text = {"text_wrap": True, "valign": "top", "num_format": "@"}
        for position, name in enumerate(rows.columns):
            shade = {"bg_color": "#FFF8DC"} if name in ("Answer", "Comment") else {}
            sheet.set_column(position, position, WIDTHS[name], workbook.add_format(text | shade))
        answer = rows.columns.index("Answer")
        line = 1
        for is_stored, run in groupby(queries["is_stored"]):
            first, line = line, line + len(list(run))
            source = list(SPELLINGS) if is_stored else [CORRECTED]
            choices = {"validate": "list", "source": source, "input_message": HOW_TO_ANSWER}
            sheet.data_validation(first, answer, line - 1, answer, choices)
        sheet.autofilter(0, 0, rows.height, rows.width - (0 if simulated else 1))

    return to_excel(rows.with_columns(Data=pl.lit("simulated")) if simulated else rows, lay_out)


@dataclass(frozen=True)
class Answers:
    new: pl.DataFrame
    """Queries with the `status`, `answer` and `note` that the site gave them."""
    passed_over: dict[str, int]
    """The number of rows that change nothing, by reason."""
    unclear: list[str]
    """A sentence for each row that someone has to check."""


def read_answers(file: str, content: bytes, queries: pl.DataFrame) -> Answers:
    """Match a workbook's rows with `queries`, which are all that the reader may answer."""
    found = [rows for rows in map(_answer_rows, parse_sheets(file, content)) if rows is not None]
    if not found:
        raise UserError(f"{file} has no Query and Answer columns. Is it a site's workbook?")
    known = {row["query_id"]: row for row in queries.to_dicts()}
    loaded = _answers_since_sent(queries)
    given = pl.concat(found).unique(READ_BACK.values(), keep="first", maintain_order=True)
    filled = given.filter(pl.col("written").is_not_null() | pl.col("note").is_not_null())
    twice = filled.filter(pl.col("reference").is_duplicated())["reference"]
    new, unclear, passed_over = [], [], Counter({"left blank": given.height - filled.height})
    for line, reference, written, note in filled.rows():
        query_id, _, fingerprint = (reference or "").removeprefix("q-").partition("-")
        query, answer = known.get(query_id), ANSWERS.get(plain(written or ""))
        if query is None:
            unclear.append(f"Line {line}: its query is not in this cohort, or you may not see it.")
        elif written and not answer:
            unclear.append(f"Line {line}: “{written}” is neither “{CORRECT}” nor “{CORRECTED}”.")
        elif reference in twice:
            unclear.append(f"Line {line}: another line answers the same query differently.")
        elif (query_id, fingerprint, answer, note) in loaded:
            passed_over["already loaded"] += 1
        elif query["status"] == FIXED:
            passed_over["already fixed"] += 1
        elif fingerprint != query["fingerprint"]:
            passed_over["about values that have since changed"] += 1
        elif answer == CORRECT and not query["is_stored"]:
            unclear.append(
                f"Line {line}: the site answered “{CORRECT}”, but Ranvier cannot store that value, "
                "so the query is not confirmed. Ask the site for a correction, or close the query."
            )
            new.append({**query, "answer": answer, "note": note})
        else:
            status = {CORRECT: CONFIRMED, CORRECTED: SENT}.get(answer or "", query["status"])
            new.append({**query, "status": status, "answer": answer, "note": note})
    return Answers(pl.DataFrame(new, queries.schema), dict(+passed_over), unclear)


def _answer_rows(sheet: Sheet) -> pl.DataFrame | None:
    """A sheet's answers. The header may be on any line, since a sort can take it along."""
    cells = sheet.cells
    for row in cells.iter_rows(named=True):
        line = row.pop("line")
        positions = {plain(cell): position for position, cell in row.items() if cell}
        if {"query", "answer"} <= positions.keys():
            columns = {
                name: pl.col(positions[plain(title)]) if plain(title) in positions else pl.lit(None)
                for title, name in READ_BACK.items()
            }
            return (
                cells.remove(line=line)
                .select("line", **{name: cell.cast(pl.String) for name, cell in columns.items()})
                .with_columns(pl.col("reference").str.to_lowercase())
            )
    return None


def _answers_since_sent(queries: pl.DataFrame) -> set[tuple[str | None, ...]]:
    """The answers loaded since each query was last sent.

    They are skipped if they come again, so that an old workbook cannot undo a later decision.
    """
    answers: dict[str, list[tuple[str | None, ...]]] = {}
    events = histories(queries).select("query_id", "fingerprint", "answer", "note", "status")
    for query_id, fingerprint, answer, note, status in events.rows():
        if (status, answer, note) == (SENT, None, None):
            answers[query_id] = []
        else:
            answers.setdefault(query_id, []).append((query_id, fingerprint, answer, note))
    return {answer for given in answers.values() for answer in given}
