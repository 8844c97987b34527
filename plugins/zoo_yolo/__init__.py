"""YOLO instance segmentation, built from Ultralytics' modules."""

import zoo
from zoo_yolo.architectures import ARCHITECTURES, PAPER_SPELLINGS

TARGET = "zoo_yolo.detector:Yolo"


@zoo.hookimpl
def zoo_register(registry: zoo.Registry) -> None:
    for name, architecture in ARCHITECTURES.items():
        summary = f"YOLO {architecture.family}, size {architecture.size}."
        registry.add("detector", name, TARGET, summary, name=name)
    registry.add_family(
        "detector", TARGET, PAPER_SPELLINGS.keys, "Also spelled with a v, as yolov11x and yolov12x."
    )
    registry.add_decoding(TARGET, "zoo_yolo.decoding:decode")
    registry.add_importer(".pt", "zoo_yolo.importer:import_checkpoint")
