"""A review in brief, for the survey's report and its methods paragraph."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from zoo.data.class_names import name_key
from zoo.survey.review.agreement import agreement
from zoo.survey.review.findings import Findings
from zoo.survey.review.tallies import Tallies

Figures = dict[str, Any]


@dataclass(frozen=True)
class ReviewSummary:
    """Of what the survey counts. `precision` and `recall` are by taxon, and `None` is all."""

    precision: dict[str | None, Figures]
    recall: dict[str | None, Figures | None]
    judged: int
    detections: int
    methods: str
    notes: list[str]

    @property
    def recall_by_taxon(self) -> bool:
        return any(row for taxon, row in self.recall.items() if taxon)


def sentences(found: Findings, judged: int, detections: int) -> Iterator[str]:
    given = [each for member, each in found.judged(found.level) if member.counted]
    by_reviewer = [{name_key(one.reviewer): one.verdict or "" for one in each} for each in given]
    count, plan = len({name for each in by_reviewer for name in each}), found.plans[found.level]
    blind = "blind" if all(one.blind for each in given for one in each) else "not always blind"
    yield (
        f"{f'{count} reviewers' if count > 1 else 'One reviewer'} judged {judged:,} of the "
        f"{detections:,} detections in random order, {blind} to the model and its confidence."
    )
    if plan.stratified:
        yield (
            f"They were a sample stratified by taxon and confidence (seed {plan.seed}), and "
            "estimates are weighted to match."
        )
    if kappas := [pair["kappa"] for pair in agreement(by_reviewer) if pair["kappa"] is not None]:
        spread = " to ".join(dict.fromkeys(f"{each:.2f}" for each in (min(kappas), max(kappas))))
        yield f"Cohen's kappa between reviewers was {spread}, and the majority's verdict counts."
    yield "Precision counts uncertain detections as not confirmed, and leaves out duplicates."
    if searched := len(found.searchers):
        yield f"Recall is from {searched} random photos that were searched for missed colonies."
    yield "The review's 95% intervals resample photos (a jackknife, in Wilson's form)."


def summary_of(found: Findings) -> ReviewSummary | None:
    """`None` if nothing that the survey counts has been judged."""
    counted = found.counted()
    if not (judged := sum(row.verdicts for row in counted)):
        return None
    tallies = Tallies.of(counted)
    precision: dict[str | None, Figures] = {None: tallies.estimate()}
    precision |= {names["taxon"]: group.estimate() for names, group in tallies.by(["taxon"])}
    recall = {taxon: found.recall(taxon) for taxon in precision}
    methods = " ".join(sentences(found, judged, len(counted)))
    return ReviewSummary(precision, recall, judged, len(counted), methods, list(found.notes()))
