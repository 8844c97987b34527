"""Publishes a model on the Hugging Face Hub, as one commit."""

import json
import re
from typing import Any

from huggingface_hub import CommitOperationAdd, HfApi

from zoo.models.card import render_card
from zoo.models.config import ModelConfig
from zoo.models.folder import CARD, CONFIG, HUB_PREFIX, WEIGHTS, config_json
from zoo.models.hub import parse_reference
from zoo.models.hub_errors import explained
from zoo.models.loading import ModelLike, stored_form
from zoo.registry.errors import ZooError

# A part's options are the user's own words, and are published with the recipe.
PRIVATE = {
    "a token": r"hf_[A-Za-z0-9]{30,}",
    # From the root or the home folder, a drive, a network share or a file address.
    "a local path": r"(?<![\w:/.)-])(~|/[\w.-]+)/[\w.-]|\b[A-Za-z]:(\\\\|/)\w|\\{4}\w|\bfile:/",
}


def refuse_private_text(config: ModelConfig) -> None:
    text = json.dumps(config.model_dump())
    for what, pattern in PRIVATE.items():
        if found := re.search(pattern, text):
            before = text[max(found.start() - 30, 0) : found.start()]
            raise ZooError(
                f"The model's {CONFIG} holds {what}, after {before!r}. Remove it, and push again."
            )


def push(
    model: ModelLike, repository: str, public: bool = False, licence: str | None = None
) -> dict[str, Any]:
    """Publish a model, a model folder or a run's best model as `owner/repo`.

    A new repository is private unless `public`. `licence` goes on the card, as in `cc-by-4.0`.
    The result's `model` loads exactly this commit.
    """
    repository, branch = parse_reference(repository)
    weights, config = stored_form(model)
    if licence:
        provenance = config.provenance.model_copy(update={"licence": licence})
        config = config.model_copy(update={"provenance": provenance})
    refuse_private_text(config)
    name = f"{HUB_PREFIX}{repository}"
    files = {
        WEIGHTS: weights,
        CONFIG: config_json(config).encode(),
        CARD: render_card(config, name).encode(),
    }
    hub = HfApi()
    with explained(repository, writing=True):
        hub.create_repo(repository, private=not public, exist_ok=True)
        private = bool(hub.model_info(repository).private)
        if not (private or public):
            raise ZooError(
                f"{repository} exists and is public, so nothing was pushed. To publish there, "
                "add --public (in Python, public=True)."
            )
        commit = hub.create_commit(
            repository,
            [CommitOperationAdd(file, content) for file, content in files.items()],
            commit_message=f"Publish {config.recipe.model}",
            revision=branch,
        )
    return {
        "model": f"{name}@{commit.oid}",
        "revision": commit.oid,
        "sha256": config.sha256,
        "private": private,
    }
