"""Numbers, settings and quantities as short text."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.spec.quantity import Quantity, Tally

MOST_LISTED = 6
LONGEST_SETTING = 60


def number(value: float) -> str:
    if np.isnan(value):
        return "-"
    if 1e3 <= abs(value) < 1e9:
        return f"{value:.0f}"
    return f"{value + 0.0:.{4 if abs(value) >= 1e-4 else 2}g}"


def listed(items: Sequence[str], most: int = MOST_LISTED, separator: str = ", ") -> str:
    """A long list keeps its start and its end."""
    if len(items) <= most:
        return separator.join(items)
    return f"{separator.join([*items[: most - 2], '...', items[-1]])} ({len(items)} values)"


def spread(values: Array) -> str:
    """The least and the greatest of the values that are there."""
    low, high = (number(end.reduce(values, axis=None)) for end in (np.fmin, np.fmax))
    return low if low == high else f"{low} to {high}"


def printable(text: str) -> str:
    """Users' text, without the control characters that terminals and fonts would act on."""
    return "".join(character if character.isprintable() else " " for character in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def setting(value: Any) -> str:
    """A value from a spec."""
    match value:
        case None | bool():
            return {None: "null", True: "true", False: "false"}[value]
        case float():
            return number(value)
        case list() | tuple():
            text = f"[{', '.join(map(setting, value))}]"
        case dict():
            text = f"{{{', '.join(f'{key}: {setting(item)}' for key, item in value.items())}}}"
        case _:
            text = str(value)
    return text if len(text) <= LONGEST_SETTING else f"{text[: LONGEST_SETTING - 3]}..."


def subject(quantity: Quantity) -> str:
    """What is measured, without saying in which runs or when."""
    text = quantity.of or "the same"
    parts = [str(part).strip("[]") for part in (quantity.row, quantity.index) if part is not None]
    if parts:
        text += f"[{', '.join(parts)}{', :' if quantity.index is None else ''}]"
    for reduction in quantity.reduce or []:
        if isinstance(reduction, Tally):
            bounds = [f"{k} {number(v)}" for k, v in reduction.values().items() if v is not None]
            text = f"count of {text} {' and '.join(bounds)}"
        else:
            text = f"{reduction} of {text}"
    if quantity.minus is not None:
        text = f"({text} - {operand(quantity.minus)})"
    if quantity.divided_by is not None:
        text = f"{text} / {operand(quantity.divided_by)}"
    return text if quantity.times is None else f"{number(quantity.times)} x {text}"


def described(quantity: Quantity) -> str:
    scope = [" or ".join(quantity.case)] if quantity.case else []
    scope += [f"{path} = {setting(value)}" for path, value in (quantity.where or {}).items()]
    if quantity.phase is not None:
        scope.append(f"phase {quantity.phase}")
    if isinstance(quantity.at, tuple):
        first, last = quantity.at
        scope.append(f"{quantity.take or 'mean'} over steps {first:,} to {last:,}")
    elif quantity.at is not None:
        scope.append(f"step {quantity.at:,}")
    elif quantity.take is not None:
        scope.append(f"{quantity.take} over time")
    return subject(quantity) + (f" ({'; '.join(scope)})" if scope else "")


def operand(value: Any) -> str:
    if isinstance(value, Quantity):
        return described(value)
    if isinstance(value, list):
        return f"[{listed([number(item) for item in value], most=12)}]"
    return setting(value)
