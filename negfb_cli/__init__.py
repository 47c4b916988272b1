"""Run local learning rules from a spec and check them against theory.

result = negfb_cli.run("plumbley-fig3", "fig3.h5", overrides={"rule.alpha": 1.5})
result.curves["output_eigenvalues"]
"""

import importlib
from typing import TYPE_CHECKING

from negfb_cli.base.version import __version__

__all__ = ["Refusal", "Result", "__version__", "load", "run"]

if TYPE_CHECKING:
    from negfb_cli.api import Refusal, Result, load, run
else:
    # Imported on first use, because the command imports this package too and must start quickly.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module("negfb_cli.api"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
