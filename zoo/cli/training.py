"""`zoo train` and `zoo compare`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import zoo
from zoo.cli.output import Data, Degrade, Device, Json, Level, Split, TaxonomyFile, finish
from zoo.registry.errors import ZooError

Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting or, as erf.width=32, an option."),
]
Minutes = Annotated[float | None, Option(help="Fit the schedule of a training to this time.")]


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
    data: Data,
    out: Annotated[Path, Option(help="A new folder for the run. The best model is OUT/model.")],
    assignments: Assignments = None,
    minutes: Minutes = None,
    init: Annotated[str | None, Option(help="Weights or a model folder to start from.")] = None,
    teacher: Annotated[str | None, Option(help="A trained segmenter to learn from too.")] = None,
    unlabelled: Annotated[Path | None, Option(help="More photos, which the teacher marks.")] = None,
    resume: Annotated[bool, Option("--resume", help="Continue the run in OUT.")] = False,
    level: Level = None,
    taxonomy: TaxonomyFile = None,
    device: Device = "auto",
    devices: Annotated[int, Option(help="GPUs, or CPU processes, on each machine.")] = 1,
    nodes: Annotated[int, Option(help="Machines that train together.")] = 1,
    precision: Annotated[str, Option(help="auto, fp32, bf16 or fp16.")] = "auto",
    as_json: Json = False,
) -> None:
    """Train a model."""
    settings = parse_settings(assignments or []) | ({"level": level} if level else {})
    run = zoo.train(
        recipe,
        data,
        out,
        minutes=minutes,
        init=init,
        teacher=teacher,
        unlabelled=unlabelled,
        resume=resume,
        taxonomy=taxonomy,
        device=device,
        devices=devices,
        nodes=nodes,
        precision=precision,
        settings=settings,
    )
    if run.is_first_process:
        facts = {"model": str(out / "model"), "epochs": len(run.history), "split": "validation"}
        finish({**facts, **run.scores, "skipped": run.skipped.as_json()}, as_json)


def short_form(comparison: dict[str, Any]) -> dict[str, Any]:
    key = comparison["score"]
    table = {
        name: {
            **each["scores"][key],
            "ms_per_photo": round(each["ms_per_photo"]),
            "parameters": each["parameters"],
        }
        for name, each in comparison["models"].items()
    }
    differences = {
        f"{each['a']} minus {each['b']}": {
            **{part: each[part] for part in ("mean", "low", "high")},
            "verdict": "within noise" if each["within_noise"] else "beyond noise",
        }
        for each in comparison["differences"]
    }
    return {key: table, "differences": differences}


def compare(
    models: Annotated[list[str], Argument(help="Recipes to train, and trained models to score.")],
    data: Data,
    out: Annotated[
        Path | None, Option(help="A folder for the runs, the tables and the plot.")
    ] = None,
    seeds: Annotated[int, Option(help="Train each recipe this many times.")] = 1,
    assignments: Assignments = None,
    minutes: Minutes = None,
    split: Split = None,
    protocol: Annotated[
        str | None, Option(help="plain or benchmark. By default plain, or that of --published.")
    ] = None,
    degrade: Degrade = None,
    published: Annotated[
        str | None, Option(help="Set the scores beside the paper's table for mas3k or rmas.")
    ] = None,
    level: Level = None,
    taxonomy: TaxonomyFile = None,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Train or score several models on one split, and say which differences are within noise."""
    result = zoo.compare(
        models,
        data,
        out,
        seeds=seeds,
        minutes=minutes,
        settings=parse_settings(assignments or []),
        split=split,
        protocol=protocol,
        degrade=degrade,
        published=published,
        level=level,
        taxonomy=taxonomy,
        device=device,
    )
    text = {name: result[name] for name in ("split", "images", "protocol")} | short_form(result)
    if degraded := result.get("degraded"):
        text |= {f"{title}, with {degrade}": each for title, each in short_form(degraded).items()}
    if table := result.get("published"):
        text |= {table["source"]: table["rows"], "notes": table["notes"]}
    finish(result, as_json, text)
