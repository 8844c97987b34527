"""`zoo review` and `zoo precision`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import zoo
from zoo.cli.output import Json, finish
from zoo.cli.review_tables import printed
from zoo.registry.errors import ZooError

app = Typer()


@app.command()
def review(
    surveys: Annotated[list[Path], Argument(metavar="DIR...", help="Folders of `zoo survey`.")],
    reviewer: Annotated[str | None, Option(help="Your name. Otherwise the page asks.")] = None,
    sample: Annotated[
        int | None, Option(help="The most detections to judge in each survey. At first 300.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="Judge every detection.")] = False,
    photos: Annotated[
        int | None, Option(help="Photos to search for missed colonies in each. At first 10.")
    ] = None,
    seed: Annotated[int | None, Option(help="Picks the sample and its order. At first 0.")] = None,
    confidence: Annotated[
        float | None, Option(help="Review from this confidence, below the survey's own.")
    ] = None,
    blind: Annotated[bool, Option(help="Keep the model and its confidence hidden.")] = True,
    port: Annotated[int | None, Option(help="By default any free one.")] = None,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
) -> None:
    """Have an expert judge a survey's detections, in the browser."""
    if everything and sample is not None:
        raise ZooError("Give --sample or --all, not both.")
    result = zoo.review(
        surveys,
        reviewer=reviewer,
        sample="all" if everything else sample,
        photos=photos,
        seed=seed,
        confidence=confidence,
        blind=blind,
        port=port,
        browser=browser,
    )
    finish(result, as_json=False)


@app.command()
def precision(
    source: Annotated[
        list[Path], Argument(metavar="DIR...|CSV", help="Reviewed surveys, or a review's table.")
    ],
    out: Annotated[Path | None, Option(help="A folder for the plot and the tables.")] = None,
    threshold: Annotated[
        list[float] | None, Option(help="A confidence; repeat it for more. Else 0.5, 0.7 and 0.9.")
    ] = None,
    target: Annotated[
        float | None, Option(help="Find the lowest threshold whose lower bound reaches this.")
    ] = None,
    known_taxa: Annotated[Path | None, Option(help="The site's historical list of taxa.")] = None,
    reviewer: Annotated[str | None, Option(help="Count only this reviewer's verdicts.")] = None,
    as_json: Json = False,
) -> None:
    """Give expert-confirmed precision, with its intervals."""
    chosen: dict[str, Any] = {"thresholds": threshold} if threshold else {}
    result = zoo.precision(
        source, out, target=target, known_taxa=known_taxa, reviewer=reviewer, **chosen
    )
    if as_json:
        print(json.dumps(result))
        return
    plot = f"The plot is {out / 'precision.png'}." if out else "For the plot, add --out FOLDER."
    print(*printed(result), "", plot, sep="\n")
