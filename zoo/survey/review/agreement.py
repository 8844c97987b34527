"""Several reviewers: the verdict that counts, how far they agree, and where they do not."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import combinations
from typing import Any

from zoo.survey.review.tallies import UNCERTAIN


def consensus(verdicts: Collection[str]) -> str:
    """What more than half of the reviewers said. Without a majority, a detection is uncertain."""
    verdict, votes = Counter(verdicts).most_common(1)[0]
    return verdict if 2 * votes > len(verdicts) else UNCERTAIN


def cohen_kappa(pairs: Collection[tuple[str, str]]) -> float | None:
    """`None` where both always gave one and the same verdict: chance then explains everything."""
    first, second = (Counter(side) for side in zip(*pairs, strict=True))
    chance = sum(first[verdict] * second[verdict] for verdict in first) / len(pairs) ** 2
    same = sum(a == b for a, b in pairs) / len(pairs)
    return None if chance == 1 else (same - chance) / (1 - chance)


def agreement(detections: Iterable[Mapping[str, str]]) -> Iterator[dict[str, Any]]:
    """For each two reviewers, over what both judged. A detection is its verdicts by reviewer."""
    shared: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for verdicts in detections:
        for a, b in combinations(sorted(verdicts), 2):
            shared.setdefault((a, b), []).append((verdicts[a], verdicts[b]))
    for (a, b), pairs in sorted(shared.items()):
        same = sum(first == second for first, second in pairs) / len(pairs)
        yield {"a": a, "b": b, "detections": len(pairs), "same": same, "kappa": cohen_kappa(pairs)}
