"""`zoo review`."""

from typer import Typer

app = Typer()
