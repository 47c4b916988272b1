"""What every reader does when a library cannot read a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from negfb_cli.base.refusal import Refusal


@contextmanager
def reading(path: Path, expected: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        refusal.message = f"{path.name}: {refusal.message}"
        raise
    except Exception as error:  # Decoders report a damaged file with errors of every class.
        cause = str(error).strip().rstrip(".") or type(error).__name__
        raise Refusal(
            f"{path.name} cannot be read ({cause}); check that it is complete and is {expected}"
        ) from None
