"""The panels of a result whose spec has no `figure`."""

from collections.abc import Iterator
from typing import Any

from negfb_cli.base.refusal import Refusal
from negfb_cli.report.grid import CASE, Point, varying
from negfb_cli.report.quantities import Reader
from negfb_cli.spec.figure import MOST_PANELS, Figure, Panel

MOST_CURVES = 12  # more sweep points than this are better seen by their final values alone


def default_figure(reader: Reader) -> Figure:
    if not reader.metrics:
        raise Refusal(
            "has nothing to draw yet: no run has saved a metric", place=str(reader.result.path)
        )
    groups = [list(_panels(reader, name)) for name in reader.metrics]
    panels = [Panel.model_validate(panel) for group in groups for panel in group]
    even = len({len(group) for group in groups}) == 1 and 1 < len(groups[0]) <= 4
    return Figure(panels=panels[:MOST_PANELS], columns=len(groups[0]) if even else None)


def _panels(reader: Reader, name: str) -> Iterator[dict[str, Any]]:
    result, points = reader.result, reader.points
    paths = varying(points)
    swept = [path for path in paths if path != CASE]
    is_vector, timed = bool(reader.axes(name)), name in result.curves
    # An error that should vanish is best seen on a logarithmic scale.
    vanishes = not is_vector and name in result.theory and not (result.theory[name] > 0).any()
    log = "y" if vanishes and _positive(reader, name) else ""
    if timed and (len(points) <= MOST_CURVES or len(swept) < 2):
        early = "x" if points[0].value("record.spacing") == "log" else ""
        yield {"of": name, "log": early + log or None}
    cases = {point.case: point for point in reversed(points)}
    if len(swept) > 1 and all(len(point.swept) > 1 for point in cases.values()):
        for point in reversed(cases.values()):
            yield _heatmap(point) | {
                "of": name,
                "reduce": ["mean"] * len(reader.axes(name)),
                "log": "value" if log else None,
            }
    elif paths or (is_vector and not timed):
        yield {"kind": "points", "of": name, "log": log or None}
    elif not timed:
        yield {"kind": "histogram", "of": name}


def _heatmap(point: Point) -> dict[str, Any]:
    """Over the first two swept paths, with any others at their first values."""
    x, y, *others = point.swept
    return {
        "kind": "heatmap",
        "against": (x, y),
        "case": point.case or None,
        "where": {path: [point.swept[path]] for path in others},
        "title": point.label([CASE, *others], short=True),
    }


def _positive(reader: Reader, name: str) -> bool:
    values = reader.result.read(reader.path(name))
    return bool((values > 0).any() and not (values < 0).any())
