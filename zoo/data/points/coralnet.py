"""CoralNet's annotation export: a row for each point."""

import sys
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


def read_coralnet(table: Table, skipped: Skipped) -> list[PointCount]:
    """A bad row costs its photo, whose cover would be wrong without it."""
    name, label = table.first_of(NAME_COLUMNS) or "", table.first_of(LABEL_COLUMNS)
    if label is None:
        raise BadFile(table.path, "has points but no column named Label or Label code.")
    axes = (table.first_of(X_COLUMNS) or "", "row")
    by_key: dict[Parts, Tally] = {}
    by_name: dict[str, Tally] = {}
    for row in table:
        if not row[name]:
            if not any(row[axis][:1].isdigit() for axis in axes):  # a remark, or a row of units
                continue
            raise BadFile(table.path, f"line {row.line} names no photo. Fill in every row's Name.")
        if (tally := by_name.get(row[name])) is None:
            tally = by_name[row[name]] = by_key.setdefault(parts_of(row[name]), Tally(row))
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
        photo = tally.first[name].replace("\\", "/")
        if tally.fault:
            skipped.add(BadFile(table.path, f"{photo} is left out: {tally.fault.reason}"))
            continue
        points = np.array(tally.coordinates, np.int32).reshape(-1, 2)
        counted = (tally.labels, tally.guesses, tally.unlabelled)
        found.append(PointCount(photo, table.path, points, *counted, row=tally.first))
    return found
