"""Every published size of every family, and where its COCO weights come from."""

from dataclasses import dataclass

SIZES = {"v8": "nsmlx", "v9": "tsmce", "v10": "nsmblx", "11": "nsmlx", "12": "nsmlx", "26": "nsmlx"}


@dataclass(frozen=True)
class Architecture:
    family: str
    size: str

    @property
    def name(self) -> str:
        return f"yolo{self.family}{self.size}"

    @property
    def boxes_only(self) -> bool:
        """Published with no mask head, so it is given v8's."""
        return self.family == "v10" or (self.family == "v9" and self.size in "tsm")

    @property
    def config(self) -> str:
        """Its file among the configs that Ultralytics packages."""
        stem = self.name if self.family in ("v9", "v10") else f"yolo{self.family}"
        return f"{self.family}/{stem}{'' if self.boxes_only else '-seg'}.yaml"

    @property
    def weights(self) -> str:
        """12 has none with masks, so it starts from the matching tensors of 11, as in the paper."""
        if self.family == "12":
            return f"yolo11{self.size}-seg.pt"
        return f"{self.name}{'' if self.boxes_only else '-seg'}.pt"


ARCHITECTURES = {
    each.name: each
    for each in (Architecture(family, size) for family, sizes in SIZES.items() for size in sizes)
}
PAPER_SPELLINGS = {
    f"yolov{each.family}{each.size}": each
    for each in ARCHITECTURES.values()
    if not each.family.startswith("v")
}
