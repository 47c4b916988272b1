"""A whole spec, and the runs that it stands for."""

import itertools
import math
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from negfb_cli.base import limits
from negfb_cli.base.refusal import Refusal, dotted, suggestion, under
from negfb_cli.base.settings import Count, Index, Settings
from negfb_cli.spec import yaml12
from negfb_cli.spec.changes import SECTIONS, changed
from negfb_cli.spec.claims import Claim
from negfb_cli.spec.document import Document
from negfb_cli.spec.figure import Figure
from negfb_cli.spec.settings import RunSettings, SettingsReader
from negfb_cli.spec.sweep import Range, Sweep, Swept
from negfb_cli.spec.validation import validated


class Header(Settings):
    """The top level of a spec. The four sections are validated once cases have changed them."""

    model_config = Settings.model_config | {"coerce_numbers_to_str": True}

    name: str = Field("spec", description="Default: the file's stem")
    description: str = Field("", description="What the experiment shows")
    citation: str = Field("", description="The work that it follows")
    setup: str = Field("", description="Which parts of the set-up are published, and which not")
    folder: str = Field(".", description="What paths are relative to, from the spec's own folder")
    seed: Index = Field(0, description="The first seed")
    repeats: Count = Field(1, description="How many seeds, counting up")
    rule: Any = None
    input: Any = None
    schedule: Any = None
    record: Any = None
    sweep: Sweep = Field({}, description="A dotted path to its values; a full grid")
    cases: dict[str, dict[str, Any] | None] = Field(
        {}, description="A name to dotted paths and their values, and perhaps its own sweep"
    )
    expect: list[Claim] = Field([], description="Claims on the result")
    figure: Figure | None = Field(None, description="The panels that `plot` draws")


@dataclass(frozen=True, eq=False)
class Variant:
    """One case at one point of the sweep."""

    case: str
    swept: dict[str, Any]
    tree: dict[str, Any]  # the spec with the case and the swept values applied
    origins: dict[str, str]  # each path that was changed, to the key that changed it
    settings: RunSettings
    document: Document

    def locating(self) -> AbstractContextManager[None]:
        return self.document.locating(self.origins)


@dataclass(frozen=True, eq=False)
class Run:
    index: int
    variant: Variant
    seed: int


@dataclass(frozen=True, eq=False)
class Spec:
    """Runs are cases x sweep x seeds, the last varying fastest."""

    header: Header
    folder: Path
    variants: list[Variant]
    document: Document

    def __len__(self) -> int:
        return len(self.variants) * self.header.repeats

    def __getitem__(self, index: int) -> Run:
        variant, repeat = divmod(index, self.header.repeats)
        return Run(index, self.variants[variant], self.header.seed + repeat)

    def __iter__(self) -> Iterator[Run]:
        return (self[index] for index in range(len(self)))

    def text(self) -> str:
        """The spec with --set applied, as YAML that gives these runs from any folder."""
        return yaml12.to_text(self.document.tree | {"folder": str(self.folder)})

    def files(self) -> list[Path]:
        return sorted({path for variant in self.variants for path in variant.settings.files()})


def read_header(document: Document) -> Header:
    """The top level alone, which needs none of the spec's data files or plug-ins."""
    with document.locating():
        return validated(Header, document.tree, document.folder)


def expand(document: Document) -> Spec:
    header = read_header(document)
    folder = document.folder / Path(header.folder).expanduser()
    with document.locating():
        cases = [_Case.read(header, name, folder) for name in header.cases or [""]]
        runs = header.repeats * sum(math.prod(map(len, case.sweep.values())) for case in cases)
        if runs > limits.RUNS:
            key = "sweep" if header.sweep else "cases" if header.cases else "repeats"
            raise Refusal(f"{runs:,} runs are more than the limit of {limits.RUNS:,}", key)
    reader = SettingsReader(folder)
    variants = [variant for case in cases for variant in case.variants(document, reader)]
    return Spec(header, folder, variants, document)


@dataclass(frozen=True)
class _Case:
    name: str
    changes: dict[str, Any]
    sweep: Sweep
    origins: dict[str, str]

    @classmethod
    def read(cls, header: Header, name: str, folder: Path) -> "_Case":
        changes = dict(header.cases.get(name) or {})
        with under("cases", name):
            own = validated(Swept, {"sweep": changes.pop("sweep", None)}, folder).sweep
        groups: list[tuple[str, Mapping[str, Any]]] = [
            (dotted("cases", name), changes),
            ("sweep", header.sweep),
            (dotted("cases", name, "sweep"), own),
        ]
        origins = {path: dotted(key, path) for key, paths in groups for path in paths}
        for path, origin in origins.items():
            if (root := path.split(".")[0]) not in SECTIONS:
                remedy = "use repeats" if root == "seed" else suggestion(root, SECTIONS)
                raise Refusal(f"only a run's settings can vary; {remedy}", origin)
        if clash := next((path for path in changes if path in header.sweep | own), None):
            message = "this is swept too; move the sweep into the cases that need it"
            raise Refusal(message, dotted("cases", name, clash))
        return cls(name, changes, header.sweep | own, origins)

    def variants(self, document: Document, reader: SettingsReader) -> Iterator[Variant]:
        axes = [each.as_list() if isinstance(each, Range) else each for each in self.sweep.values()]
        with document.locating(self.origins):
            base = changed(document.tree, self.changes)
            for values in itertools.product(*axes):
                swept = dict(zip(self.sweep, values, strict=True))
                tree = changed(base, swept)
                yield Variant(self.name, swept, tree, self.origins, reader.read(tree), document)
