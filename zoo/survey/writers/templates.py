"""Fills the templates in `pages/`. Every value is escaped."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def figure(value: float | None) -> str:
    """About three significant digits, for a reader."""
    if value is None:
        return ""
    if isinstance(value, int) or abs(value) >= 100 or not value:
        return f"{value:,.0f}"
    return f"{value:.2g}" if abs(value) < 0.1 else f"{value:.{1 if value >= 10 else 2}f}"


@cache
def environment() -> Environment:
    loader = PackageLoader("zoo.survey.writers", "pages")
    made = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters["figure"] = figure
    return made


def rendered(name: str, **values: Any) -> bytes:
    return environment().get_template(name).render(values).encode(errors="replace")
