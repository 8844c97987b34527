"""Errors that a user can mend. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class ZooError(Exception):
    """A mistake in a name, file or setting. The message says what is at fault and the way out."""


class UnknownName(ZooError):
    def __init__(self, what: str, name: str, valid: Iterable[str], way_out: str = "") -> None:
        by_lower = {choice.lower(): choice for choice in valid}
        nearest = get_close_matches(name.lower(), by_lower, n=4, cutoff=0.5)
        message = f"Unknown {what} {name!r}."
        if nearest:
            message += f" Nearest: {', '.join(by_lower[match] for match in nearest)}."
        elif 0 < len(by_lower) <= 30:
            message += f" Choose from: {', '.join(by_lower.values())}."
        super().__init__(f"{message} {way_out}".strip())


class BadFile(ZooError):
    """One input cannot be used. Work on many files names it as skipped and goes on."""

    def __init__(self, path: object, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = str(path), reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


def first_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0]


def parsing_fault(error: BaseException) -> str:
    """What is wrong with a file, from the error that reading its fields raised."""
    return f"{error} is missing" if isinstance(error, KeyError) else first_line(error)
