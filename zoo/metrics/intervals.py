"""Bootstrap intervals for several models that were scored on the same photos."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from zoo.metrics.scorers import Reweighted

RESAMPLES = 1000


def interval(estimate: float, draws: np.ndarray) -> dict[str, float | None]:
    if np.isnan(estimate) or np.isnan(draws).all():
        return dict.fromkeys(("mean", "low", "high"))
    low, high = np.nanpercentile(draws, [2.5, 97.5]).tolist()
    return {"mean": float(estimate), "low": low, "high": high}


def bootstrap(
    models: Mapping[str, Sequence[Reweighted]], photos: int, resamples: int = RESAMPLES
) -> tuple[dict[str, dict[str, Any]], list[dict[str, Any]]]:
    """95% intervals of each model's scores, and of each pair's difference in the first score.

    Each model has one scoring function for each of its seeds. Every resample draws photos once for
    all models, so differences are paired, and draws each model's seeds too.
    """
    random = np.random.default_rng(0)
    weights = [np.ones(photos), *random.multinomial(photos, [1 / photos] * photos, resamples)]
    keys = list(next(iter(models.values()))[0](weights[0]))
    values = {}
    for name, seeds in models.items():
        by_seed = np.array(
            [[list(each(drawn).values()) for each in seeds] for drawn in weights], float
        )
        picks = random.integers(len(seeds), size=by_seed.shape[:2])
        picks[0] = range(len(seeds))
        values[name] = np.take_along_axis(by_seed, picks[..., None], axis=1).mean(1)
    scores = {
        name: {key: interval(each[0, column], each[1:, column]) for column, key in enumerate(keys)}
        for name, each in values.items()
    }
    differences = []
    for first, second in combinations(models, 2):
        gap = values[first][:, 0] - values[second][:, 0]
        found = interval(gap[0], gap[1:])
        within = (found["low"] or 0) <= 0 <= (found["high"] or 0)
        differences.append(
            {"a": first, "b": second, "score": keys[0], **found, "within_noise": within}
        )
    return scores, differences
