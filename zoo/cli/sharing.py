"""`zoo push`, `zoo pull` and `zoo export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import zoo
from zoo.cli.output import Json, finish

Trained = Annotated[str, Argument(help="Catalogue weights, a model folder, a run or a best.pt.")]


def push(
    model: Trained,
    repository: Annotated[str, Argument(help="owner/repo, on the Hugging Face Hub.")],
    public: Annotated[bool, Option("--public", help="Let everyone see it.")] = False,
    licence: Annotated[
        str | None, Option("--licence", "--license", help="For the card, as in cc-by-4.0.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Publish a model on the Hub, in a private repository unless you ask otherwise."""
    finish(zoo.push(model, repository, public, licence), as_json)


def pull(
    model: Annotated[str, Argument(help="hf:owner/repo[@revision], or catalogue weights.")],
    out: Annotated[Path | None, Option(help="A new folder for a copy.")] = None,
    as_json: Json = False,
) -> None:
    """Fetch a model from the Hub and check it, so that it loads with no network."""
    finish(zoo.pull(model, out), as_json)


def export(
    model: Trained,
    out: Annotated[Path | None, Option(help="A new .onnx file, or OpenVINO's .xml.")] = None,
    to: Annotated[
        str | None, Option("--to", "--format", help="onnx or openvino. By default as OUT ends.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Export a model to ONNX or OpenVINO, and check the file against torch."""
    result = zoo.export(model, out, to)
    finish(result, as_json, text=result | {"difference": f"{result['difference']:.1e}"})
