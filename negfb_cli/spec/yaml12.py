"""YAML text to plain values, with YAML 1.2's numbers, the line of every key, and limits."""

import functools
import re
from typing import Any

import yaml

from negfb_cli.base import limits
from negfb_cli.base.refusal import Refusal, dotted

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # `scalar` decides what plain text is
_DIGITS = r"[0-9]+(_[0-9]+)*"
_INTEGER = re.compile(rf"[-+]?{_DIGITS}")
_FLOAT = re.compile(rf"[-+]?({_DIGITS}(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_WORDS: dict[str, Any] = {"": None, "~": None, "null": None, "true": True, "false": False}
_WORDS |= {".inf": float("inf"), "-.inf": -float("inf"), ".nan": float("nan")}
# Text that is pasted from a page or a document can have these, which YAML takes for letters.
_FALSE_SPACE = "[\u00a0\u2000-\u200b\u202f\u205f\u3000]"
_FOR_LAYOUT = re.compile(rf"(^ *|[:,\[{{-] *){_FALSE_SPACE}")
_AROUND_WORDS = re.compile(rf"^(-|[a-z_.]+:)?{_FALSE_SPACE}|{_FALSE_SPACE}$")
_RETYPE = "this line has a no-break or other special space; replace it with an ordinary space"
_MERGE = "<<"
_WITHOUT_BAR = re.compile(r"equations:(?![ ]*[|\"'])")
LINES = " |"  # appended to a path, gives the line of the `|` that opens its block of text


def parse(text: str, origin: str) -> tuple[Any, dict[str, int]]:
    """The value of a document, and the line of each dotted path in it."""
    try:
        _check_depth(text, origin)
        builder = _Builder(origin)
        node = yaml.compose(text, _Loader)
        return (None if node is None else builder.build(node, "", 0)), builder.lines
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        for at, above in enumerate(text.split("\n")[: line + 1]):
            if _FOR_LAYOUT.search(above.partition("#")[0]):
                raise Refusal(f"not valid YAML: {_RETYPE}", "", f"{origin}:{at + 1}") from None
        faulty = "".join(text.split("\n")[line : line + 1])
        if faulty.startswith("```"):
            message = "not valid YAML; remove the ``` lines around the spec"
            raise Refusal(message, "", f"{origin}:{line + 1}") from None
        tabbed = "\t" in faulty
        problem = " ".join(filter(None, [error.context, error.problem]))
        remedy = "indent with spaces, not tabs" if tabbed else "check indents, brackets and quotes"
        if _WITHOUT_BAR.search("\n".join(text.split("\n")[:line])):
            remedy += ", and that equations follow `equations: |`"
        raise Refusal(f"not valid YAML ({problem}); {remedy}", "", f"{origin}:{line + 1}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise Refusal(f"not valid YAML ({str(error).splitlines()[0]})", "", origin) from None


def to_text(value: Any, inline: bool = False) -> str:
    """YAML that `parse` reads back as this value."""
    style = True if inline else None
    text = yaml.dump(
        value, Dumper=_Dumper, default_flow_style=style, sort_keys=False, allow_unicode=True,
        width=2**30 if inline else 100,
    )  # fmt: skip
    return text.removesuffix("...\n").strip() if inline else text


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    """Several lines, as of equations, are written as they are."""
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)


_Dumper.add_representer(str, _text)
# Text that looks like a number to YAML 1.2, and not to PyYAML, must be quoted.
_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(f"^(?:{_FLOAT.pattern})$"), list("-+.0123456789")
)


def _check_depth(text: str, origin: str) -> None:
    """Composing recurses, so depth is counted on the flat stream of events first."""
    depth = 0
    for count, event in enumerate(yaml.parse(text, _Loader)):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        _check_limits(depth, count // 2, origin, event)


def _check_limits(depth: int, values: int, origin: str, marker: Any) -> None:
    if depth <= limits.SPEC_DEPTH and values <= limits.SPEC_VALUES:
        return
    place = f"{origin}:{marker.start_mark.line + 1}"
    if depth > limits.SPEC_DEPTH:
        raise Refusal(f"nested deeper than the limit of {limits.SPEC_DEPTH} levels", "", place)
    message = f"more than the limit of {limits.SPEC_VALUES:,} values, with aliases expanded"
    raise Refusal(f"{message}; put large matrices in files", "", place)


class _Builder:
    def __init__(self, origin: str) -> None:
        self.origin, self.values = origin, 0
        self.lines: dict[str, int] = {}

    def build(self, node: yaml.Node, path: str, depth: int) -> Any:
        self.values += 1
        _check_limits(depth, self.values, self.origin, node)
        if not node.tag.startswith("tag:yaml.org,2002:") or "python/" in node.tag:
            raise Refusal(
                f"the tag {node.tag} is not supported; remove it", path, self._place(node)
            )
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, path, depth)
        if isinstance(node, yaml.SequenceNode):
            items = enumerate(node.value)
            return [self._child(item, item, f"{path}.{at}", depth) for at, item in items]
        self._check_spaces(node)
        return node.value if getattr(node, "style", None) else scalar(node.value)

    def _check_spaces(self, node: yaml.Node) -> None:
        if not getattr(node, "style", None) and _AROUND_WORDS.search(node.value):
            raise Refusal(_RETYPE, "", self._place(node))

    def _child(self, marker: yaml.Node, node: yaml.Node, path: str, depth: int) -> Any:
        self.lines[path] = marker.start_mark.line + 1
        if getattr(node, "style", None) == "|":
            self.lines[path + LINES] = node.start_mark.line + 1
        if getattr(node, "style", None) == ">" and path.endswith(".equations"):
            raise Refusal("> joins lines; write `equations: |`", path, self._place(node))
        return self.build(node, path, depth + 1)

    def _mapping(self, node: yaml.MappingNode, path: str, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise Refusal("a key must be plain text", path, self._place(key))
            self._check_spaces(key)
            below = dotted(path, key.value)
            if key.value in own:
                message = f"repeated key, first on line {self.lines[below]}; keep one"
                raise Refusal(message, below, self._place(key))
            own[key.value] = self._child(key, value, below, depth)
        merged = own.pop(_MERGE, [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise Refusal("only mappings can be merged with <<", path, self._place(node))
            own = defaults | own
        return own

    def _place(self, node: yaml.Node) -> str:
        return f"{self.origin}:{node.start_mark.line + 1}"


@functools.lru_cache(maxsize=256)
def scalar(text: str) -> Any:
    """The value of text that is not in quotation marks."""
    if text in (text.lower(), text.upper(), text.title()) and text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if len(text) < 40 and _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else text
