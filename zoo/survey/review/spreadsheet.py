"""A review that was kept in a spreadsheet: counts of verdicts for each photo, model and taxon."""

import re
from collections.abc import Iterator
from pathlib import Path

from zoo.data.cells import parse_number, parse_whole, parse_yes_no, plain
from zoo.data.class_names import name_key
from zoo.data.tables import Row, open_table
from zoo.registry.errors import BadFile, UnknownName
from zoo.survey.review.tallies import CORRECT, INCORRECT, UNCERTAIN, Tally

NAMES, COUNTS = ("image", "model", "level", "taxon"), (CORRECT, INCORRECT, UNCERTAIN)
COLUMNS = (*NAMES, "confidence", *COUNTS)
NOTES = ("notes", "note", "comments", "comment")
MOST = 10**9
SUM_ROW = re.compile(r"(grand |sub-? ?)?totals?:?|sum:?|all( images)?")


def parse_count(text: str) -> int:
    """A tick is one."""
    try:
        count = int(parse_yes_no(text) or 0)
    except ValueError:
        count = parse_whole(text) or 0
    if not 0 <= count <= MOST:
        raise ValueError(f"{text!r} is not a count of detections.")
    return count


def parse_confidence(text: str) -> float:
    """NaN where the cell is empty."""
    cell = plain(text)
    number = parse_number(cell.removesuffix("%").strip(), "," if "," in cell else ".")
    if number is None:
        return float("nan")
    number = round(number / 100, 12) if cell.endswith("%") else number
    if not 0 <= number <= 1:
        raise ValueError(f"{text!r} is not from 0 to 1. Write a percentage with its sign, as 85%.")
    return number


def parse_name(text: str) -> str:
    if not text:
        raise ValueError("the cell is empty. Fill it in on every row, and merge no cells.")
    return text


def flagged_in(note: str) -> bool:
    if "duplica" in note.lower() and not re.match(r"\W*duplicate\w*(?![\w?])", note.lower()):
        raise ValueError(
            f"{note!r} may or may not flag a duplicate. Add a yes or no column, duplicate."
        )
    return "duplica" in note.lower()


def counts_duplicates(rows: list[Row], column: str) -> bool:
    """Whether the column counts duplicates beside the other verdicts, or flags whole rows."""
    numbered = [
        row for row in rows if row[column][:1].isdigit() and row.parsed(column, parse_count)
    ]
    return any(
        row.parsed(column, parse_count) > 1
        or not any(row.parsed(each, parse_count) for each in COUNTS)
        for row in numbered
    )


def verdicts_of(row: Row, column: str | None, counted: bool) -> list[int]:
    """Correct, incorrect, uncertain and duplicate."""
    counts = [row.parsed(each, parse_count) for each in COUNTS]
    if column and counted:
        return [*counts, row.parsed(column, parse_count)]
    notes = (row.parsed(each, flagged_in) for each in NOTES)
    flagged = row.parsed(column, parse_yes_no) if column else any(notes)
    return [0, 0, 0, sum(counts)] if flagged else [*counts, 0]


def is_sum(row: Row) -> bool:
    given = [name_key(row[column]) for column in NAMES if row[column]]
    return len(given) < len(NAMES) and any(map(SUM_ROW.fullmatch, given))


def rows_by(rows: list[Row], reviewer: str | None, path: Path) -> list[Row]:
    names = [row.get("reviewer", "") for row in rows]
    if reviewer is None:
        return rows
    if name_key(reviewer) not in map(name_key, names):
        raise UnknownName(f"reviewer in {path}:", reviewer, filter(None, names))
    return [row for row in rows if name_key(row["reviewer"]) == name_key(reviewer)]


def read_review(path: Path, reviewer: str | None = None) -> Iterator[Tally]:
    table = open_table(path, COLUMNS)
    if missing := [column for column in COLUMNS if column not in table.columns]:
        raise BadFile(path, f"has no column named {missing[0]}. It needs {', '.join(COLUMNS)}.")
    judges: dict[tuple[str, ...], Row] = {}
    rows = [row for row in rows_by(list(table), reviewer, path) if not is_sum(row)]
    duplicates = table.first_of(("duplicate", "duplicates"))
    counted = duplicates is not None and counts_duplicates(rows, duplicates)
    for row in rows:
        correct, incorrect, uncertain, duplicate = counts = verdicts_of(row, duplicates, counted)
        if not any(counts):  # a photo in which the model found nothing, or a footnote
            continue
        image, model, level, taxon = (row.parsed(column, parse_name) for column in NAMES)
        confidence = row.parsed("confidence", parse_confidence)
        first = judges.setdefault((*(name_key(row[each]) for each in NAMES), str(confidence)), row)
        if name_key(first.get("reviewer", "")) != name_key(row.get("reviewer", "")):
            raise BadFile(
                path,
                f"lines {first.line} and {row.line} are two reviewers' verdicts on the same "
                "detections, which would count twice. Choose one with --reviewer.",
            )
        names = name_key(image), model, name_key(level).rstrip("."), taxon
        yield Tally(*names, confidence, correct, incorrect, uncertain, duplicate, sum(counts))
