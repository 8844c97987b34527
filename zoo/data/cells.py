"""Numbers and answers as people type them in a spreadsheet.

Each parser gives `None` for an empty cell, and raises `ValueError` with the cause and the way out.
"""

import math
import re
import unicodedata
from collections.abc import Iterable

BLANKS = {"", "-", "--", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "null", "none", "nd"}
YES = {"yes", "y", "true", "t", "1", "x", "\u2713", "\u2714", "oui", "vrai", "ja", "wahr"}
YES |= {"si", "s\u00ed", "sim", "verdadero"}
NO = {"no", "n", "false", "f", "0", "non", "faux", "nein", "falsch", "n\u00e3o", "falso"}
# With one mark and three digits after it, the mark may be decimal or group the thousands.
TWO_READINGS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
FORMS = {
    mark: re.compile(
        rf"[+-]?(?=[.,]?\d)(\d*|[1-9]\d{{0,2}}([{other} '\u2019]\d{{3}})+)"
        rf"([{mark}]\d*)?(e[+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


def plain(text: str) -> str:
    """Lower case, with ordinary digits, spaces and minus signs. Empty if the cell says nothing."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return "" if text in BLANKS else text.replace("\u2212", "-").replace("\u2013", "-")


def marks_that_fit(text: str) -> list[str]:
    return [mark for mark, form in FORMS.items() if form.fullmatch(text)]


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark that the cells with only one reading use. Empty if there are none, or both."""
    fitting = (marks_that_fit(plain(cell)) for cell in cells)
    used = {marks[0] for marks in fitting if len(marks) == 1}
    return used.pop() if len(used) == 1 else ""


def parse_number(text: str, mark: str = "") -> float | None:
    """`mark` is the table's decimal mark. Without it `1.234` is near 1, and `1,234` is refused."""
    if not (cell := plain(text)):
        return None
    marks = marks_that_fit(cell)
    if not marks:
        raise ValueError(f"{text!r} is not a number.")
    if TWO_READINGS.fullmatch(cell) and "," in cell and not mark:
        either = f"{cell.replace(',', '.')} or {cell.replace(',', '')}"
        raise ValueError(f"{text!r} could be {either}. Write one of those.")
    mark = mark if mark in marks else marks[0]
    number = float(re.sub(rf"[^\de+\-{mark}]", "", cell).replace(",", "."))
    if not math.isfinite(number):
        raise ValueError(f"{text!r} is too large.")
    return number


def parse_whole(text: str) -> int | None:
    if text.isascii() and text.isdigit():
        return int(text)
    cell = plain(text)
    if TWO_READINGS.fullmatch(cell):
        if cell.endswith("000"):
            raise ValueError(
                f"{text!r} could be {cell[:-4]} or {cell[:-4]}000. Write one of those."
            )
        return int(cell[:-4] + cell[-3:])
    number = parse_number(text)
    if number is not None and not number.is_integer():
        raise ValueError(f"{text!r} is not a whole number.")
    return None if number is None else int(number)


def parse_yes_no(text: str) -> bool | None:
    if not (cell := plain(text)):
        return None
    answer = re.sub(r"[.,]0*$", "", cell)
    if answer not in YES and answer not in NO:
        raise ValueError(f"{text!r} is neither yes nor no. Write one of those.")
    return answer in YES
