"""`zoo plugin new` and `zoo plugin check`."""

from typer import Typer

app = Typer(no_args_is_help=True, help="Write and check plugins.")
