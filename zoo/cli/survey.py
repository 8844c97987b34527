"""`zoo survey`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import zoo
from zoo.cli.output import (
    Device,
    Json,
    Level,
    MaxDetections,
    Nms,
    Precision,
    RuntimeName,
    TaxonomyFile,
    finish,
)

app = Typer()


def for_a_person(result: dict[str, Any]) -> dict[str, Any]:
    """Without what is empty, and with the commonest taxa first."""
    shown = {key: value for key, value in result.items() if value not in (None, [])}
    ranked = sorted(result["cover"].items(), key=lambda each: -each[1]["percent"])
    return shown | {"cover": {taxon: cover for taxon, cover in ranked if cover["percent"]}}


@app.command()
def survey(
    source: Annotated[
        list[Path],
        Argument(metavar="SOURCE...", help="Photos, GeoTIFF mosaics, videos, or folders of them."),
    ],
    out: Annotated[Path, Option(help="The survey's folder. The same command resumes in it.")],
    model: Annotated[
        str | None, Option(help="Weights or a model folder. With none, SOURCE's own annotations.")
    ] = None,
    confidence: Annotated[
        float | None, Option(help="Count from this, at least 0.05. By default the model's best-F1.")
    ] = None,
    level: Level = None,
    taxonomy: TaxonomyFile = None,
    metadata: Annotated[
        Path | None, Option(help="A table: image, site, transect, date, depth, position, scale.")
    ] = None,
    quadrat: Annotated[
        str | None, Option(help="What each photo, or its --area, spans, such as 40x60cm.")
    ] = None,
    include_cut: Annotated[
        bool, Option("--include-cut", help="Keep colonies that the frame cuts in size statistics.")
    ] = False,
    points: Annotated[
        str | None,
        Option(metavar="N|FILE", help="Label N random points a photo, or FILE's, for CoralNet."),
    ] = None,
    points_as_labels: Annotated[
        bool, Option("--points-as-labels", help="Write them so that CoralNet confirms them.")
    ] = False,
    export: Annotated[
        list[str] | None, Option(help="Also write coralnet, anylabeling or darwin-core.")
    ] = None,
    area: Annotated[
        str | None, Option(help="A margin to leave out (5%), or left,top,right,bottom in % or px.")
    ] = None,
    upscale: Annotated[int, Option(help="Enlarge by this (Lanczos) before the model.")] = 1,
    tile: Annotated[
        int | None, Option(help="Read images in tiles of this many px. Mosaics always are.")
    ] = None,
    overlap: Annotated[float, Option(help="The share of a tile that the next one repeats.")] = 0.2,
    every: Annotated[float, Option(help="Seconds between the frames taken from a video.")] = 1.0,
    nms: Nms = 0.7,
    max_detections: MaxDetections = 300,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on a Ray cluster: HOST:PORT, or auto.")
    ] = None,
    device: Device = "auto",
    runtime: RuntimeName = "auto",
    precision: Precision = "auto",
    as_json: Json = False,
) -> None:
    """Measure cover and colony sizes, and write tables and a report."""
    result = zoo.survey(
        source,
        out,
        model,
        confidence=confidence,
        level=level,
        taxonomy=taxonomy,
        metadata=metadata,
        quadrat=quadrat,
        include_cut=include_cut,
        points=points,
        points_as_labels=points_as_labels,
        export=export or (),
        area=area,
        upscale=upscale,
        tile=tile,
        overlap=overlap,
        every=every,
        nms=nms,
        max_detections=max_detections,
        ray=ray,
        device=device,
        runtime=runtime,
        precision=precision,
    )
    finish(result, as_json, for_a_person(result))
