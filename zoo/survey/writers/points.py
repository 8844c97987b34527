"""Points on each photo, with the taxon that the survey found there, as CoralNet uploads them."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from zoo.data.photo_names import PhotoIndex
from zoo.data.points.coralnet import MACHINE, read_positions
from zoo.data.stored_frame import StoredFrame
from zoo.data.streams import Skipped
from zoo.data.tables import write_table
from zoo.registry.errors import BadFile
from zoo.survey.records import Image
from zoo.survey.store import Store

FILE_NAME = "coralnet_points.csv"
SUGGESTION, CONFIDENCE = "Machine suggestion 1", "Machine confidence 1"
# A photo and how it is stored -> its name in CoralNet, and its points' x and y as it is stored.
Placing = Callable[[Image, StoredFrame], tuple[str, np.ndarray]]


def at_random(count: int, photos: list[Image]) -> Placing:
    """Different pixels of the surveyed area. A photo's name decides, so each run draws the same."""
    # CoralNet knows a photo by its file's name, so folders stay only where they tell two apart.
    uses = Counter(PurePosixPath(image.name).name.casefold() for image in photos)

    def place(image: Image, frame: StoredFrame) -> tuple[str, np.ndarray]:
        (left, top, right, bottom), name = image.area, PurePosixPath(image.name).name
        seed = hashlib.sha256(ascii(image.name).encode()).digest()
        pixels = (right - left) * (bottom - top)
        drawn = np.random.default_rng(list(seed)).choice(pixels, min(count, pixels), replace=False)
        down, across = np.divmod(np.sort(drawn), right - left)
        stored = frame.stored(np.stack([across + left, down + top], axis=1) + 0.5).astype(int)
        return name if uses[name.casefold()] == 1 else image.name, stored

    return place


def as_listed(path: Path, photos: list[Image], skipped: Skipped) -> Placing:
    index, typed = PhotoIndex(image.name for image in photos), dict[str, str]()
    by_photo: dict[str, list[list[int]]] = defaultdict(list)
    for name, positions in read_positions(path).items():
        found = index.matches(name)[0]
        if len(found) == 1:
            typed.setdefault(found[0], name)
            by_photo[found[0]] += positions
        else:
            cause = f"could be {found[0]} or {found[1]}" if found else "is not in the survey"
            skipped.add(BadFile(path, f"its photo {name} {cause}"))

    def place(image: Image, _: StoredFrame) -> tuple[str, np.ndarray]:
        return typed.get(image.name, ""), np.array(by_photo[image.name], int).reshape(-1, 2)

    return place


def point_rows(store: Store, image: Image, place: Placing) -> Iterator[dict[str, Any]]:
    """Where colonies overlap, the most confident one names the point, as it does for cover."""
    photo, codes = store.root / image.file, store.counting.codes
    frame = StoredFrame.of(photo)
    name, stored = place(image, frame)
    upright, found = frame.upright_pixels(stored, photo), dict[int, dict[str, Any]]()
    for colony, taxon in sorted(store.colonies(image.name), key=lambda each: -each[0].confidence):
        said = {SUGGESTION: codes.get(taxon, taxon), CONFIDENCE: round(100 * colony.confidence)}
        for number in np.flatnonzero(colony.spans.holds(*upright.T)).tolist():
            found.setdefault(number, said)
    for number, (x, y) in enumerate(stored.tolist()):
        yield {"Name": name, "Row": y, "Column": x, **found.get(number, {})}


def write_points(store: Store, path: Path, skipped: Skipped) -> None:
    """CoralNet confirms whatever is uploaded as a label, so that column has to be asked for."""
    counting = store.counting
    photos = [image for image in store.images() if image.kind == "photo"]
    if not photos:
        raise BadFile(FILE_NAME, "is not written: CoralNet takes photos, and the survey has none.")
    place = (
        at_random(counting.points, photos)
        if isinstance(counting.points, int)
        else as_listed(Path(counting.points), photos, skipped)
    )

    def rows() -> Iterator[dict[str, Any]]:
        for image in photos:
            try:
                found = list(point_rows(store, image, place))
            except BadFile as error:
                skipped.add(error)
                continue
            for row in found:
                labelled = counting.points_as_labels and SUGGESTION in row
                yield row | ({"Label": row[SUGGESTION], "Annotator": MACHINE} if labelled else {})

    labels = ["Label", "Annotator"] * counting.points_as_labels
    write_table(path, ["Name", "Row", "Column", *labels, SUGGESTION, CONFIDENCE], rows())
