"""The `figure` section of a spec: the panels that `plot` draws."""

from typing import Any

Figure = Any
