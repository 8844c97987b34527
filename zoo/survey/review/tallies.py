"""Counts of verdicts, from a survey or a spreadsheet, and the precision that they give."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from zoo.metrics.intervals import clustered_wilson, jackknife_variance, wilson
from zoo.survey.review.sampling import numbered

CORRECT, INCORRECT, UNCERTAIN, DUPLICATE = VERDICTS = (
    "correct",
    "incorrect",
    "uncertain",
    "duplicate",
)


class Tally(NamedTuple):
    """Some `detections` of one taxon in one photo. Each verdict stands for `weight` of them."""

    photo: str
    model: str
    level: str
    taxon: str
    confidence: float
    correct: int = 0
    incorrect: int = 0
    uncertain: int = 0
    duplicate: int = 0
    detections: int = 1
    weight: float = 1.0

    @property
    def verdicts(self) -> int:
        return self.correct + self.incorrect + self.uncertain + self.duplicate


@dataclass(frozen=True)
class Tallies:
    """`Tally`s as columns. Photos are numbers."""

    columns: dict[str, np.ndarray]

    @classmethod
    def of(cls, rows: Iterable[Tally]) -> "Tallies":
        cells = list(zip(*rows, strict=True)) or [()] * len(Tally._fields)
        kinds = Tally.__annotations__.values()
        columns = {
            name: np.array(column, object if kind is str else kind)
            for name, column, kind in zip(Tally._fields, cells, kinds, strict=True)
        }
        total = columns[CORRECT] + columns[INCORRECT] + columns[UNCERTAIN]
        return cls(columns | {"photo": numbered(columns["photo"]), "total": total})

    def __getitem__(self, column: str) -> np.ndarray:
        return self.columns[column]

    def where(self, rows: np.ndarray) -> "Tallies":
        return Tallies({name: column[rows] for name, column in self.columns.items()})

    def above(self, threshold: float) -> "Tallies":
        """0 is no threshold: it also keeps detections whose confidence is unknown."""
        return self.where(self["confidence"] > threshold) if threshold else self

    def by(self, names: Sequence[str]) -> Iterator[tuple[dict[str, str], "Tallies"]]:
        groups: dict[tuple[str, ...], list[int]] = {}
        for row, key in enumerate(zip(*(self[name] for name in names), strict=True)):
            groups.setdefault(key, []).append(row)
        for key in sorted(groups):
            yield dict(zip(names, key, strict=True)), self.where(np.array(groups[key]))

    @property
    def judged(self) -> "Tallies":
        return self.where(self["total"] > 0)

    @property
    def retained(self) -> int:
        """The detections, judged or not, less the known duplicates."""
        return int(self["detections"].sum() - self[DUPLICATE].sum())

    def estimate(self) -> dict[str, Any]:
        """Equation 4 of the coral paper, with its intervals."""
        counts = {name: int(self[name].sum()) for name in (CORRECT, "total", *VERDICTS[1:])}
        figures = dict.fromkeys(("precision", "low", "high", "photo_low", "photo_high"))
        judged = self.judged
        weight, photos = judged["weight"], np.unique(judged["photo"], return_inverse=True)[1]
        right, seen = (np.bincount(photos, weight * judged[name]) for name in (CORRECT, "total"))
        if counts["total"]:
            share = float(right.sum() / seen.sum())
            size = judged.effective_size
            figures["precision"] = share
            figures["low"], figures["high"] = wilson(share, size)
            if len(seen) > 1:
                variance = jackknife_variance((right.sum() - right) / (seen.sum() - seen))
                bounds = clustered_wilson(share, variance, seen, size)
                figures["photo_low"], figures["photo_high"] = bounds
        return counts | figures | {"photos": len(seen), "retained": self.retained}

    @property
    def effective_size(self) -> float:
        """How many unweighted verdicts these are worth (Kish). With equal weights, their count."""
        weight, total = self["weight"], self["total"]
        return float((weight @ total) ** 2 / (weight**2 @ total))
