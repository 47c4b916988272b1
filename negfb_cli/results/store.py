"""A result on disk: its file, and the folder of parts that lies beside it until it is complete.

There are no locks, which fail on cluster file systems. Files appear by renaming and never
change, and a command that finds one gone or replaced by another command looks again.
"""

import errno
import itertools
import json
import os
import shutil
import sys
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, TypeVar

from negfb_cli.base.files import replacing
from negfb_cli.base.refusal import Refusal
from negfb_cli.results import parts
from negfb_cli.results.file import Earlier, stamp
from negfb_cli.results.manifest import Manifest
from negfb_cli.results.merge import merge
from negfb_cli.results.parts import Part, Unsaved
from negfb_cli.results.stored import Damaged, Stored

T = TypeVar("T")
ATTEMPTS = 50


class Store:
    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_file():
            raise Refusal("not a file; name the result itself, such as out.h5", place=str(path))
        # Through a link, the file that it names is replaced, not the link.
        self.path = path.resolve() if path.is_symlink() else path
        self.folder = self.path.with_name(f"{self.path.name}.parts")
        self.unsaved = Unsaved()
        self.runs: dict[str, Stored] = {}  # by key, the furthest that each run had got
        self._begun: Manifest | None = None
        self._earlier: Earlier | None = None
        self._parts: dict[Path, Part] = {}
        self._damaged: set[Path] = set()

    def look(self, pinning: bool = False) -> None:
        """Bring `runs` up to date. Pinned checkpoints can be read after newer ones replace them."""
        # Parts go only after the file that takes their runs has come, so they are read first.
        known, self._parts = self._parts, {}
        for path in sorted(set(self._listed(parts.SUFFIX)) - self._damaged):
            try:
                part = known.get(path) or Part(path)
                if pinning:
                    part.pin_if_checkpoint()
                self._parts[path] = part
            except FileNotFoundError:
                continue
            except Damaged as damage:
                self._note(damage)
        if self._replaced():
            self._earlier = Earlier(self.path) if self.path.exists() else None
        self.runs = dict(self._earlier.runs) if self._earlier else {}
        for held in [*(part.runs for part in self._parts.values()), self.unsaved.runs]:
            for key, run in held.items():
                if (rival := self.runs.get(key)) is None or _progress(run) > _progress(rival):
                    self.runs[key] = run

    def missing(self, manifest: Manifest) -> list[int]:
        """The runs that were not finished at the last look."""
        stored = map(self.runs.get, manifest.keys)
        return [index for index, run in enumerate(stored) if run is None or not run.finished]

    def holds(self, manifest: Manifest) -> bool:
        """Whether, at the last look, the result file had all that there is of these runs."""
        earlier = self._earlier
        if earlier is None or earlier.identity != manifest.identity:
            return False
        return all(self.runs[key].holder is earlier for key in manifest.keys if key in self.runs)

    def manifests(self) -> list[Manifest]:
        """Of the results that were begun here and not completed, the latest last."""
        found = []
        for path in self._listed(".manifest"):
            with suppress(FileNotFoundError, ValueError, TypeError):
                found.append((path.stat().st_mtime_ns, Manifest(**json.loads(path.read_text()))))
        return [manifest for _, manifest in sorted(found, key=lambda each: each[0])]

    def begin(self, manifest: Manifest) -> None:
        """Say what the parts are for, so that other commands can show or merge them."""
        path = self.folder / f"{manifest.identity}.manifest"

        def write() -> None:
            with replacing(path) as temporary:
                temporary.write_text(manifest.to_json())

        if self._begun is not manifest or not path.exists():
            self._persevering(write)
            self._begun = manifest

    def save(self, runs: Unsaved) -> Path:
        return self._persevering(lambda: runs.save(self.folder))

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def preview(self, manifest: Manifest, target: IO[bytes]) -> None:
        """Write the result as it stands to an unbuffered file."""

        def attempt() -> None:
            self.look(pinning=True)
            target.truncate(0)
            merge(target, manifest, self.runs)

        self._persevering(attempt)

    def publish(self, manifest: Manifest, even_incomplete: bool = False) -> bool:
        """Merge the runs into the result file. Returns whether they were all there."""

        def attempt() -> bool:
            self.look(pinning=even_incomplete)
            complete = not self.missing(manifest)
            if complete or even_incomplete:
                self._publish(manifest, complete)
            return complete

        return self._persevering(attempt)

    def _publish(self, manifest: Manifest, complete: bool) -> None:
        earlier, settled = self._earlier, set(manifest.keys)
        for other in self.manifests() if complete else []:
            dropped = set(other.keys) - settled
            if manifest.keeps_earlier and any(key in self.runs for key in dropped):
                self._keep(self._merged(other))
            settled |= dropped
        if not self.holds(manifest):
            merged = self._merged(manifest)
            if self._replaced():
                merged.unlink()
                raise FileNotFoundError(errno.ENOENT, "other commands keep replacing it", self.path)
            if earlier and manifest.keeps_earlier and earlier.runs.keys() - settled:
                self._keep(self.path)
            merged.replace(self.path)
        self.unsaved = Unsaved()
        if complete:
            self._clear(settled)

    def _merged(self, manifest: Manifest) -> Path:
        path = self.folder / f"{uuid.uuid4().hex}.merged"
        with replacing(path) as temporary, temporary.open("w+b", buffering=0) as target:
            merge(target, manifest, self.runs)
        return path

    def _keep(self, file: Path) -> None:
        """Put a result under the first free numbered name."""
        names = (self.path.with_stem(f"{self.path.stem}.{n}") for n in itertools.count(1))
        # A link leaves the runs where they are too. If a kill follows, it is found the next time.
        kept = next(n for n in names if not os.path.lexists(n) or (n.exists() and n.samefile(file)))
        try:
            if not kept.exists():
                os.link(file, kept)
        except (FileExistsError, FileNotFoundError):
            raise
        except OSError:  # a file system without links
            with replacing(kept) as temporary:
                shutil.copyfile(file, temporary)
        print(
            f"the spec, its files or the code has changed; the earlier result is kept as {kept}",
            file=sys.stderr,
        )

    def _clear(self, settled: set[str]) -> None:
        """Remove the folder, but for parts of runs that some other command is making."""
        merged = [path for path, part in self._parts.items() if part.runs.keys() <= settled]
        others = [path for path in self._listed("") if path.suffix != parts.SUFFIX]
        for path in [*merged, *self._damaged, *others]:
            shutil.rmtree(path, ignore_errors=True)
            with suppress(OSError):
                path.unlink()
        with suppress(OSError):
            self.folder.rmdir()

    def _replaced(self) -> bool:
        """Whether the result file is another than at the last look."""
        known = self._earlier.stamp if self._earlier else None
        return known != (stamp(self.path.stat()) if self.path.exists() else None)

    def _listed(self, suffix: str) -> Iterable[Path]:
        with suppress(FileNotFoundError):
            return [path for path in self.folder.iterdir() if path.name.endswith(suffix)]
        return []

    def _note(self, damage: Damaged) -> None:
        print(f"warning: {damage}", file=sys.stderr)
        self._damaged.add(damage.path)

    def _persevering(self, attempt: Callable[[], T]) -> T:
        failures = 0
        while True:
            try:
                return attempt()
            except Damaged as damage:
                self._note(damage)
            except (FileNotFoundError, FileExistsError):
                if (failures := failures + 1) == ATTEMPTS:
                    raise


def _progress(run: Stored) -> tuple[bool, int]:
    return run.finished, run.steps_done
