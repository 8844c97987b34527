"""Fetches a model folder from the Hugging Face Hub, into the Hub client's own cache."""

import logging
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, hf_hub_download, try_to_load_from_cache

from zoo.data.files import new_folder, sha256_of
from zoo.models.config import ModelConfig
from zoo.models.folder import (
    CONFIG,
    HUB_PREFIX,
    WEIGHTS,
    locate,
    parse_config,
    read_config,
    require_plugins,
)
from zoo.models.hub_errors import explained
from zoo.models.saving import write_folder
from zoo.registry.errors import ZooError
from zoo.registry.limits import read_within_limit

log = logging.getLogger(__name__)
REFERENCE = re.compile(r"(?P<repository>[\w.-]+/[\w.-]+)(@(?P<revision>[\w-]+([./][\w-]+)*))?")
COMMIT = re.compile("[0-9a-f]{40}")
TIMEOUT = 15


def parse_reference(reference: str) -> tuple[str, str]:
    """The repository and the revision of `hf:owner/repo@revision`, or of its page's address."""
    bare = re.sub(rf"(?i)^({HUB_PREFIX}/*|https://huggingface\.co/)", "", reference.strip())
    if not (found := REFERENCE.fullmatch(bare.rstrip("/").replace("/tree/", "@"))):
        raise ZooError(f"{reference!r} needs the form hf:owner/repo or hf:owner/repo@revision.")
    return found["repository"], found["revision"] or "main"


def cached(repository: str, revision: str) -> Path | None:
    files = [
        try_to_load_from_cache(repository, name, revision=revision) for name in (CONFIG, WEIGHTS)
    ]
    return Path(str(files[0])).parent if all(isinstance(each, str) for each in files) else None


def download(repository: str, commit: str, pinned: str, again: bool) -> Path | None:
    """`None` if the weights do not have their checksum."""
    options: dict[str, Any] = {"revision": commit, "force_download": again}
    name = f"{HUB_PREFIX}{repository}"
    # The config first: it says whether the weights are worth fetching.
    config_file = Path(hf_hub_download(repository, CONFIG, **options))
    try:
        config = parse_config(read_within_limit(config_file, "model config"), f"{name}/{CONFIG}")
    except ZooError:
        if again:
            raise
        return None
    if pinned and config.sha256 != pinned:
        raise ZooError(f"{name} does not hold the weights that the catalogue lists for it.")
    require_plugins(config, name)
    weights = Path(hf_hub_download(repository, WEIGHTS, **options))
    return weights.parent if sha256_of(weights) == config.sha256 else None


def fetch(reference: str, pinned: str = "") -> Path:
    """The cached folder of one commit, which names it. `pinned` is the weights' known SHA-256."""
    repository, revision = parse_reference(reference)
    commit = revision
    if not COMMIT.fullmatch(revision):
        try:
            with explained(repository):
                commit = str(HfApi().model_info(repository, revision=revision, timeout=TIMEOUT).sha)
        except ZooError as error:
            if not (earlier := cached(repository, revision)):
                raise
            log.warning("%s Using the copy fetched earlier, %s.", error, earlier.name[:8])
            commit = earlier.name
    with explained(repository):
        folder = download(repository, commit, pinned, again=False)
        folder = folder or download(repository, commit, pinned, again=True)
        if not folder:
            raise ZooError(
                f"The weights of {repository} do not have the SHA-256 that its {CONFIG} states, "
                "though they were fetched twice. Ask its owner to push it again."
            )
        if commit != revision and cached(repository, revision) != folder:
            # Only now may the cache's branch move, so an interruption leaves the earlier copy.
            hf_hub_download(repository, CONFIG, revision=revision)
    return folder


def holds(folder: Path, config: ModelConfig) -> bool:
    """Whether an earlier pull finished, though it may not have lived to say so."""
    with suppress(ZooError):
        return read_config(folder) == config and sha256_of(folder / WEIGHTS) == config.sha256
    return False


def pull(reference: str, out: str | Path | None = None) -> dict[str, Any]:
    """Fetch `hf:owner/repo[@revision]` or catalogue weights, so that they load with no network.

    `out` is a new folder for a copy.
    """
    folder = fetch(reference) if "/" in reference else locate(reference)
    config = read_config(folder)
    revision = folder.name if COMMIT.fullmatch(folder.name) else None
    if out is not None and not holds(Path(out), config):
        with new_folder(Path(out)) as draft:
            write_folder(draft, (folder / WEIGHTS).read_bytes(), config)
    return {
        "model": config.recipe.model,
        "classes": config.classes,
        "revision": revision,
        "sha256": config.sha256,
        "out": str(out or folder),
    }
