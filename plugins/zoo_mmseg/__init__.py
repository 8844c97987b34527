"""MMSegmentation's backbones and decoders. They are listed without the extra, and built with it."""

import zoo
from zoo_mmseg.architectures import MITS, MSCANS

DECODERS = [
    ("upernet", "UPerNet", "UPerNet: pyramid pooling and a top-down path"),
    ("segformer", "SegFormer", "SegFormer's all-MLP head"),
    ("fpn", "SemanticFPN", "Semantic FPN"),
    ("lightham", "LightHam", "SegNeXt's matrix-decomposition head"),
    ("aspp", "ASPP", "DeepLabV3's atrous pyramid"),
]
BACKBONES = [(MITS, "MiT", "SegFormer's Mix Transformer"), (MSCANS, "MSCAN", "SegNeXt's MSCAN")]


@zoo.hookimpl
def zoo_register(registry: zoo.Registry) -> None:
    for name, target, summary in DECODERS:
        registry.add("decoder", name, f"zoo_mmseg.decoders:{target}", f"{summary} (extra: mmseg).")
    for names, target, family in BACKBONES:
        for name in names:
            summary = f"{family} (extra: mmseg), {name.partition('_')[2].upper()}."
            registry.add("backbone", name, f"zoo_mmseg.backbones:{target}", summary, name=name)
