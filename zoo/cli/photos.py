"""`zoo predict` and `zoo enhance`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import zoo
from zoo.cli.output import Device, Json, MaxDetections, Nms, Precision, RuntimeName, finish

Sources = Annotated[list[Path], Argument(metavar="SOURCE...", help="Photos, or folders of photos.")]
Out = Annotated[Path, Option(help="The folder for the results.")]


def predict(
    source: Sources,
    out: Out,
    model: Annotated[
        str | None,
        Option(help="Weights, a model folder, hf:owner/repo or an export. The default finds fish."),
    ] = None,
    overlays: Annotated[bool, Option(help="Draw the masks over the photos.")] = True,
    confidence: Annotated[
        float | None, Option(help="A detector counts from this. By default its best-F1 confidence.")
    ] = None,
    nms: Nms = 0.7,
    max_detections: MaxDetections = 300,
    device: Device = "auto",
    runtime: RuntimeName = "auto",
    precision: Precision = "auto",
    as_json: Json = False,
) -> None:
    """Write masks, overlays and COCO JSON for photos."""
    limits = {"confidence": confidence, "nms": nms, "max_detections": max_detections}
    running = {"device": device, "runtime": runtime, "precision": precision}
    finish(zoo.predict_to_folder(model, source, out, overlays, **running, **limits), as_json)


def enhance(source: Sources, out: Out, device: Device = "auto", as_json: Json = False) -> None:
    """Even out the light and restore the colour of photos (MSRCR)."""
    finish(zoo.enhance(source, out, device), as_json)
