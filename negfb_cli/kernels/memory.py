"""Views and copies of a record that the engine's loop needs. `lowering` compiles them."""

from negfb_cli.base.arrays import Array
from negfb_cli.kernels.marking import kernel


@kernel
def working_copy(records: Array) -> Array:
    """A copy of a one-record array. Compiled, it is on the stack, and so can live in registers."""
    return records.copy()


@kernel
def words(records: Array) -> Array:
    """A one-record array, seen as its float64 words."""
    return records.view("f8")
