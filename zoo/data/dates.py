"""Dates as people type them. One that could be day-first or month-first is never guessed."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from functools import lru_cache

from dateutil import parser

from zoo.data.cells import plain

DAY, MONTH = "day", "month"
# A survey is dated by the day on which the diver saw it, so the time and its zone are dropped.
TIME = re.compile(r"(,? (at )?|(?<=\d)t)(\d{1,2}[:h]\d\d.*|\d{6}z?)$")
YEAR_FIRST = re.compile(
    r"(\d{4})(?:[-/.: _\u5e74] ?(\d\d?)[-/.: _\u6708] ?(\d\d?)|(\d\d)(\d\d))\W?\u65e5?"
)
YEAR_LAST = re.compile(r"(\d\d?)[-/. _] ?(\d\d?)[-/. _] ?(\d{4}|\d\d)\.?")
FIRST_YEAR, LAST_YEAR = 1900, 2100


def day_part(text: str) -> str:
    return TIME.sub("", plain(text))


def date_order(cells: Iterable[str]) -> str:
    """`day` or `month`: what comes first in the cells with only one reading, if they agree."""
    used = set()
    for cell in cells:
        if match := YEAR_LAST.fullmatch(day_part(cell)):
            used |= {order for order, part in ((DAY, 1), (MONTH, 2)) if int(match[part]) > 12}
    return used.pop() if len(used) == 1 else ""


def spelled(cell: str) -> date | None:
    """A date with its month in words. Two defaults show whether any part was left out."""
    if not re.search("[a-z]{3}", cell):
        return None
    first, second = (
        parser.parse(cell, default=datetime(*default)).date()
        for default in ((2000, 1, 1), (2004, 3, 3))
    )
    return first if first == second else None


@lru_cache(4096)
def parse_date(text: str, order: str = "") -> date | None:
    """`order` is the column's, from `date_order`. An empty cell gives `None`."""
    if not (cell := day_part(text)):
        return None
    numeric = YEAR_LAST.fullmatch(cell)
    if numeric:
        first, second = int(numeric[1]), int(numeric[2])
        order = date_order([cell]) or (DAY if first == second else order)
        if not order and max(first, second) <= 12:
            raise ValueError(
                f"the date {text!r} could be day-first or month-first. Write dates as YYYY-MM-DD, "
                "or put (dd/mm/yyyy) or (mm/dd/yyyy) after the column's name."
            )
    try:
        if numeric:
            year = datetime.strptime(numeric[3], "%Y" if len(numeric[3]) == 4 else "%y").year
            found: date | None = date(year, *((second, first) if order == DAY else (first, second)))
        elif match := YEAR_FIRST.fullmatch(cell):
            found = date(*map(int, filter(None, match.groups())))
        else:
            found = spelled(cell)
    except (ValueError, OverflowError):
        found = None
    if found is None or not FIRST_YEAR <= found.year <= LAST_YEAR:
        raise ValueError(f"{text!r} is not a day, month and year. Write it as YYYY-MM-DD.")
    return found
