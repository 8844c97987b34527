"""Options that several commands share, and how results are printed."""

import json
import logging
import sys
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")]


class PlainHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time: a progress bar swaps standard error to print above itself.
        print(record.getMessage(), file=sys.stderr, flush=True)


def rows(result: Mapping[str, Any], indent: str = "") -> Iterator[tuple[str, str]]:
    for key, value in result.items():
        if isinstance(value, Mapping):
            yield indent + key, ""
            yield from rows(value, indent + "  ")
        elif isinstance(value, float):
            yield indent + key, f"{value:.4f}"
        elif isinstance(value, list):
            yield indent + key, ", ".join(map(str, value))
        else:
            yield indent + key, "-" if value is None else str(value)


def finish(result: Mapping[str, Any], as_json: bool) -> None:
    """Print the result. If it lists skipped inputs, exit 1."""
    skipped = result.get("skipped", [])
    if as_json:
        print(json.dumps(result))
    else:
        table = list(rows({key: value for key, value in result.items() if key != "skipped"}))
        width = max(len(key) for key, _ in table)
        for key, value in table:
            print(f"{key:{width}}  {value}".rstrip())
    if skipped:
        lines = (f"  {each['file']}: {each['reason']}" for each in skipped)
        print(f"Skipped {len(skipped)}:", *lines, sep="\n", file=sys.stderr)
        raise typer.Exit(1)
