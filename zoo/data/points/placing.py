"""Finds the photo that each point count speaks of, and puts the points on it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from zoo.data.photo_names import PhotoIndex
from zoo.data.photos import walk
from zoo.data.points.cpce import CpceFile
from zoo.data.points.point_set import PointCount
from zoo.data.stored_frame import StoredFrame
from zoo.registry.errors import BadFile


class Placer:
    """Knows the photos below `root`. Nothing outside it is ever opened."""

    def __init__(self, root: Path, sources: Iterable[Path]) -> None:
        self.root, self.names = root, list(walk(root))
        self.below: dict[PurePosixPath, list[str]] = defaultdict(list)
        for name in self.names:
            for folder in PurePosixPath(name).parents:
                self.below[folder].append(name)
        self.with_points = {folder for each in sources for folder in self.relative(each).parents}
        self.indices: dict[tuple[PurePosixPath, bool], PhotoIndex] = {}
        self.spoken_of: set[str] = set()
        self.misfits: list[str] = []

    def relative(self, source: Path) -> PurePosixPath:
        return PurePosixPath(source.relative_to(self.root).as_posix())

    def index(self, folder: PurePosixPath, own: bool) -> PhotoIndex:
        """From above a file's `own` folder, subfolders with points are other sites', and closed."""
        if (folder, own) not in self.indices:
            inner = (PurePosixPath(name).relative_to(folder) for name in self.below[folder])
            self.indices[folder, own] = PhotoIndex(
                str(name) for name in inner if own or folder / name.parts[0] not in self.with_points
            )
        return self.indices[folder, own]

    def photos_for(self, source: Path, *typed: str) -> list[str]:
        """The nearest photos of such a name. Cameras reuse names, so a folder's name counts too."""
        own = self.relative(source).parent
        for folder in (own, *own.parents):
            index = self.index(folder, folder == own)
            for name in typed:
                found, lead = index.matches(f"{source.parent.name}/{name}")
                if lead or not found:
                    found = index.matches(name)[0]
                if found:
                    return [str(folder / each) for each in found]
        return []

    def place(self, count: PointCount, cpce: CpceFile | None = None) -> PointCount:
        # A pair that was renamed together still names the old photo.
        typed = (cpce.path.stem, cpce.photo) if cpce else (count.name,)
        found = self.photos_for(count.source, *typed)
        self.spoken_of.update(found)
        if len(found) != 1:
            absent = f"its photo {count.name} is missing"
            if found:
                absent = f"its photo {count.name} could be {found[0]} or {found[1]}"
                self.misfits.append(absent)
            inner = (part for part in count.name.split("/") if part not in ("", ".."))
            name = self.relative(count.source).parent.joinpath(*inner)
            return replace(count, name=str(name), absent=absent)
        count, photo = replace(count, name=found[0]), self.root / found[0]
        try:
            if cpce:
                return cpce.placed(count.name, photo)
            return count.placed(photo, StoredFrame.of(photo))
        except BadFile as error:
            self.misfits.append(f"{count.name}: {error.reason}")
            return replace(count, absent=self.misfits[-1])
