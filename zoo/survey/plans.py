"""What a survey will measure, and how: with a model, or from the source's own annotations."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from zoo.data.files import sha256_of
from zoo.data.metadata import Metadata
from zoo.data.streams import Skipped
from zoo.data.taxonomy import Taxonomy, find_taxonomy
from zoo.registry.errors import ZooError
from zoo.survey.annotated import files_of, has_digest, measure_annotations
from zoo.survey.annotations import read_annotations
from zoo.survey.modelled import ModelChoice, counting_confidence, identity_of, run_model
from zoo.survey.progress import Progress
from zoo.survey.records import Counting, Settings
from zoo.survey.sources import find_files


@dataclass(frozen=True)
class Plan:
    """`files` lie below `root`, and `names` are what a metadata table calls them."""

    root: Path
    files: list[str]
    names: list[str]
    settings: Settings
    classes: list[str]
    taxonomy: Taxonomy
    counting: Counting
    work: Callable[[Progress], None]
    # Whether a file is what a stored digest was made of.
    has_digest: Callable[[str, str], bool]
    metadata: Mapping[str, Metadata] = field(default_factory=dict)


def model_plan(
    paths: list[Path],
    settings: Settings,
    taxonomy: str | Path | None,
    choice: ModelChoice,
    ray: str | None,
) -> Plan:
    found, runtime = find_files(paths), choice.open()
    model = identity_of(choice.model, runtime)
    limits = {"nms": choice.nms, "max_detections": choice.max_detections} if model.detects else {}
    return Plan(
        found.root,
        found.names,
        found.names,
        settings.model_copy(update={"model": model, **limits}),
        model.classes,
        find_taxonomy(found.root, taxonomy),
        Counting(confidence=counting_confidence(runtime)),
        lambda progress: run_model(choice, runtime, progress, found.names, ray),
        lambda file, digest: digest.startswith(sha256_of(found.root / file)),
    )


def annotation_plan(
    paths: list[Path], settings: Settings, taxonomy: str | Path | None, skipped: Skipped
) -> Plan:
    if len(paths) > 1:
        raise ZooError("With no --model, name one annotated folder or file. Or add --model.")
    found = read_annotations(paths[0], skipped, taxonomy)
    return Plan(
        found.root,
        files_of(found),
        [entry.name for entry in found.entries],
        settings,
        found.classes,
        found.taxonomy,
        Counting(
            confidence=found.confidence,
            format=found.format,
            predicted=found.predicted,
            statuses=found.statuses,
            notes=found.notes,
        ),
        partial(measure_annotations, found),
        partial(has_digest, found, settings.area),
        found.metadata,
    )
