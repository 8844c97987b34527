"""The table of names that plugins fill."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from zoo.registry.errors import UnknownName, ZooError
from zoo.registry.kinds import KINDS
from zoo.registry.part import Part


class DuplicateName(ZooError):
    pass


@dataclass(frozen=True)
class NamedRecipe:
    name: str
    fields: Mapping[str, Any]
    package: str
    kind = "recipe"

    @property
    def summary(self) -> str:
        return str(self.fields.get("summary", ""))


@dataclass(frozen=True)
class Weights:
    name: str
    folder: Path | None
    summary: str
    package: str
    hub: str = ""
    revision: str = ""
    sha256: str = ""
    kind = "weights"


@dataclass(frozen=True)
class Family:
    """Parts too many to list, such as every timm model. `names` is called only when needed."""

    part: Part
    names: Callable[[], Collection[str]]


Entry = Part | NamedRecipe | Weights


@dataclass
class Registry:
    """What a plugin's `zoo_register` hook receives. Names are unique across all kinds."""

    package: str = ""
    entries: dict[str, Entry] = field(default_factory=dict)
    families: list[Family] = field(default_factory=list)
    # By file suffix: what turns another tool's checkpoint into a model.
    importers: dict[str, Part] = field(default_factory=dict)
    # By a detector's target: the function that does its `decode` without torch.
    decodings: dict[object, Part] = field(default_factory=dict)
    default_weights: str = ""
    default_enhancer: str = ""
    recipe_defaults: Mapping[str, Any] = field(default_factory=dict)
    # Papers' tables of scores, by the name of their data set.
    published: Mapping[str, Any] = field(default_factory=dict)

    def add(
        self,
        kind: str,
        name: str,
        /,
        target: str | Callable[..., Any],
        summary: str = "",
        **fixed: Any,
    ) -> None:
        """Add a part. `target` is `"module:Class"`, imported when the part is first built."""
        if kind not in KINDS:
            raise UnknownName("kind", kind, KINDS)
        if "+" in name:
            raise ZooError(f"The part name {name!r} holds '+', which joins the parts of a model.")
        self._insert(Part(kind, name, target, summary, self.package, fixed))

    def add_family(
        self, kind: str, target: str, names: Callable[[], Collection[str]], summary: str = ""
    ) -> None:
        """Add every name that `names()` gives. `target` receives the chosen one as `name`."""
        self.families.append(Family(Part(kind, "", target, summary, self.package), names))

    def add_recipe(self, name: str, fields: Mapping[str, Any]) -> None:
        self._insert(NamedRecipe(name, fields, self.package))

    def add_weights(
        self,
        name: str,
        folder: str | Path | None = None,
        summary: str = "",
        *,
        hub: str = "",
        revision: str = "",
        sha256: str = "",
    ) -> None:
        """Add weights in a `folder`, or in the repository `hub`, pinned by commit and checksum."""
        if not (folder or (hub and len(revision) == 40 and len(sha256) == 64)):
            raise ZooError(f"The weights {name} need a folder, or hub, a full commit and sha256.")
        place = Path(folder) if folder else None
        self._insert(Weights(name, place, summary, self.package, hub, revision, sha256))

    def add_importer(self, suffix: str, target: str) -> None:
        """`target(path)` returns a model, for `zoo.load` of a file with this suffix."""
        self.importers[suffix.lower()] = Part("importer", suffix, target, package=self.package)

    def add_decoding(self, detector: str, target: str) -> None:
        """`target(arrays, classes, limits)` does the `decode` of the class `detector` in NumPy.

        It is optional, and lets a compiled or exported model start without importing torch.
        """
        self.decodings[detector] = Part("decoding", detector, target, package=self.package)

    def merge(self, other: "Registry") -> None:
        for entry in other.entries.values():
            self._insert(entry)
        self.families += other.families
        self.decodings |= other.decodings
        for suffix, importer in other.importers.items():
            if (first := self.importers.setdefault(suffix, importer)) is not importer:
                raise DuplicateName(
                    f"Both {first.package} and {importer.package} import {suffix} files."
                )

    def _insert(self, entry: Entry) -> None:
        if first := self.entries.get(entry.name):
            raise DuplicateName(
                f"The name {entry.name!r} is registered by both {first.package} and "
                f"{entry.package}. Uninstall one, or rename its {entry.kind}."
            )
        self.entries[entry.name] = entry

    def listed(self, *kinds: str) -> list[Entry]:
        return [entry for entry in self.entries.values() if not kinds or entry.kind in kinds]

    def _family_members(self, kinds: Collection[str]) -> Iterator[tuple[Part, str]]:
        # Backbones last: listing timm's names imports it, which takes seconds.
        for family in sorted(self.families, key=lambda each: each.part.kind == "backbone"):
            if not kinds or family.part.kind in kinds:
                yield from ((family.part, name) for name in family.names())

    def find(self, name: str, *kinds: str, what: str = "name") -> Entry:
        if entry := self.entries.get(name):
            if kinds and entry.kind not in kinds:
                raise ZooError(
                    f"{name!r} is of the kind {entry.kind}, but a {what} is needed here. "
                    "`zoo list` shows every name with its kind."
                )
            return entry
        valid = [entry.name for entry in self.listed(*kinds)]
        for part, member in self._family_members(kinds):
            if member == name:
                return replace(part, name=name, fixed={"name": name})
            valid.append(member)
        raise UnknownName(what, name, valid, "`zoo list` shows every name.")

    def part(self, name: str, *kinds: str) -> Part:
        what = kinds[0] if len(kinds) == 1 else "model part"
        entry = self.find(name, *(kinds or KINDS), what=what)
        assert isinstance(entry, Part)
        return entry
