"""Finding rules, sources and metrics by the names that specs use."""

import functools
import importlib
import pkgutil
from typing import Any, Generic, TypeVar

from pydantic import ValidationInfo

from negfb_cli.base.refusal import Refusal, suggestion
from negfb_cli.base.settings import Settings

T = TypeVar("T", bound=Settings)
ENTRY_POINT_GROUP = "negfb.plugins"


class Catalogue(Generic[T]):
    """The classes of one package that set the class attribute `tag`, by its value."""

    def __init__(self, noun: str, package: str, tag: str) -> None:
        self.noun, self.package, self.tag = noun, package, tag
        self._entries: dict[str, type[T]] = {}

    def add(self, entry: type[T]) -> None:
        name = vars(entry).get(self.tag)
        if name is None:
            return
        if self._entries.setdefault(name, entry).__module__ != entry.__module__:
            raise Refusal(f"there are two {self.noun}s named '{name}'; rename one")
        self._entries[name] = entry

    def all(self) -> dict[str, type[T]]:
        self._load_package()
        _load_entry_points()
        return dict(sorted(self._entries.items()))

    def find(self, name: str) -> type[T]:
        # The likeliest and cheapest places are tried first, to keep start-up short.
        own_module = name.replace("-", "_")
        if name not in self._entries and own_module in self._modules:
            importlib.import_module(f"{self.package}.{own_module}")
        if name not in self._entries:
            self._load_package()
        if name not in self._entries and name not in (known := self.all()):
            raise Refusal(f"unknown {self.noun} '{name}'; {suggestion(name, known)}", self.tag)
        return self._entries[name]

    def validate(self, given: Any, info: ValidationInfo) -> T:
        """A pydantic validator: build the entry that a mapping names."""
        if not isinstance(given, dict) or not isinstance(given.get(self.tag), str):
            raise Refusal(f"give a mapping with a '{self.tag}'; `negfb list` shows the choices")
        rest = {key: value for key, value in given.items() if key != self.tag}
        return self.find(given[self.tag]).model_validate(rest, context=info.context)

    @functools.cached_property
    def _modules(self) -> list[str]:
        folders = importlib.import_module(self.package).__path__
        return [module.name for module in pkgutil.iter_modules(folders)]

    def _load_package(self) -> None:
        for module in self._modules:
            importlib.import_module(f"{self.package}.{module}")


@functools.cache
def _load_entry_points() -> None:
    from importlib.metadata import entry_points

    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            entry_point.load()
        except Exception as error:
            raise Refusal(f"the installed plug-in '{entry_point.name}' failed: {error}") from None
