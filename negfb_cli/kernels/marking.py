"""Marking plain functions as kernels. Nothing here imports Numba or changes a function."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

# A NumPy record, whose fields a kernel reads and writes as attributes.
Fields = Any


class Form(NamedTuple):
    """One way to compile a kernel, for the Numba argument types that `suits` accepts."""

    body: Callable[..., Any]
    suits: Callable[..., bool]


FORMS: dict[Callable[..., Any], list[Form]] = {}


def kernel(function: F) -> F:
    """Let compiled code call this function. It may loop and do arithmetic, but not allocate."""
    FORMS.setdefault(function, [Form(function, lambda *types: True)])
    return function


def form_of(general: Callable[..., Any], when: Callable[..., bool]) -> Callable[[F], F]:
    """Compile the decorated function in place of `general` where `when(*types)` holds."""

    def register(special: F) -> F:
        FORMS[general].insert(0, Form(special, when))
        return special

    return register


def is_record(numba_type: Any) -> bool:
    return hasattr(numba_type, "fields")
