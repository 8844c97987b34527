"""Writes a survey's files from its store. One that someone has edited is kept, and named."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from zoo.data.outputs import OutputFolder
from zoo.data.streams import Skipped
from zoo.registry.errors import BadFile, UnknownName
from zoo.survey.store import Store
from zoo.survey.summaries import Summaries
from zoo.survey.writers import tables
from zoo.survey.writers.anylabeling import write_anylabeling
from zoo.survey.writers.darwin_core import write_darwin_core
from zoo.survey.writers.geopackage import located_mosaics, write_geopackage
from zoo.survey.writers.points import FILE_NAME, write_points
from zoo.survey.writers.report import report_html

EXPORTS = ("coralnet", "anylabeling", "darwin-core")
# The store decides whose folder this is, so that it can move. The ledger only guards edits.
ORIGIN = Path("/zoo-survey")


def chosen_exports(asked: str | Iterable[str]) -> list[str]:
    """Each may be several, with commas between."""
    by_letters = {name.replace("-", ""): name for name in EXPORTS}
    chosen = []
    for word in filter(
        str.strip, (asked if isinstance(asked, str) else ",".join(asked)).split(",")
    ):
        if (letters := "".join(filter(str.isalpha, word.lower()))) not in by_letters:
            raise UnknownName("export", word, EXPORTS)
        chosen.append(by_letters[letters])
    return chosen


def write_outputs(store: Store, folder: OutputFolder) -> tuple[Summaries, list[str], Skipped]:
    """Returns the figures, the names of the files, and what could not be written."""
    summaries, exports, skipped = Summaries.of(store), store.counting.exports, Skipped()
    writers: dict[str, Callable[[Path], object]] = {
        "colonies.csv": partial(tables.write_colonies, store),
        "cover.csv": partial(tables.write_cover, store),
        "summary.csv": partial(tables.write_summary, summaries.visits),
        "diversity.csv": partial(tables.write_diversity, summaries.visits),
        "report.html": lambda path: path.write_bytes(report_html(store, summaries)),
    }
    points = tables.holds_points(store)
    if "coralnet" in exports or points:
        writers["percent_covers.csv"] = partial(tables.write_coralnet, store)
    if "coralnet" in exports and store.settings.model:
        writers[FILE_NAME] = lambda path: write_points(store, path, skipped)
    if "darwin-core" in exports:
        writers["darwin-core.zip"] = lambda path: write_darwin_core(store, path, skipped)
    if located_mosaics(store):
        writers["colonies.gpkg"] = partial(write_geopackage, store)
    written = []
    for name, write in writers.items():
        try:
            with folder.writing(name, ORIGIN) as draft:
                write(draft)
            written.append(name)
        except BadFile as error:
            skipped.add(error)
            if error.path == name:  # it has nothing to hold, so an earlier run's is out of date
                folder.withdraw(name, ORIGIN)
        except PermissionError:  # on Windows, a spreadsheet locks the file that it shows
            skipped.add(BadFile(folder.folder / name, "is in use. Close it, and run this again."))
    if "anylabeling" in exports and not points:
        write_anylabeling(store, folder, ORIGIN, skipped)
        written.append("anylabeling/")
    return summaries, written, skipped
