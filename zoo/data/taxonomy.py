"""Species, their synonyms, and the coarser levels that they belong to."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from zoo.data.class_names import is_background, name_key
from zoo.data.tables import column_key, read_table
from zoo.registry.errors import BadFile, UnknownName, ZooError

FILE_NAME = "taxonomy.csv"
SPECIES, GENUS, GROWTH_FORM, SYNONYMS = "species", "genus", "growth_form", "synonyms"


@dataclass(frozen=True)
class Taxonomy:
    """`rows` are found by any of a species' names. Every column of the table is a level."""

    path: Path | None = None
    rows: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def levels(self) -> list[str]:
        columns = (column for row in self.rows.values() for column in row)
        return [
            name for name in dict.fromkeys([SPECIES, GENUS, *columns]) if name not in ("", SYNONYMS)
        ]

    def lookup(self, name: str, level: str) -> str:
        """A species, a genus or a name of that level, at `level`. Empty if no row can say."""
        if row := self.rows.get(name_key(name)):
            return row.get(level, "")
        if level == SPECIES:
            return ""
        for column, key in ((level, name_key(name)), (GENUS, name_key(first_word(name)))):
            found = {
                row.get(level, "")
                for row in self.rows.values()
                if name_key(row.get(column, "")) == key
            }
            if len(found) == 1:
                return found.pop()
        return ""

    def at(self, level: str, name: str) -> str:
        level = column_key(level) or SPECIES
        if level not in self.levels:
            raise UnknownName(
                "level", level, self.levels, "Other levels are a --taxonomy table's columns."
            )
        if is_background(name):
            return name
        if found := self.lookup(name, level):
            return found
        if level in (SPECIES, GENUS):
            return name if level == SPECIES else first_word(self.at(SPECIES, name))
        raise ZooError(f"{self.path} gives no {level} for {name!r}. Add a row for it.")


def first_word(name: str) -> str:
    word, *rest = name.replace("_", " ").split() or [name]
    return word.capitalize() if rest else word


def read_taxonomy(path: Path) -> Taxonomy:
    rows: dict[str, dict[str, str]] = {}
    for row in read_table(path, [SPECIES]):
        if not row[SPECIES]:
            continue
        genus, written = row.get(GENUS, ""), row[SPECIES]
        if genus and written.isalpha() and written.islower() and written != genus.lower():
            row[SPECIES] = f"{genus} {written}"  # the epithet alone
        row[GENUS] = genus or first_word(row[SPECIES])
        synonyms = re.split(r"[;,|]", row.get(SYNONYMS) or row.pop("synonym", ""))
        for name in filter(str.strip, [row[SPECIES], *synonyms]):
            if rows.setdefault(name_key(name), row) != row:
                raise BadFile(path, f"has {name.strip()!r} in two rows that differ. Keep one.")
    return Taxonomy(path, rows)


def find_taxonomy(data: Path, given: str | Path | None) -> Taxonomy:
    """The given table, else a `taxonomy.csv` in the data set, else none."""
    if given is not None:
        return read_taxonomy(Path(given))
    folder = data if data.is_dir() else data.parent
    beside = [path for path in folder.glob("*") if path.name.lower() == FILE_NAME]
    return read_taxonomy(beside[0]) if beside else Taxonomy()
