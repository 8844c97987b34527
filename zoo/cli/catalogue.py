"""`zoo list` and `zoo info`."""

import inspect
import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from zoo.cli.output import Json
from zoo.registry.errors import UnknownName
from zoo.registry.kinds import CONTRACTS, KINDS
from zoo.registry.part import Part
from zoo.registry.plugins import installed
from zoo.registry.table import Weights

LISTS = (*KINDS, "recipe", "weights")


def kind_named(typed: str, kinds: tuple[str, ...] = LISTS) -> str:
    """In the singular or the plural."""
    for kind in kinds:
        if typed.lower() in (kind, f"{kind}s", f"{kind}es", kind.removesuffix("s")):
            return kind
    raise UnknownName("kind", typed, kinds)


def list_names(
    kind: Annotated[str | None, Argument(help=f"One of: {', '.join(LISTS)}.")] = None,
    as_json: Json = False,
) -> None:
    """List parts, recipes and weights."""
    registry = installed()
    groups = {name: registry.listed(name) for name in ([kind_named(kind)] if kind else LISTS)}
    if as_json:
        fields = ("name", "summary", "package")
        listing = {
            name: [{field: getattr(entry, field) for field in fields} for entry in entries]
            for name, entries in groups.items()
        }
        print(json.dumps(listing))
        return
    for name, entries in groups.items():
        families = [family.part for family in registry.families if family.part.kind == name]
        print(name)
        for entry in (*entries, *families):
            print(f"  {entry.name or '...':18} {entry.summary}")
        if not (entries or families):
            print("  (none installed)")


def part_facts(part: Part) -> dict[str, Any]:
    return {
        "name": part.name,
        "kind": part.kind,
        "summary": part.summary,
        "package": part.package,
        "target": str(part.target),
        "contract": CONTRACTS[part.kind],
        "options": part.options(),
        "description": inspect.getdoc(part.factory()) or "",
    }


def info(
    name: Annotated[str, Argument(help="A part, a recipe, weights, a + name or a model folder.")],
    as_json: Json = False,
) -> None:
    """Show one part, recipe or model in full. A recipe prints as a file that can be trained."""
    from zoo.models.card import render_card
    from zoo.models.folder import is_on_hub, locate, read_config
    from zoo.registry.plain_yaml import as_yaml
    from zoo.registry.recipe import resolve_recipe

    stored = is_on_hub(name) or Path(name).is_dir()
    named = name in installed().entries or not ("+" in name or stored or Path(name).exists())
    entry = installed().find(name) if named else None
    if isinstance(entry, Part):
        facts = json.loads(json.dumps(part_facts(entry), default=repr))
        brief = {key: value for key, value in facts.items() if key != "description"}
        text = f"{as_yaml(brief)}\n{facts['description']}"
    elif isinstance(entry, Weights) or (entry is None and stored):
        config = read_config(locate(name))
        facts, text = config.model_dump(), render_card(config, name)
    else:
        facts = resolve_recipe(name, {}).model_dump()
        text = as_yaml(facts)
    print(json.dumps(facts) if as_json else text.rstrip())
