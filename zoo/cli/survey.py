"""`zoo survey`."""

from typer import Typer

app = Typer()
