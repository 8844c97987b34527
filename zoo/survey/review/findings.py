"""What the reviewers of one survey found."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from zoo.data.class_names import name_key
from zoo.survey.review.agreement import consensus
from zoo.survey.review.journal import Mark, Verdict, open_journal
from zoo.survey.review.population import Member, level_of, members_of, model_of, strata
from zoo.survey.review.recall import Searched, recall_of
from zoo.survey.review.sampling import weights_of
from zoo.survey.review.scenes import Scene, scenes_of, search_id
from zoo.survey.review.tallies import Tally
from zoo.survey.store import Store


class Findings:
    """Verdicts and searches of what is still in the survey. `reviewer` keeps only one person's."""

    def __init__(self, store: Store, reviewer: str | None = None) -> None:
        def wanted(name: str) -> bool:
            return reviewer is None or name_key(name) == name_key(reviewer)

        counting = store.counting
        self.identity, self.level = model_of(store), level_of(store)
        self.model, self.confidence = self.identity[0], counting.confidence
        self.taxa = counting.names
        self.reviewers: set[str] = set()
        self.members: dict[str, list[Member]] = {}
        self.verdicts: dict[tuple[str, str, str], list[Verdict]] = defaultdict(list)
        with open_journal(store.folder) as journal:
            self.plans = journal.plans()
            searches = [each for each in journal.searches() if wanted(each.reviewer)]
            for level, plan in self.plans.items():
                given = journal.verdicts(level)
                self.reviewers.update(each.reviewer for each in given)
                given = [each for each in given if wanted(each.reviewer)]
                for each in given:
                    self.verdicts[level, each.detection, each.predicted].append(each)
                if given or (searches and level == self.level):
                    self.members[level] = members_of(store, journal, level, plan.confidence)
            marks = journal.marks()
        ids = {search_id(counting, each): each for each in scenes_of(store)} if searches else {}
        finished = {(each.scene, name_key(each.reviewer)) for each in searches if each.scene in ids}
        self.lapsed_searches = len({each.scene for each in searches} - ids.keys())
        self.searchers = Counter(ids[scene] for scene, _ in sorted(finished))
        self.marks: list[tuple[Scene, Mark]] = [
            (ids[each.scene], each)
            for each in marks
            if (each.scene, name_key(each.reviewer)) in finished
        ]

    def judged(self, level: str) -> Iterator[tuple[Member, list[Verdict]]]:
        for member in self.members.get(level, []):
            if given := self.verdicts.get((level, member.id, member.taxon)):
                yield member, given

    @cached_property
    def tallies(self) -> dict[str, list[Tally]]:
        """By level, one for each member. A batch that has no verdict yet has no weight."""
        return {level: list(self.weighted(level)) for level in self.members}

    def weighted(self, level: str) -> Iterator[Tally]:
        members = self.members[level]
        said = {
            member.id: consensus([each.verdict or "" for each in given])
            for member, given in self.judged(level)
        }
        judged = np.array([each.id in said for each in members], bool)
        batches = np.array([each.batch for each in members], int)
        groups = strata(members) if self.plans[level].stratified else batches
        weights = np.zeros(len(members))
        for batch in np.unique(batches):
            rows = batches == batch
            weights[rows] = weights_of(groups[rows], judged[rows])
        for each, weight in zip(members, weights.tolist(), strict=True):
            verdict = {said[each.id]: 1} if each.id in said else {}
            yield Tally(
                each.scene, self.model, level, each.taxon, each.confidence, weight=weight, **verdict
            )

    def counted(self, taxon: str | None = None) -> list[Tally]:
        """The tallies of what the survey's figures rest on."""
        pairs = zip(self.members.get(self.level, []), self.tallies.get(self.level, []), strict=True)
        return [row for each, row in pairs if each.counted and taxon in (None, each.taxon)]

    def recall(self, taxon: str | None = None) -> dict[str, Any] | None:
        """`None` if no photo was searched, or for a `taxon`, if a mark has no name."""
        if not self.searchers or (taxon and not all(mark.taxon for _, mark in self.marks)):
            return None
        missed = Counter(
            scene
            for scene, mark in self.marks
            if taxon is None or name_key(mark.taxon) == name_key(taxon)
        )
        searched = [
            Searched(each.key, missed[each] / count) for each, count in self.searchers.items()
        ]
        return recall_of(searched, self.counted(taxon))

    def notes(self) -> Iterator[str]:
        live = [given for level in self.members for _, given in self.judged(level)]
        if lapsed := len(self.verdicts) - len(live):
            yield (
                f"{lapsed} judged detections are no longer in the survey, since their photo or "
                "their name changed. Their verdicts are kept, and not counted."
            )
        if seen := sum(not each.blind for given in live for each in given):
            yield f"{seen} verdicts were given with the model and its confidence in sight."
        for level, members in self.members.items():
            begun = {member.batch for member, _ in self.judged(level)}
            if begun and (later := sum(each.batch not in begun for each in members)):
                yield (
                    f"{later} of {len(members)} detections came after the last verdict. The "
                    "figures do not speak for them until some are judged."
                )
        if self.lapsed_searches:
            yield (
                f"{self.lapsed_searches} photos were searched at another confidence or level, or "
                "have changed since. Recall leaves them out."
            )
