"""Contract checks that a plugin's author runs on a part: `check_part("my_decoder")`."""

import linecache
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch

from zoo.registry.errors import first_line
from zoo.registry.part import Part
from zoo.registry.plugins import installed
from zoo.testing.contract import BrokenContract, Contract, Subject
from zoo.testing.detectors import DETECTORS
from zoo.testing.networks import FEATURES, LOGITS
from zoo.testing.training import AUGMENTATIONS, LOSSES

__all__ = ["BrokenContract", "Outcome", "check_part", "outcomes"]

IMPORTS = Contract(
    "imports",
    lambda subject: subject.part.factory(),
    'Install what it imports, and check that "module:Class" in the hook names it.',
    vital=True,
)
# Each kind's contracts, and the numbers of classes that they are tried with.
SUITES = {
    "backbone": (FEATURES, [1]),
    "neck": (FEATURES, [1]),
    "decoder": (LOGITS, [1, 3]),
    "guidance": (LOGITS, [1, 3]),
    "detector": (DETECTORS, [3]),
    "augmentation": (AUGMENTATIONS, [1]),
    "loss": (LOSSES, [1, 3]),
}


@dataclass(frozen=True)
class Outcome:
    """How one contract went. `status` is passed, failed or not run."""

    contract: str
    status: str
    problem: str = ""
    # The line of the plugin that raised, if one did.
    where: str = ""
    mend: str = ""

    def __str__(self) -> str:
        details = [self.problem, self.where, self.mend and f"To mend it: {self.mend}"]
        return "\n    ".join([f"{self.status:8} {self.contract}", *filter(None, details)])


def own_line(error: BaseException, part: Part) -> str:
    """The deepest line in the traceback that belongs to the part's package."""
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {(error.text or '').strip()}"
    home = part.target if isinstance(part.target, str) else part.target.__module__
    package = home.partition(":")[0].partition(".")[0]
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__", "").partition(".")[0] == package:
            file = frame.f_code.co_filename
            return f"{file}, line {line}: {linecache.getline(file, line).strip()}"
    return ""


def tried(contract: Contract, subjects: list[Subject]) -> Outcome:
    try:
        for subject in subjects:
            contract.check(subject)
    except BrokenContract as broken:
        return Outcome(contract.name, "failed", str(broken), mend=broken.mend or contract.mend)
    except Exception as error:
        # Building wraps the part's own error, which holds the line at fault.
        where = own_line(error.__cause__ or error, subject.part)
        problem = f"{type(error).__name__}: {first_line(error)}"
        return Outcome(contract.name, "failed", problem, where, contract.mend)
    return Outcome(contract.name, "passed")


def outcomes(part: Part, options: Mapping[str, Any] | None = None) -> Iterator[Outcome]:
    """Try each contract of the part's kind in turn. An error in the part is a failure."""
    contracts, class_counts = SUITES[part.kind]
    subjects = [Subject(part, options or {}, count) for count in class_counts]
    blocked = False
    for seed, contract in enumerate([IMPORTS, *contracts]):
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.default_generator.manual_seed(seed)
            outcome = Outcome(contract.name, "not run") if blocked else tried(contract, subjects)
        blocked |= contract.vital and outcome.status == "failed"
        yield outcome


def check_part(name: str, **options: Any) -> None:
    """Raise `BrokenContract`, with each failure and how to mend it, unless the part has none."""
    part = installed().part(name)
    if failed := [str(each) for each in outcomes(part, options) if each.status == "failed"]:
        raise BrokenContract("\n".join([f"The {part.kind} {name} breaks its contract.", *failed]))
