"""The survey's outlines as the reviewers left them, for the exports."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from zoo.data.class_names import name_key
from zoo.data.spans import Spans
from zoo.survey.review.agreement import consensus
from zoo.survey.review.findings import Findings
from zoo.survey.review.journal import Mark, Verdict
from zoo.survey.review.tallies import CORRECT, DUPLICATE, INCORRECT

NOT_CORAL, WRONG_TAXON, POOR_MASK = "not coral", "wrong taxon", "poor mask"
# Two detections may be one colony if they share this much of the smaller.
TWIN_SHARE = 0.2


class Correction(NamedTuple):
    """`taxon` is the name that the reviewers confirmed or gave. It is empty if they did neither."""

    verdict: str
    reason: str
    taxon: str
    reviewers: tuple[str, ...]

    @property
    def rejected(self) -> bool:
        return self.verdict in (INCORRECT, DUPLICATE) and not self.taxon


def are_twins(first: Spans, second: Spans) -> bool:
    return first.shared(second) >= TWIN_SHARE * min(first.area, second.area)


def shared(answers: Collection[str]) -> str:
    """What all who answered said, or nothing."""
    given = {name_key(each): each for each in answers if each}
    return given.popitem()[1] if len(given) == 1 else ""


def correction_of(given: Sequence[Verdict], spelled: dict[str, str]) -> Correction:
    verdict = consensus([each.verdict or "" for each in given])
    majority = [each for each in given if each.verdict == verdict]
    reason = shared([each.reason for each in majority])
    taxon = shared([each.taxon for each in majority]) if reason == WRONG_TAXON else ""
    taxon = given[0].predicted if verdict == CORRECT else spelled.get(name_key(taxon), taxon)
    return Correction(verdict, reason, taxon, tuple(sorted(each.reviewer for each in majority)))


class Corrections:
    """`by_image` holds each judged detection's, by its id. `missed` are by image too."""

    def __init__(self, found: Findings) -> None:
        spelled = {name_key(name): name for name in found.taxa}
        self.by_image: dict[str, dict[str, Correction]] = defaultdict(dict)
        self.missed: dict[str, list[Mark]] = defaultdict(list)
        for member, given in found.judged(found.level):
            if member.counted:
                self.by_image[member.image][member.id] = correction_of(given, spelled)
        for scene, mark in found.marks:
            self.missed[scene.image.name].append(mark)
