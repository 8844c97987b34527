"""The run folder: what is being trained, the last checkpoint and the best model."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zoo.data.files import replacing, unused
from zoo.models.card import render_card
from zoo.models.folder import CARD, CONFIG, WEIGHTS, discard, read_config, read_versioned
from zoo.models.model import Model
from zoo.registry.errors import ZooError

FORMAT_VERSION = 1


def as_saved(folder: Path) -> bool:
    """Whether a model folder holds just what training put there."""
    try:
        card = (folder / CARD).read_text(encoding="utf-8")
        names = {path.name for path in folder.iterdir()} - {".DS_Store"}
        return names == {CARD, CONFIG, WEIGHTS} and card == render_card(read_config(folder))
    except (ZooError, OSError, ValueError):
        return False


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def plan_file(self) -> Path:
        return self.path / "run.json"

    @property
    def checkpoint(self) -> Path:
        return self.path / "last.ckpt"

    @property
    def model(self) -> Path:
        return self.path / "model"

    def earlier_plan(self, resume: bool) -> dict[str, Any] | None:
        """The plan of the run to resume, if there is one. Anything else in the way is an error."""
        if self.plan_file.is_file():
            if resume:
                return read_versioned(self.plan_file, FORMAT_VERSION)
            raise ZooError(
                f"{self.path} already holds a run, and a run is never overwritten. "
                "Continue it with --resume, or choose another folder."
            )
        if self.path.is_file() or any(self.path.glob("[!.]*")):
            raise ZooError(f"{self.path} is not empty. Choose a new folder for the run.")
        return None

    def begin(self, plan: dict[str, Any], resume: bool) -> None:
        """Write the plan or, when resuming, check that it is still the same."""
        plan = json.loads(json.dumps({"format_version": FORMAT_VERSION, **plan}, default=str))
        earlier = self.earlier_plan(resume)
        if earlier is None:
            with replacing(self.plan_file) as draft:
                draft.write_text(json.dumps(plan, indent=2) + "\n", encoding="utf-8")
            return
        then, now = ({**each, **each["recipe"]} for each in (earlier, plan))
        for key in (*earlier["recipe"], "minutes", "processes", "teacher_sha256", "data"):
            if key != "summary" and then.get(key) != now[key]:
                change = {
                    "data": "other photos or masks",
                    "teacher_sha256": f"the teacher {then.get('teacher') or 'none'}",
                }.get(key, f"{key} = {then.get(key)}")
                raise ZooError(
                    f"{self.path} was started with {change}, so it cannot resume like this. Repeat "
                    f"its command, or start a new run from its model with --init {self.model}."
                )
        self.finish_swap()

    def keep_model(self, model: Model) -> None:
        """Replace the best model, so that a kill at any moment leaves a whole one."""
        draft = self.path / ".model-draft"
        discard(draft)
        model.save(draft)
        draft.rename(self.path / ".model-next")
        self.finish_swap()

    def finish_swap(self) -> None:
        ready, old = self.path / ".model-next", self.path / ".model-old"
        if ready.exists():
            if as_saved(self.model):
                self.model.rename(old)
            elif self.model.exists():
                self.model.rename(unused(self.path / "model-edited"))
            ready.rename(self.model)
        discard(old)
