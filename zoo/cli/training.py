"""`zoo train`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import zoo
from zoo.cli.output import Device, Json, finish
from zoo.registry.errors import ZooError


def parse_settings(assignments: list[str]) -> dict[str, Any]:
    from zoo.registry.plain_yaml import parse_yaml

    settings = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not (equals and key.strip()):
            raise ZooError(f"--set {assignment} needs the form key=value, as in --set epochs=20.")
        settings[key.strip()] = parse_yaml(value, f"--set {assignment}")
    return settings


def train(
    recipe: Annotated[str, Argument(help="A catalogue name, parts joined by +, or a YAML file.")],
    data: Annotated[Path, Option(help="A data set of photos and masks.")],
    out: Annotated[Path, Option(help="A new folder for the run. The best model is OUT/model.")],
    assignments: Annotated[
        list[str] | None,
        Option(
            "--set", metavar="KEY=VALUE", help="Change a setting or, as erf.width=32, an option."
        ),
    ] = None,
    minutes: Annotated[float | None, Option(help="Fit the schedule to this time.")] = None,
    init: Annotated[str | None, Option(help="Weights or a model folder to start from.")] = None,
    resume: Annotated[bool, Option("--resume", help="Continue the run in OUT.")] = False,
    device: Device = "auto",
    devices: Annotated[int, Option(help="GPUs, or CPU processes, on each machine.")] = 1,
    nodes: Annotated[int, Option(help="Machines that train together.")] = 1,
    precision: Annotated[str, Option(help="auto, fp32, bf16 or fp16.")] = "auto",
    as_json: Json = False,
) -> None:
    """Train a model."""
    settings = parse_settings(assignments or [])
    run = zoo.train(
        recipe,
        data,
        out,
        minutes=minutes,
        init=init,
        resume=resume,
        device=device,
        devices=devices,
        nodes=nodes,
        precision=precision,
        settings=settings,
    )
    if run.is_first_process:
        facts = {"model": str(out / "model"), "epochs": len(run.history), "split": "validation"}
        finish({**facts, **run.scores, "skipped": run.skipped.as_json()}, as_json)
