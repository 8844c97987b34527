"""One reviewer's progress through the queues."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from zoo.survey.review.journal import Mark, Search, Verdict

# How many ids the page gets at a time, ahead and behind.
AHEAD, BEHIND = 12, 12


def progress(queue: Mapping[str, object], done: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    behind = islice((id for id in reversed(list(done)) if id in queue), BEHIND)
    return {
        "total": len(queue),
        "done": sum(id in queue for id in done),
        "next": list(islice((id for id in queue if id not in done), AHEAD)),
        "recent": [{"id": id, **done[id]} for id in behind],
    }


@dataclass
class Work:
    """By the page's ids, oldest first. `marks` are by sheet, then by name."""

    name: str
    verdicts: dict[str, dict[str, Any]] = field(default_factory=dict)
    searches: dict[str, dict[str, Any]] = field(default_factory=dict)
    marks: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)

    def note_verdict(self, card: str, entry: Verdict) -> None:
        self.verdicts.pop(card, None)
        if entry.verdict:
            shown = ("verdict", "reason", "taxon", "note", "predicted")
            self.verdicts[card] = {key: getattr(entry, key) for key in shown}

    def note_search(self, sheet: str, entry: Search) -> None:
        self.searches.pop(sheet, None)
        if entry.done:
            self.searches[sheet] = {}

    def note_mark(self, sheet: str, entry: Mark) -> None:
        marks = self.marks.setdefault(sheet, {})
        marks.pop(entry.name, None)
        if not entry.removed:
            marks[entry.name] = {key: getattr(entry, key) for key in ("name", "x", "y", "taxon")}

    def state(self, cards: Mapping[str, object], sheets: Mapping[str, object]) -> dict[str, Any]:
        recall = progress(sheets, self.searches)
        near = [*recall["next"], *(each["id"] for each in recall["recent"])]
        marks = {id: list(self.marks.get(id, {}).values()) for id in near}
        return {"judging": progress(cards, self.verdicts), "recall": recall | {"marks": marks}}
