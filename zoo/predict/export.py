"""Writes a model as ONNX or OpenVINO, and checks the file against torch."""

import filecmp
import logging
import os
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch

from zoo.data.reef import draw_colonies
from zoo.models.folder import EXPORT_SUFFIXES, is_export
from zoo.models.loading import ModelLike
from zoo.predict.choice import open_runtime
from zoo.predict.conversion import EXACT_TOLERANCE, differences, noise, to_openvino
from zoo.predict.eager import TorchRuntime
from zoo.predict.exported import CHECKSUM_KEY, CONFIG_KEY, INPUT, MAPS, UNSEALED, read_export, seal
from zoo.predict.openvino_library import openvino
from zoo.predict.runtime import Arrays
from zoo.registry.errors import UnknownName, ZooError, first_line
from zoo.registry.extras import needs_extra

OPSET, FOLDED = 18, ("Resize", "Slice", "Reshape", "Transpose")


def output_names(eager: TorchRuntime, pixels: np.ndarray) -> list[str]:
    count = len(eager.outputs(pixels))
    return [f"output{index}" for index in range(count)] if eager.detects else [MAPS]


def metadata(eager: TorchRuntime) -> dict[str, str]:
    return {CONFIG_KEY: eager.config.model_dump_json(), CHECKSUM_KEY: UNSEALED}


def onnx_runtime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # its native code reads this as it loads
    with needs_extra("onnx"):
        import onnxruntime
    return onnxruntime


def write_onnx(eager: TorchRuntime, pixels: np.ndarray, path: Path) -> None:
    onnx_runtime()
    with needs_extra("onnx"):
        import onnx
        from onnxscript.optimizer import optimize_ir
    for chatty in ("torch.onnx", "onnxscript"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program: Any = torch.onnx.export(
            eager.inference,
            (torch.from_numpy(pixels),),
            input_names=[INPUT],
            output_names=output_names(eager, pixels),
            opset_version=OPSET,
            verbose=False,
        )
    # Runtimes disagree on antialiasing, so a transformer's position table is resized here, once.
    optimize_ir(program.model, should_fold=lambda node: node.op_type in FOLDED or None)
    proto = program.model_proto
    graph = proto.graph
    # The exporter notes the source line of each node, with its path on this machine.
    for item in (graph, *graph.node, *graph.value_info, *graph.initializer, *graph.input):
        item.ClearField("metadata_props")
    onnx.helper.set_model_props(proto, metadata(eager))
    onnx.save(proto, path, format="protobuf")


def run_onnx(path: Path, pixels: np.ndarray) -> Arrays:
    session = onnx_runtime().InferenceSession(path, providers=["CPUExecutionProvider"])
    return session.run(None, {INPUT: pixels})


def write_openvino(eager: TorchRuntime, pixels: np.ndarray, path: Path) -> None:
    names = [INPUT, *output_names(eager, pixels)]
    graph = to_openvino(eager, pixels.shape)
    for port, name in zip((*graph.inputs, *graph.outputs), names, strict=True):
        port.set_names({name})
    for key, value in metadata(eager).items():
        graph.set_rt_info(value, ["framework", key])
    openvino.save_model(graph, path, compress_to_fp16=False)


def largest_difference(eager: TorchRuntime, path: Path, pixels: np.ndarray) -> float:
    """Between torch and the file, as `zoo predict` reads it and as ONNX Runtime does."""
    exported = open_runtime(path, 1, confidence=0, max_detections=eager.limits.detections)
    expected = eager.outputs(pixels)
    found = [exported.outputs(pixels)]
    if path.suffix.lower() == ".onnx":
        found.append(run_onnx(path, pixels))
    gaps = [differences(expected, each).max() for each in found]
    if eager.detects:  # an outside detector's `decode` might lean on weights that the file lacks
        ours, theirs = (each.decode(expected)[0] for each in (eager, exported))
        gaps.append(differences([ours.boxes], [theirs.boxes]).max(initial=0))
    return float(max(gaps))


def destination(model: ModelLike, out: str | Path | None, to: str | None) -> Path:
    by_suffix = {suffix: name for name, suffix in EXPORT_SUFFIXES.items()}
    implied = by_suffix.get(Path(out or "").suffix.lower())
    kind = (to or implied or "onnx").lower()
    if kind not in EXPORT_SUFFIXES:
        raise UnknownName("format", kind, EXPORT_SUFFIXES)
    suffix = EXPORT_SUFFIXES[kind]
    if implied and implied != kind:
        raise ZooError(f"{out} is not a name for {kind}. End it with {suffix}.")
    if implied:
        return Path(str(out)).with_suffix(suffix)
    name = Path(model).name.partition("@")[0] if isinstance(model, str | Path) else ""
    return Path(out or "", f"{name or 'model'}{suffix}")


def taken(path: Path) -> ZooError:
    return ZooError(f"{path} already exists. Move it, or choose another name with --out.")


def is_export_of(eager: TorchRuntime, path: Path) -> bool:
    """Whether an earlier export finished, though it may not have lived to say so."""
    with suppress(ZooError):
        stated = read_export(path)[1]
        return stated.model_copy(update={"sha256": eager.config.sha256}) == eager.config
    return False


def write_checked(eager: TorchRuntime, probe: np.ndarray, path: Path) -> float:
    is_onnx = path.suffix == ".onnx"
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=path.parent) as holder:
        draft = Path(holder, path.name)
        try:
            (write_onnx if is_onnx else write_openvino)(eager, noise(probe.shape), draft)
            seal(draft)
            difference = largest_difference(eager, draft, probe)
        except (ZooError, OSError):
            raise
        except Exception as error:  # any part of any plugin may be the cause
            cause = first_line(error.__cause__ or error).rstrip(".")
            raise ZooError(f"{eager.recipe.model} cannot be exported: {cause}.") from error
        if not difference <= EXACT_TOLERANCE:
            raise ZooError(
                f"The export of {eager.recipe.model} differs from torch by {difference:.2g}, so it "
                "was not kept. A part that is random, or branches on pixel values, does this."
            )
        for file in [path] if is_onnx else [path.with_suffix(".bin"), path]:
            # A kill between the two leaves the very weights that are about to be written.
            if file.exists() and not filecmp.cmp(file, Path(holder, file.name), shallow=False):
                raise taken(file)
            Path(holder, file.name).replace(file)
    return difference


def export(
    model: ModelLike, out: str | Path | None = None, to: str | None = None
) -> dict[str, Any]:
    """Write `model` as `onnx` or `openvino`, with its classes and preprocessing inside.

    `out` is a new `.onnx` or `.xml` file, or a folder for it. It appears only if it gives torch's
    numbers, and `difference` says how closely. The same export, if it is there, is checked again.
    """
    if is_export(model):
        raise ZooError(f"{model} is an export already. Give the model folder that it came from.")
    path = destination(model, out, to)
    eager = open_runtime(model, 1, "cpu", confidence=0, max_detections=10, runtime="torch")
    assert isinstance(eager, TorchRuntime)
    shape = eager.preprocessing.frame((1, 1)).outer
    probe = draw_colonies(1, shape)[0][None]
    if not path.exists():
        difference = write_checked(eager, probe, path)
    elif not is_export_of(eager, path) or (
        (difference := largest_difference(eager, path, probe)) > EXACT_TOLERANCE
    ):
        raise taken(path)
    return {
        "out": str(path),
        "format": "onnx" if path.suffix == ".onnx" else "openvino",
        "classes": eager.classes,
        "input": [1, *shape, 3],
        "difference": difference,
    }
