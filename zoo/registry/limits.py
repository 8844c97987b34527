"""How large a file may be. Each limit is far above what people bring, and is checked at once."""

from pathlib import Path

from zoo.registry.errors import BadFile

MEGABYTES = {
    "YAML file": 1,
    "model config": 10,
    "list of classes": 1,
    "CPCe file": 10,
    "label file": 200,
    "JSON file": 1000,
    "photo": 2000,
}


def read_within_limit(path: Path, kind: str) -> bytes:
    if (size := path.stat().st_size / 10**6) > MEGABYTES[kind]:
        raise BadFile(path, f"has {size:,.0f} MB, and a {kind} may have {MEGABYTES[kind]:,}.")
    if not path.is_file():  # a link to a device or a pipe states no size, and may never end
        raise BadFile(path, "is not an ordinary file.")
    return path.read_bytes()
