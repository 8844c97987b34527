"""The figures of `zoo precision`, as tables for a person."""

from collections.abc import Callable, Iterator
from typing import Any

from zoo.cli.output import aligned, lines

Row = dict[str, Any]


def percent(share: float | None) -> str:
    # Halves go up, as in print: Python would round 61.25 to 61.2.
    return "-" if share is None else f"{100 * share + 1e-9:.1f}%"


def span(row: Row, prefix: str = "") -> str:
    low, high = row[f"{prefix}low"], row[f"{prefix}high"]
    return "-" if low is None else f"{percent(low)[:-1]}-{percent(high)}"


def above(threshold: float) -> str:
    return f"> {threshold:g}" if threshold else "none"


def reaching(row: Row, prefix: str) -> str:
    if (threshold := row[f"{prefix}threshold"]) is None:
        return "no threshold reaches it"
    start = above(threshold) if threshold else "reached without a threshold"
    return f"{start} (at least {percent(row[f'{prefix}low'])}, keeps {row[f'{prefix}retained']})"


FIGURES = ("confirmed", "precision", "Wilson 95%", "by photo 95%", "retained")
CELLS: dict[str, Callable[[Row], str]] = {
    "threshold": lambda row: above(row["threshold"]),
    "confirmed": lambda row: f"{row['correct']}/{row['total']}",
    "Wilson 95%": span,
    "by photo 95%": lambda row: span(row, "" if "recall" in row else "photo_"),
    "by Wilson's lower bound": lambda row: reaching(row, ""),
    "by the photos' lower bound": lambda row: reaching(row, "photo_"),
    "model": lambda row: row["model"] or "all",
    "taxon": lambda row: row["taxon"] or "all",
    "missed": lambda row: f"{row['missed']:g}",
    "kappa": lambda row: "-" if row["kappa"] is None else f"{row['kappa']:.2f}",
    "precision": lambda row: percent(row["precision"]),
    "recall": lambda row: percent(row["recall"]),
    "target": lambda row: percent(row["target"]),
    "same": lambda row: percent(row["same"]),
}
TABLES = {
    "pooled": ("level", "threshold", *FIGURES),
    "by_model": ("level", "model", "threshold", *FIGURES),
    "by_taxon": ("level", "taxon", *FIGURES),
    "known_taxa": ("level", "taxon", "status", *FIGURES[:3]),
    "known_taxa_summary": ("level", "status", "taxa", "taxa_confirmed", "confirmed"),
    "reasons": ("level", "model", "reason", "verdicts"),
    "recall": ("survey", "taxon", "photos", "missed", "recall", "by photo 95%"),
    "agreement": ("a", "b", "detections", "same", "kappa"),
    "disagreements": ("detection", "image", "taxon", "reviewer", "verdict", "right_taxon"),
    "target": ("level", "model", "target", "by Wilson's lower bound", "by the photos' lower bound"),
}


def printed(result: Row) -> Iterator[str]:
    """For a person: taxa only with no threshold, and models only if there are several."""
    short = result | {
        "by_taxon": [row for row in result["by_taxon"] if not row["threshold"]],
        "by_model": result["by_model"] if len(result["by_model"]) > len(result["pooled"]) else [],
    }
    yield from lines({key: result[key] for key in ("detections", "reviewed", "duplicates")})
    for key, columns in TABLES.items():
        body = [
            [str(CELLS[each](row) if each in CELLS else row[each]) for each in columns]
            for row in short.get(key, [])
        ]
        if body:
            yield from ("", key.replace("_", " ").capitalize())
            yield from (f"  {line}" for line in aligned([list(columns), *body]))
    weighted = ["Precision is weighted to match the sample, so it can differ from the counts."]
    yield from lines({"notes": weighted * result["weighted"] + result["notes"]})
