"""`zoo evaluate` and `zoo score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import zoo
from zoo.cli.output import Device, Json, finish

Protocol = Annotated[
    str,
    Option(help="plain scores maps as they are. benchmark rescales them and includes empty masks."),
]


def split_names(text: str) -> list[str]:
    return [name.strip() for name in text.strip("[]").split(",") if name.strip()]


def evaluate(
    model: Annotated[str, Argument(help="Catalogue weights or a model folder.")],
    data: Annotated[Path, Option(help="A data set of photos and masks.")],
    split: Annotated[str | None, Option(help="By default test, else val, else all.")] = None,
    protocol: Protocol = "plain",
    classes: Annotated[str, Option(help="The data's names for the model's classes.")] = "",
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Score a model on a data set."""
    finish(zoo.evaluate(model, data, split, protocol, split_names(classes), device), as_json)


def score(
    maps: Annotated[Path, Argument(help="A folder of maps from any method.")],
    truth: Annotated[Path, Argument(help="A folder of masks with the same stems.")],
    protocol: Protocol = "plain",
    classes: Annotated[str, Option(help="The classes to score, from many-class masks.")] = "",
    as_json: Json = False,
) -> None:
    """Score a folder of maps against a folder of masks."""
    finish(zoo.score(maps, truth, protocol, split_names(classes)), as_json)
