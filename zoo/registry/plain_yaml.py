"""YAML as plain data, read the way people mean it."""

import re
from typing import Any

import yaml

from zoo.registry.errors import ZooError


class PlainLoader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"{key.value!r} is set twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


# YAML 1.1 reads 8e-5 as text.
PlainLoader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?\d+\.?\d*[eE][-+]?\d+$"), list("-+0123456789")
)


def parse_yaml(text: str | bytes, source: object) -> Any:
    try:
        return yaml.load(text, PlainLoader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise ZooError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from error


def as_yaml(fields: Any) -> str:
    return yaml.safe_dump(
        fields, sort_keys=False, default_flow_style=None, allow_unicode=True, width=100
    )
