"""Dates as people type them. One that could be day-first or month-first is never guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache

from dateutil import parser

from zoo.data.cells import plain

DAY, MONTH, YEAR = "day", "month", "year"
# A survey is dated by the day on which the diver saw it, so the time and its zone are dropped.
TIME = re.compile(r"(,? (at )?|(?<=\d)t)(\d{1,2}[:h]\d\d.*|\d{6}z?)$")
YEAR_FIRST = re.compile(
    r"(\d{4})(?:[-/.: _\u5e74] ?(\d\d?)[-/.: _\u6708] ?(\d\d?)|(\d\d)(\d\d))\W?\u65e5?"
)
YEAR_LAST = re.compile(r"(\d\d?)[-/. _] ?(\d\d?)[-/. _] ?(\d{4}|\d\d)\.?")
FIRST_YEAR, LAST_YEAR = 1900, 2100


def day_part(text: str) -> str:
    return TIME.sub("", plain(text))


def numbered(parts: tuple[str, ...], order: str) -> date:
    day, month, year = {DAY: (0, 1, 2), MONTH: (1, 0, 2), YEAR: (2, 1, 0)}[order]
    form = "%d %m %Y" if len(parts[year]) == 4 else "%d %m %y"
    return datetime.strptime(f"{parts[day]} {parts[month]} {parts[year]}", form).date()


def orders_that_fit(cell: str, stated: str = "") -> dict[str, date]:
    """Each reading of three numbers. A short year comes first only with dashes or if `stated`."""
    readings = {}
    if match := YEAR_LAST.fullmatch(cell):
        short_year_first = len(match[3]) == 2 and ("-" in cell or stated == YEAR)
        for order in (DAY, MONTH, YEAR)[: 2 + short_year_first]:
            with suppress(ValueError):
                readings[order] = numbered(match.groups(), order)
    return readings


def date_order(cells: Iterable[str]) -> str:
    """`day` or `month`: what comes first in the cells with only one reading, if they agree."""
    fitting = (orders_that_fit(day_part(cell)) for cell in cells)
    used = {order for readings in fitting if len(readings) == 1 for order in readings}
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
    readings = orders_that_fit(cell, order)
    if len(set(readings.values())) > 1 and order not in readings:
        raise ValueError(
            f"the date {text!r} could be {' or '.join(f'{each}-first' for each in readings)}. "
            "Write dates as YYYY-MM-DD, or add (dd/mm/yyyy) or (mm/dd/yyyy) to the column's name."
        )
    found = readings.get(order) or next(iter(readings.values()), None)
    with suppress(ValueError, OverflowError):
        if match := YEAR_FIRST.fullmatch(cell):
            found = date(*map(int, filter(None, match.groups())))
        found = found or spelled(cell)
    if cell.isdigit() and len(cell) == 5:  # counted from 1900 or from 1904, by the spreadsheet
        raise ValueError(f"{text!r} is a spreadsheet's count of days. Format the column as a date.")
    if found is None or not FIRST_YEAR <= found.year <= LAST_YEAR:
        raise ValueError(f"{text!r} is not a day, month and year. Write it as YYYY-MM-DD.")
    return found
