"""Finds what is wrong with a data set before it trains anything."""

import io
import os
from collections import Counter
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageOps

from zoo.data.curation.inventory import Entry, take_inventory
from zoo.data.curation.looks import alike_pairs, grouped
from zoo.data.decode import read_photo
from zoo.data.outputs import output_folder
from zoo.data.streams import Skipped
from zoo.data.tables import table_csv
from zoo.data.taxonomy import find_taxonomy

FAULTS = ("blurred", "dark", "turbid", "tiny")
CELL, CAPTION, COLUMNS, SHEET_LIMIT = (220, 165), 30, 6, 120


def contact_sheet(flagged: list[tuple[str, Path]]) -> bytes:
    width, height = CELL[0] + 6, CELL[1] + CAPTION + 6
    size = (min(len(flagged), COLUMNS) * width, -(-len(flagged) // COLUMNS) * height)
    sheet, file = Image.new("RGB", size, "white"), io.BytesIO()
    for place, (flag, path) in enumerate(flagged):
        x, y = place % COLUMNS * width + 3, place // COLUMNS * height + 3
        sheet.paste(
            ImageOps.contain(Image.fromarray(read_photo(path, CELL[0]).pixels), CELL),
            (x, y + CAPTION),
        )
        ImageDraw.Draw(sheet).text(
            (x, y), f"{flag}\n{path.name[-34:]}", "black", font_size=12, spacing=2
        )
    sheet.save(file, "JPEG", quality=85)
    return file.getvalue()


def class_counts(entries: list[Entry], classes: list[str]) -> dict[str, dict[str, int]]:
    splits = dict.fromkeys(entry.split for entry in entries)
    photos = Counter(name for entry in entries for name in entry.taxa)
    by_split = Counter((name, each.split) for each in entries for name in each.taxa.elements())
    return {
        name: {"images": photos[name], **{split: by_split[name, split] for split in splits}}
        for name in classes
    }


def check_data(
    path: str | Path,
    out: str | Path | None = None,
    level: str = "",
    taxonomy: str | Path | None = None,
) -> dict[str, Any]:
    """Duplicates, poor photos, broken annotations and class counts. Nothing in `path` is changed.

    `out` is a folder for `flags.csv` and a contact sheet of the flagged photos.
    """
    path, skipped = Path(path), Skipped()
    table = find_taxonomy(path, taxonomy)
    inventory = take_inventory(path, skipped, lambda name: table.at(level, name))
    entries, root = inventory.entries, path if path.is_dir() else path.parent
    names = [Path(os.path.relpath(entry.item.photo, root)).as_posix() for entry in entries]
    looks = {index: entry.look for index, entry in enumerate(entries) if entry.look}
    alike = grouped(len(entries), alike_pairs([entry.look for entry in entries]))
    groups: dict[str, list[list[int]]] = {
        "across_splits": [],
        "duplicates": [],
        "near_duplicates": [],
    }
    flags: list[tuple[str, int]] = []
    for number, group in enumerate((each for each in alike if len(each) > 1), start=1):
        same = len({looks[index].checksum for index in group}) == 1
        leaks = len({entries[index].split for index in group}) > 1
        groups["duplicates" if same else "near_duplicates"].append(group)
        groups["across_splits"] += [group] * leaks
        flag = f"{'' if same else 'near-'}duplicate {number}{', across splits' * leaks}"
        flags += ((flag, index) for index in group)
    faulty = {
        fault: [index for index, look in looks.items() if fault in look.faults] for fault in FAULTS
    }
    flags += ((fault, index) for fault in FAULTS for index in faulty[fault])
    listed = getattr(inventory.data, "classes", [])
    classes = list(dict.fromkeys([*listed, *(name for entry in entries for name in entry.taxa)]))
    report: dict[str, Any] = {
        "images": len(entries),
        "empty_images": sum(not entry.taxa for entry in entries) if inventory.data else None,
        **{key: [[names[i] for i in group] for group in each] for key, each in groups.items()},
        **{fault: [names[index] for index in each] for fault, each in faulty.items()},
        "notes": inventory.notes,
        "classes": class_counts(entries, classes),
    }
    if out is not None and flags:
        rows = ({"image": names[i], "split": entries[i].split, "flag": flag} for flag, i in flags)
        with output_folder(Path(out)) as folder:
            folder.write("flags.csv", path, table_csv(rows))
            for page, start in enumerate(range(0, len(flags), SHEET_LIMIT), start=1):
                shown = [
                    (flag, entries[i].item.photo) for flag, i in flags[start : start + SHEET_LIMIT]
                ]
                folder.write(f"contact-sheet-{page}.jpg", path, contact_sheet(shown))
        report["out"] = str(out)
    return {**report, "skipped": skipped.as_json()}
