"""Converts instances between COCO, YOLO and LabelMe."""

from pathlib import Path
from typing import Any

from zoo.data import taxonomy as taxa
from zoo.data.curation.writing import FORMATS, put, write_instances
from zoo.data.datasets import MAP_FORMATS, DataSource
from zoo.data.files import new_folder
from zoo.data.layouts import WHOLE
from zoo.data.streams import Skipped
from zoo.registry.errors import UnknownName, ZooError


def format_named(to: str) -> str:
    name = to.lower().replace("anylabeling", "labelme")
    if name not in FORMATS:
        raise UnknownName("format", to, FORMATS)
    return name


def convert_data(
    path: str | Path, to: str, out: str | Path, level: str = "", taxonomy: str | Path | None = None
) -> dict[str, Any]:
    """Write the set at `path` to the new folder `out`. `not_kept` names what `to` cannot hold."""
    to, skipped = format_named(to), Skipped()
    source = DataSource(path, instances=True, without_photos=MAP_FORMATS)
    table = taxa.find_taxonomy(source.path, taxonomy)
    with new_folder(Path(out), source.path) as folder:
        data: Any = source.open(source.splits, skipped, lambda name: table.at(level, name))
        if to == "yolo" and WHOLE in data.splits and len(data.splits) > 1:
            raise ZooError(f"{data.splits[WHOLE][0].photo} is in no split, and YOLO cannot say so.")
        names, lost = write_instances(folder, to, data.splits, data.classes)
        if table.path:
            put(folder / taxa.FILE_NAME, table.path)
    return {
        "images": len(names),
        "from": data.format,
        "to": to,
        "out": str(out),
        "not_kept": lost,
        "notes": data.notes,
        "skipped": skipped.as_json(),
    }
