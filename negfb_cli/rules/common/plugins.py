"""Loading a file of a user's own rules."""

import importlib.util
import re
import sys
import traceback
from pathlib import Path

from negfb_cli.base.refusal import Refusal


def load_plugin(path: Path) -> None:
    """Run a Python file, so that the rules, sources and metrics in it can be named in a spec."""
    name = "negfb_plugin_" + re.sub(r"\W", "_", path.stem)
    spec = importlib.util.spec_from_loader(name, loader=None, origin=str(path))
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    module.__file__ = str(path)
    try:
        # Not imported, because cached bytecode misses an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f":{frame.lineno}" for frame in frames if frame.filename == str(path)]
        place = f"{path}{lines[-1] if lines else ''}"
        raise Refusal(f"the plug-in failed: {type(error).__name__}: {error}", "", place) from None
