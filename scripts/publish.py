"""Publishes the shipped weights on the Hub, and pins them in registry.yaml.

python scripts/publish.py OWNER [CATALOGUE]
"""

import sys
from pathlib import Path

import yaml

import zoo

SECTION = "\nweights:\n"


def publish(owner: str, catalogue: Path) -> None:
    text = catalogue.read_text(encoding="utf-8")
    weights = yaml.safe_load(text)["weights"]
    for name, entry in weights.items():
        if "folder" in entry:
            hub = f"{owner}/{name}"
            pushed = zoo.push(catalogue.parent / entry["folder"], hub, public=True)
            zoo.pull(pushed["model"])  # list nothing that cannot be fetched
            entry |= {"hub": hub, "revision": pushed["revision"], "sha256": pushed["sha256"]}
            print(pushed["model"])
    # The weights come last, so the comments above them are kept.
    section = yaml.safe_dump({"weights": weights}, sort_keys=False, width=100)
    catalogue.write_text(f"{text.partition(SECTION)[0]}\n{section}", encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    default = Path(__file__).parents[1] / "registry.yaml"
    publish(sys.argv[1], Path(sys.argv[2]) if sys.argv[2:] else default)
