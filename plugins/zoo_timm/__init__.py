"""Backbones from timm: PVTv2 by name, and any other model that yields feature maps."""

from functools import cache

import zoo

TARGET = "zoo_timm.backbone:TimmBackbone"


@cache
def timm_names() -> list[str]:
    """Only names that timm lists, which keeps out its `hf-hub:` and `local-dir:` prefixes."""
    import timm

    return [*timm.list_models(), *timm.list_pretrained()]


@zoo.hookimpl
def zoo_register(registry: zoo.Registry) -> None:
    for size in range(6):
        name = f"pvt_v2_b{size}"
        registry.add(
            "backbone", name, TARGET, f"Pyramid Vision Transformer v2, B{size}.", name=name
        )
    registry.add_family("backbone", TARGET, timm_names, "Any timm model, such as convnext_tiny.")
