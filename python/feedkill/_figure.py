"""Draws one figure of a run with ``feedkill plot``."""

import difflib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from ._command import call, scratch
from ._continuation import Continuation
from ._delivery import FORMATS, Plotted, deliver, one
from ._flags import flags
from ._input import as_path
from ._keywords import AxesKeywords, Ends, StrPath, StyleKeywords


class PlotKeywords(StyleKeywords, total=False):
    column: str | None
    cell: int | None
    x: str | None
    y: str | None
    where: Mapping[str, float | str] | None
    range: Ends | None
    xlim: Ends | None
    ylim: Ends | None
    panel_title: str | None
    curves: StrPath | Continuation | Sequence[StrPath | Continuation] | Literal[False] | None


class AxesPlotKeywords(PlotKeywords, AxesKeywords):
    pass


def plot(
    run: Path, figure: str | None, keywords: Mapping[str, Any], out: Path | None, ax: object
) -> Plotted:
    """Returns, saves or draws the figure. With no ``figure``, it is the map of a column."""
    _check_switches_that_are_off(keywords)
    options = {name: value for name, value in keywords.items() if value is not None}
    if "column" in options:
        column = one("column", options["column"])
        figure = f"heatmap_{column}" if figure is None else figure
    if not isinstance(curves := options.get("curves", False), bool):
        items = curves if isinstance(curves, list | tuple) else [curves]
        options["curves"] = [as_path("curves", getattr(it, "path", it)) for it in items]
    name = one("figure", figure)
    return deliver(lambda format, it: _draw(run, name, format, it), name, options, out, ax)


def _draw(run: Path, figure: str, format: str, options: dict[str, Any]) -> tuple[str, bytes]:
    """Returns the name that the command gives the figure, and its bytes."""
    chosen = {"figure": figure, "format": format if format in (*FORMATS, "json") else None}
    with scratch() as folder:
        printed = call(["plot", str(run), *flags(options | chosen | {"out": folder})])
        files = [Path(line) for line in printed.splitlines()]
        for file in files:
            if file.suffix == f".{format}":
                return file.stem, file.read_bytes()
    if files and format == "json":
        raise ValueError(f"ax: {figure} has no axes, so matplotlib cannot draw it; leave ax out")
    drawn = " and ".join(file.suffix for file in files)
    reason = f"it comes as {drawn}" if files else "this run has nothing to show in it"
    how = "into axes" if format == "json" else f"as .{format}"
    raise ValueError(f"{figure} cannot be drawn {how}: {reason}")


def _check_switches_that_are_off(keywords: Mapping[str, Any]) -> None:
    """A keyword that is ``False`` becomes no flag, so the command cannot refuse a wrong name."""
    known = AxesPlotKeywords.__annotations__
    for name, value in keywords.items():
        if value is False and name not in known:
            nearest = difflib.get_close_matches(name, known, n=1)
            advice = f'did you mean "{nearest[0]}"?' if nearest else "leave it out"
            raise ValueError(f'unknown keyword "{name}"; {advice}')
