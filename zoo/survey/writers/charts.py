"""The numbers behind the report's charts, which its template draws as SVG."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from zoo.survey.store import Store

BINS, MOST_CHARTS, MOST_STEPS = 24, 24, 200


@dataclass(frozen=True)
class Histogram:
    """`heights` and `median_at` are shares of the chart."""

    taxon: str
    count: int
    median: float
    median_at: float
    tallest: int
    heights: list[float]


@dataclass(frozen=True)
class Histograms:
    """On one logarithmic axis. `ticks` are each a share of its length, and a label."""

    unit: str
    charts: list[Histogram]
    ticks: list[tuple[float, str]]
    left_out: int


def histograms(by_taxon: Mapping[str, Sequence[float]], unit: str) -> Histograms | None:
    ranked = sorted(by_taxon.items(), key=lambda each: -len(each[1]))
    logs = {name: np.log10(np.maximum(values, 1e-3)) for name, values in ranked if len(values)}
    if not logs:
        return None
    low = math.floor(min(each.min() for each in logs.values()))
    decades = math.floor(max(each.max() for each in logs.values())) + 1 - low
    charts = []
    for name in list(logs)[:MOST_CHARTS]:
        counts, _ = np.histogram(logs[name], BINS, (low, low + decades))
        median, tallest = float(np.median(by_taxon[name])), int(counts.max())
        place = (float(np.median(logs[name])) - low) / decades
        charts.append(
            Histogram(name, len(logs[name]), median, place, tallest, (counts / tallest).tolist())
        )
    steps = range(0, decades + 1, math.ceil(decades / 3))
    ticks = [(step / decades, f"{10.0 ** (low + step):,.10g}") for step in steps]
    return Histograms(unit, charts, ticks, len(logs) - len(charts))


@dataclass(frozen=True)
class Timeline:
    """The most objects in one frame, for each step of a video, as shares of `most`."""

    file: str
    frames: int
    seconds: float
    mean: float
    most: int
    heights: list[float]


def timelines(store: Store) -> list[Timeline]:
    videos = """SELECT DISTINCT file FROM places JOIN images ON name = image WHERE kind = 'frame'
        ORDER BY file LIMIT ?"""
    counts = """SELECT seconds, (SELECT COUNT(*) FROM colonies WHERE image = name) FROM images
        WHERE file = ? ORDER BY seconds"""
    found = []
    for (file,) in store.db.execute(videos, (MOST_CHARTS,)).fetchall():
        times, seen = np.array([tuple(row) for row in store.db.execute(counts, (file,))]).T
        steps = np.array_split(seen, min(len(seen), MOST_STEPS))
        heights = [float(step.max() / max(seen.max(), 1)) for step in steps]
        found.append(Timeline(file, len(seen), times[-1], seen.mean(), int(seen.max()), heights))
    return found
