"""A run's key: a hash of all that its numbers depend on. Runs are reused only by key."""

import functools
import hashlib
import sys
import sysconfig
import uuid
from pathlib import Path
from types import ModuleType

from negfb_cli.base.files import PACKAGE, digest, file_digest
from negfb_cli.base.version import __version__
from negfb_cli.metrics.metric import METRICS
from negfb_cli.spec.settings import RunSettings
from negfb_cli.spec.spec import Spec, Variant

NUMERICAL_LAYERS = ("base", "kernels", "inputs", "rules", "metrics", "spec", "engine")


def variant_keys(spec: Spec, plugins: list[Path]) -> list[str]:
    """The keys of a spec's runs, but for their seeds."""
    code = __version__, _package_digest(), sorted(map(file_digest, plugins))
    foreign_code = functools.cache(_foreign_code)
    return [
        digest(code, foreign_code(_classes(v.settings)), v.settings.fingerprint, _identity(v))
        for v in spec.variants
    ]


def _identity(variant: Variant) -> object:
    """What decides which run of an earlier result is continued."""
    continues = isinstance(variant.settings.phases[0].rule.init, Path)
    return (variant.case, variant.swept) if continues else None


@functools.cache
def _package_digest() -> str:
    files = sorted(file for layer in NUMERICAL_LAYERS for file in (PACKAGE / layer).rglob("*.py"))
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()


def _classes(settings: RunSettings) -> frozenset[type]:
    return settings.classes.union(map(METRICS.find, settings.phases[0].rule.metrics))


def _foreign_code(classes: frozenset[type]) -> list[str]:
    """Hashes of the modules of classes from outside this package, and of the helpers they use."""
    waiting = [each.__module__ for each in classes if _root(each.__module__) != PACKAGE.name]
    roots, hashes = set(map(_root, waiting)), {}
    while waiting:
        name = waiting.pop()
        file = _file(name)
        # Code without a file, as in a notebook, may have changed in any way.
        hashes[name] = file_digest(file) if file else uuid.uuid4().hex
        for value in vars(sys.modules[name]).values() if file else []:
            module = isinstance(value, ModuleType)
            used = value.__name__ if module else getattr(value, "__module__", None)
            if isinstance(used, str) and used not in hashes and _is_helper(used, roots):
                waiting.append(used)
    return sorted(hashes.values())


def _is_helper(name: str, roots: set[str]) -> bool:
    file = _file(name)
    if file is None or _root(name) == PACKAGE.name:
        return False
    installed = "site-packages" in file.parts or file.is_relative_to(sysconfig.get_path("stdlib"))
    return _root(name) in roots or not installed


def _file(module: str) -> Path | None:
    name = getattr(sys.modules.get(module), "__file__", None)
    return Path(name) if name and Path(name).is_file() else None


def _root(module: str) -> str:
    return module.partition(".")[0]
