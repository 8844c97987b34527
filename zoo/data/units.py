"""Lengths, scales and positions as people type them. Faults are `ValueError`s, as in `cells`."""

import re

from zoo.data.cells import parse_number, plain

CENTIMETRES = {
    name: factor
    for names, factor in (
        ("mm millimetre millimetres millimeter millimeters", 0.1),
        ("cm centimetre centimetres centimeter centimeters", 1.0),
        ("m metre metres meter meters", 100.0),
        ("in inch inches", 2.54),
        ("ft foot feet", 30.48),
    )
    for name in names.split()
}
PIXEL = r"(?:px|pix|pixels?)"
QUANTITY = re.compile(r"([+-]?[\d.,' ]*\d(?:e[+-]?\d+)?) ?([a-z/][a-z/ ]*)?\.?")
NUMBER = r"\d+(?:[.,]\d+)?"
ANGLE = re.compile(
    rf"(?P<before>[nsew])? ?(?P<sign>[+-])? ?(?P<degrees>{NUMBER}(?:e[+-]\d\d?)?)"
    rf"(?:(?: ?[\u00b0d:] ?| )(?P<minutes>{NUMBER})"
    rf"(?:(?: ?['\u2032\u2019m:] ?| )(?P<seconds>{NUMBER}))?)?"
    r"[ \u00b0'\"\u2032\u2019\u201d]*(?P<after>[nsew])?"
)
# The limit in degrees, and the letters of the positive and the negative side.
LATITUDE, LONGITUDE = (90, "n", "s"), (180, "e", "w")


def quantity(text: str, unit: str, mark: str) -> tuple[float, str]:
    """A number with its own unit, or else with the column's `unit`."""
    match = QUANTITY.fullmatch(plain(text))
    if not match or (number := parse_number(match[1], mark)) is None:
        raise ValueError(f"{text!r} is not a number.")
    return number, (match[2] or unit).strip()


def parse_length(text: str, unit: str = "", mark: str = "", into: str = "cm") -> float | None:
    if not plain(text):
        return None
    number, unit = quantity(text, unit, mark)
    if unit not in CENTIMETRES:
        raise ValueError(f"{text!r} needs a unit: mm, cm, m, in or ft.")
    return round(number * CENTIMETRES[unit] / CENTIMETRES[into], 10)


def above_zero(number: float | None, text: str) -> float:
    if number is None or number <= 0:
        raise ValueError(f"{text!r} must be above zero.")
    return number


def parse_size(text: str, unit: str = "", mark: str = "") -> tuple[float, float]:
    """`40x60cm`, or one side of a square, as two lengths in centimetres."""
    sides = re.split(r" ?(?:[x\u00d7*]|by) ?", plain(text))
    last = QUANTITY.fullmatch(sides[-1])
    unit = (last and last[2]) or unit
    if len(sides) > 2 or unit not in CENTIMETRES or not all(map(QUANTITY.fullmatch, sides)):
        raise ValueError(f"{text!r} is not a size with a unit, such as 40x60cm or 1x1m.")
    lengths = [above_zero(parse_length(side, unit, mark), text) for side in sides]
    return lengths[0], lengths[-1]


def scale_unit(unit: str) -> tuple[float, int] | None:
    """The length in `mm/px` or `pixels per cm`, in centimetres, and its power in that unit."""
    match re.sub(r"/|\bper\b", " ", unit).split():
        case [length, pixel] if length in CENTIMETRES and re.fullmatch(PIXEL, pixel):
            return CENTIMETRES[length], 1
        case [pixel, length] if length in CENTIMETRES and re.fullmatch(PIXEL, pixel):
            return CENTIMETRES[length], -1
    return None


def parse_scale(text: str, unit: str = "", mark: str = "") -> float | None:
    """The side of a pixel in centimetres."""
    if not plain(text):
        return None
    number, unit = quantity(text, unit, mark)
    if not (known := scale_unit(unit)):
        raise ValueError(
            f"the scale {text!r} has no unit. Name its column cm_per_px, mm_per_px or px_per_cm."
        )
    return above_zero(number, text) ** known[1] * known[0]


def parse_angle(text: str, axis: tuple[int, str, str], side: str = "") -> float | None:
    """Decimal degrees, from those or from minutes and seconds. `side` is the column's letter."""
    # The ordinal sign stands in for the degree sign, and `plain` would make it a letter.
    if not (cell := plain(text.replace("\u00ba", "\u00b0"))):
        return None
    limit, *sides = axis
    if match := ANGLE.fullmatch(cell):
        degrees, minutes, seconds = (
            float((match[part] or "0").replace(",", "."))
            for part in ("degrees", "minutes", "seconds")
        )
        side = match["before"] or match["after"] or side
        angle = degrees + minutes / 60 + seconds / 3600
        if axis == LONGITUDE and 180 < angle <= 360 and not match["sign"] and side != "w":
            return round(angle - 360, 10)
        if angle <= limit and max(minutes, seconds) < 60 and side in ("", *sides):
            if match["sign"] == "-" and sides[0] in (match["before"], match["after"]):
                raise ValueError(f"{text!r} has a minus sign and a letter that disagree. Keep one.")
            return -angle if match["sign"] == "-" or side == sides[1] else angle
    name = "latitude" if axis == LATITUDE else "longitude"
    raise ValueError(f"{text!r} is not a {name}. Write degrees from -{limit} to {limit}.")


def split_position(text: str) -> tuple[str, str]:
    """The latitude and the longitude of a cell that holds both, in that order."""
    if not (cell := plain(text.replace("\u00ba", "\u00b0")).strip("()")):
        return "", ""
    for separator in (r" ?[;/] ?", ", ", r"(?<=[ns]) (?=\d)", r" (?=[ew] ?\d)", " ", ","):
        if len(parts := re.split(separator, cell)) == 2 and (separator != "," or "." in cell):
            return parts[0], parts[1]
    raise ValueError(f"{text!r} is not a latitude and a longitude. Give each its own column.")
