"""Tables, read as spreadsheets save them and written so that spreadsheets run nothing."""

import csv
import io
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from zoo.data.class_names import name_key
from zoo.registry.errors import BadFile

SEPARATORS = ",;\t|"
# How far down a title may push the header.
HEADER_LINES = 20


def column_key(header: str) -> str:
    return name_key(header.replace("-", " ")).replace(" ", "_")


def read_table(path: Path, key_columns: Collection[str]) -> list[dict[str, str]]:
    """Rows by lower-case column name. The header is the first row with one of `key_columns`."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise BadFile(path, "is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    headers = []
    try:
        for separator in SEPARATORS:
            rows = list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
            for number, row in enumerate(rows[:HEADER_LINES]):
                names = [column_key(cell) for cell in row]
                if set(names) & set(key_columns):
                    headers.append((sum(map(bool, names)), -number, names, rows[number + 1 :]))
    except csv.Error as error:
        raise BadFile(path, f"is not a CSV table: {error}") from None
    if not headers:
        raise BadFile(path, f"has no column named {' or '.join(key_columns)}")
    _, _, names, body = max(headers, key=lambda header: header[:2])
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise BadFile(path, f"has two columns named {twice[0]}")
    table = []
    for row in body:
        cells = [" ".join(cell.split()) for cell in row]
        if any(cells[len(names) :]):
            raise BadFile(path, f"the row of {cells[0]!r} has more cells than the header")
        if any(cells) and [column_key(cell) for cell in cells] != names:
            table.append(dict(zip(names, cells + [""] * len(names), strict=False)))
    return table


def as_cell(value: Any) -> Any:
    risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if risky else value


def table_csv(rows: Iterable[Mapping[str, Any]]) -> bytes:
    rows, text = list(rows), io.StringIO()
    columns = list(dict.fromkeys(column for row in rows for column in row))
    writer = csv.writer(text)
    writer.writerow(map(as_cell, columns))
    writer.writerows([as_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue().encode()
