"""CoralNet's annotation export: a row for each point."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from zoo.data.cells import parse_whole
from zoo.data.photo_names import PHOTO_COLUMNS, Parts, parts_of
from zoo.data.points.point_set import PointCount
from zoo.data.streams import Skipped
from zoo.data.tables import Row, Table, find_table, open_table, require_text
from zoo.registry.errors import BadFile

NAME_COLUMNS = ("name", *PHOTO_COLUMNS)
X_COLUMNS = ("column", "col")
LABEL_COLUMNS = ("label_code", "label", "label_id")
MACHINE = "robot"
MAX_COORDINATE = 2**31 - 1


@dataclass
class Tally:
    name: str
    first: Row
    labels: list[str] = field(default_factory=list)
    coordinates: list[int] = field(default_factory=list)
    guesses: int = 0
    unlabelled: int = 0
    fault: BadFile | None = None


def open_export(path: Path) -> Table | None:
    """`None` if the file is some other table."""
    table = find_table(path, ["row"])
    if table and table.first_of(X_COLUMNS) and table.first_of(NAME_COLUMNS):
        return open_table(path, ["row"])
    if "annotations" in path.stem.casefold():
        require_text(path)
    return None


def coordinate(text: str) -> int:
    number = parse_whole(text)
    if number is None or not 0 <= number <= MAX_COORDINATE:
        raise ValueError(f"{text!r} is not a pixel's position, counted from 0.")
    return number


def point_rows(table: Table) -> Iterator[tuple[str, Row]]:
    """Each point's row, with the name of its photo."""
    name = table.first_of(NAME_COLUMNS) or ""
    for row in table:
        if row[name]:
            yield row[name], row
        elif any(row[axis][:1].isdigit() for axis in axes_of(table)):  # else a remark, or units
            raise BadFile(table.path, f"line {row.line} names no photo. Fill in every row's Name.")


def axes_of(table: Table) -> tuple[str, str]:
    return table.first_of(X_COLUMNS) or "", "row"


def read_positions(path: Path) -> dict[str, list[list[int]]]:
    """Each photo's points as x and y, whether they are labelled or not."""
    if not (table := path.is_file() and open_export(path)):
        raise BadFile(path, "is not a table of points. It needs the columns Name, Row and Column.")
    found, axes = defaultdict(list), axes_of(table)
    for name, row in point_rows(table):
        found[name].append([row.parsed(axis, coordinate) for axis in axes])
    return found


def read_coralnet(table: Table, skipped: Skipped) -> list[PointCount]:
    """A bad row costs its photo, whose cover would be wrong without it."""
    axes, label = axes_of(table), table.first_of(LABEL_COLUMNS)
    if label is None:
        raise BadFile(table.path, "has points but no column named Label or Label code.")
    by_key: dict[Parts, Tally] = {}
    by_name: dict[str, Tally] = {}
    for name, row in point_rows(table):
        if (tally := by_name.get(name)) is None:
            tally = by_name[name] = by_key.setdefault(parts_of(name), Tally(name, row))
        try:
            xy = [row.parsed(axis, coordinate) for axis in axes]
        except BadFile as error:
            tally.fault = tally.fault or error
            continue
        if not row[label]:
            tally.unlabelled += 1
        elif row.get("annotator", "").casefold() == MACHINE:
            tally.guesses += 1
        else:
            tally.labels.append(sys.intern(row[label]))
            tally.coordinates += xy
    found = []
    for tally in by_key.values():
        photo = tally.name.replace("\\", "/")
        if tally.fault:
            skipped.add(BadFile(table.path, f"{photo} is left out: {tally.fault.reason}"))
            continue
        points = np.array(tally.coordinates, np.int32).reshape(-1, 2)
        counted = (tally.labels, tally.guesses, tally.unlabelled)
        found.append(PointCount(photo, table.path, points, *counted, row=tally.first))
    return found
