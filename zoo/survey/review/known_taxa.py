"""Predicted taxa against a site's historical list."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from zoo.data.class_names import name_key
from zoo.data.tables import SEPARATORS, column_key, open_table, records
from zoo.data.taxonomy import first_word
from zoo.registry.errors import BadFile
from zoo.survey.review.tallies import CORRECT, Tallies

RECORDED, GENUS_RECORDED, NEITHER = STATUSES = "recorded", "genus recorded", "neither"
NAME_COLUMNS = ("scientific_name", "scientificname", "species", "taxon", "taxa", "name", "genus")
NOT_AN_EPITHET = re.compile(r"\(.*?\)|\b(spp?|cf|aff)\b\.?|\*")


def words_of(name: str) -> tuple[str, ...]:
    """Without a subgenus, an authority in brackets, `sp.` or `cf.`."""
    return tuple(NOT_AN_EPITHET.sub(" ", name_key(name)).split())


def listed_names(path: Path) -> Iterator[str]:
    """From a table's column of names. With no such column, every cell is a name."""
    lines = ("\t".join(row) for _, row in records(path, "\t"))
    cells = [cell.strip('" ') for line in lines for cell in re.split(f"[{SEPARATORS}]", line)]
    if not any(column_key(cell) in NAME_COLUMNS for cell in cells):
        yield from cells
        return
    for row in open_table(path, NAME_COLUMNS):
        name = next((row[column] for column in NAME_COLUMNS if row.get(column)), "")
        genus = row.get("genus", "")
        whole = name_key(name).startswith((name_key(genus), f"{name_key(genus)[:1]}."))
        yield genus
        yield name if whole else f"{genus} {name}"
        yield from re.split("[;,|]", row.get("synonyms", ""))


def read_known(path: Path) -> set[tuple[str, ...]]:
    """The first word of each name, its first two, and so on: so an authority does not matter."""
    known: set[tuple[str, ...]] = set()
    last_genus: dict[str, str] = {}
    for name in listed_names(path):
        if not (words := words_of(re.sub(r"^(\w\.)", r"\1 ", name))):
            continue
        if re.fullmatch(r"[^\W\d]\.", words[0]):  # as in print, the last genus with that initial
            if words[0][0] not in last_genus:
                raise BadFile(path, f"shortens the genus of {name!r}. Write it out.")
            words = (last_genus[words[0][0]], *words[1:])
        last_genus[words[0][0]] = words[0]
        known.update(words[: count + 1] for count in range(len(words)))
    if not known:
        raise BadFile(path, "names no taxon. Write one name a line, or a column named species.")
    return known


def status_of(taxon: str, known: set[tuple[str, ...]]) -> str:
    if words_of(taxon) in known:
        return RECORDED
    return GENUS_RECORDED if words_of(first_word(taxon)) in known else NEITHER


def against_known(tallies: Tallies, path: Path) -> dict[str, list[dict[str, Any]]]:
    """Each predicted taxon's status beside its verdicts, and the same summed by status."""
    known = read_known(path)
    taxa: list[dict[str, Any]] = [
        {**names, "status": status_of(names["taxon"], known), **group.estimate()}
        for names, group in tallies.by(["level", "taxon"])
    ]
    taxa.sort(key=lambda row: (row["level"], STATUSES.index(row["status"])))
    summary = []
    for (level, status), rows in groupby(taxa, lambda row: (row["level"], row["status"])):
        correct, total = zip(*((row[CORRECT], row["total"]) for row in rows), strict=True)
        counts = {"taxa": len(total), "taxa_confirmed": sum(map(bool, correct))}
        sums = {CORRECT: sum(correct), "total": sum(total)}
        summary.append({"level": level, "status": status, **counts, **sums})
    return {"known_taxa": taxa, "known_taxa_summary": summary}
