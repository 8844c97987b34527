"""The model card, written from a model's config."""

import re
from collections.abc import Iterable

from zoo.models.config import ModelConfig
from zoo.registry.plain_yaml import as_yaml

HEADER = """---
library_name: underwater-zoo
pipeline_tag: image-segmentation
tags: [underwater]
---"""


def as_text(text: str) -> str:
    """Names from a user's files must not become markup."""
    return re.sub(r"([\\`*<>|\[\]])", r"\\\1", " ".join(text.split()))


def code(text: str) -> str:
    return "\n".join(f"    {line}" for line in text.splitlines())


def row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def score_table(config: ModelConfig) -> str:
    scores = config.provenance.scores
    keys = dict.fromkeys(
        key for each in scores.values() for key in each if isinstance(each[key], int | float)
    )
    lines = [row(["Score", *map(as_text, scores)]), row(["---"] * (len(scores) + 1))]
    for key in keys:
        values = [each.get(key) for each in scores.values()]
        cells = (
            f"{v:.4f}" if isinstance(v, float) else "" if v is None else str(v) for v in values
        )
        lines.append(row([as_text(key), *map(as_text, cells)]))
    return "\n".join(lines) if keys else ""


def render_card(config: ModelConfig) -> str:
    origin, size = config.provenance, config.preprocessing.size
    recipe = as_yaml(config.recipe.model_dump(exclude={"summary"}))
    sections = {
        "Use": code("zoo predict PHOTOS --model THIS_FOLDER --out RESULTS"),
        "Data": as_text(origin.data) or "None: these weights are not trained.",
        "Scores": score_table(config),
        "Limits": "\n".join(f"- {as_text(limit)}" for limit in origin.limits),
        "Licence": as_text(origin.licence) or "Not stated.",
        "Training command": code(origin.command),
        "Recipe": code(recipe),
    }
    blocks = [
        HEADER,
        f"# {as_text(config.recipe.model)}",
        f"Outlines {as_text(', '.join(config.classes))} in photos, seen at {size} pixels.",
        *(f"## {title}\n\n{body}" for title, body in sections.items() if body),
    ]
    return "\n\n".join(blocks) + "\n"
