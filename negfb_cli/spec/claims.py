"""The `expect` section of a spec: claims on the result."""

from typing import Any

Claim = dict[str, Any]
