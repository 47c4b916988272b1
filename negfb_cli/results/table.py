"""The run table's columns of settings."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.base.settings import Settings
from negfb_cli.spec.changes import lookup
from negfb_cli.spec.spec import Spec, Variant
from negfb_cli.spec.yaml12 import to_text


def varied_settings(spec: Spec) -> dict[str, list[Any]]:
    """Each path that cases or sweeps change, and those below it that differ: a value a variant."""
    columns = {}
    for path in dict.fromkeys(path for variant in spec.variants for path in variant.origins):
        columns[path] = values = [_setting(variant, path) for variant in spec.variants]
        for below in dict.fromkeys(inner for value in values for inner in _below(path, value)):
            inner = [_setting(variant, below) for variant in spec.variants]
            if inner.count(inner[0]) < len(inner):
                columns[below] = inner
    return columns


def column(values: list[Any]) -> Array:
    """Numbers if all are, else text. None, for a run without this setting, is NaN or empty."""
    kinds = set(map(type, values))
    if kinds == {int} and max(map(abs, values)) < 2**63:
        return np.array(values, np.int64)
    if kinds <= {int, float, type(None)}:
        return np.array(values, float)
    distinct = {id(value): value for value in values}
    texts = {identity: _text(value) for identity, value in distinct.items()}
    return np.array([texts[id(value)] for value in values], object)


def _text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else to_text(value, inline=True)


def _below(path: str, node: Any) -> Iterator[str]:
    if path == "input.sources" and isinstance(node, dict):
        node = [node]
    if isinstance(node, list) and all(isinstance(item, dict) for item in node):
        for at, item in enumerate(node):
            yield from _below(f"{path}.{at}", item)
    elif isinstance(node, dict):
        for key, item in node.items():
            yield f"{path}.{key}"
            yield from _below(f"{path}.{key}", item)


def _setting(variant: Variant, path: str) -> Any:
    """The value that the spec gives, or else the default if that is a scalar."""
    if (given := lookup(variant.tree, path)) is not None:
        return given
    node: Any = variant.settings.values() | variant.settings.phases[0].values()
    for key in path.split("."):
        node = node.values() if isinstance(node, Settings) else node
        node = lookup(node, key)
    return node if isinstance(node, str | int | float) else None
