"""Where and when each image was taken, and the size of its pixels."""

import datetime
import math
from collections.abc import Mapping
from dataclasses import dataclass
from sqlite3 import Row

from zoo.data.metadata import Metadata
from zoo.survey.measures import Sides
from zoo.survey.records import Image

# Past this difference between a quadrat's shape and its photo's, the survey says so.
MISFIT = 0.03


def quadrat_pixel(quadrat: Sides, image: Image) -> Sides:
    """The quadrat fills the surveyed area, with its longer side along the longer one."""
    width, height = image.area_right - image.area_left, image.area_bottom - image.area_top
    across, down = sorted(quadrat, reverse=width > height)
    return across / width, down / height


def is_stretched(pixel: Sides, tolerance: float) -> bool:
    return not math.isclose(*pixel, rel_tol=tolerance)


@dataclass(frozen=True)
class Places:
    """The user's `table` comes first, then what the annotations say, then the file's own tags."""

    table: Mapping[str, Metadata]
    own: Mapping[str, Metadata]
    quadrat: Sides | None

    def typed(self, image: Image) -> Metadata:
        return self.table.get(image.name) or self.table.get(image.file) or Metadata()

    def metadata(self, image: Image, file: Row) -> Metadata:
        tags = Metadata(
            date=file["date"] and datetime.date.fromisoformat(file["date"]),
            **{name: file[name] for name in ("depth_m", "latitude", "longitude")},
        )
        return self.typed(image).over(self.own.get(image.name, Metadata()).over(tags))

    def pixel(self, image: Image) -> Sides | None:
        """A pixel's width and height in cm. `--quadrat` never overrides a raster's own scale."""
        if image.kind == "points":
            return None
        typed, own = self.typed(image), self.own.get(image.name, Metadata())
        if side := typed.pixel_cm(image.shape):
            return side, side
        if typed.quadrat_cm:
            return quadrat_pixel(typed.quadrat_cm, image)
        if image.pixel_width_cm and image.pixel_height_cm:
            return image.pixel_width_cm, image.pixel_height_cm
        if self.quadrat:
            return quadrat_pixel(self.quadrat, image)
        side = own.pixel_cm(image.shape)
        return (side, side) if side else None
