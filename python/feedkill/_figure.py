"""Draws one figure with ``feedkill plot``, for a notebook or for a file."""

import base64
import difflib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ._command import call, scratch
from ._continuation import Continuation
from ._flags import flags, texts
from ._input import as_path, converting
from ._keywords import Ends, StrPath, StyleKeywords
from ._ledger import write_figure

_FORMATS = ("png", "svg", "pdf")
# The movie and a solid's file for ParaView each have one format of their own.
_OWN_FORMATS = ("gif", "vti")
_MEDIA_TYPES = {"png": "image/png", "gif": "image/gif", "pdf": "application/pdf"}
# A browser has 96 pixels to the inch, and a fine screen twice as many.
_PAGE_DPI = 96
_SCREEN_DPI = 2 * _PAGE_DPI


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


@dataclass(frozen=True)
class Figure:
    """A figure that a notebook shows. ``data`` holds the bytes of its file."""

    name: str
    format: str
    data: bytes = field(repr=False)
    dpi: int = field(repr=False)

    def _repr_png_(self) -> bytes | None:
        return self.data if self.format == "png" else None

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, str], dict[str, object]]:
        if self.format == "svg":
            return {"image/svg+xml": self.data.decode()}, {}
        bundle = {_MEDIA_TYPES[self.format]: base64.b64encode(self.data).decode()}
        if self.format != "png":
            return bundle, {}
        # It is shown at its printed size, however many pixels its header says that it has.
        pixels = int.from_bytes(self.data[16:20])
        return bundle, {"image/png": {"width": round(pixels * _PAGE_DPI / self.dpi)}}


def plot(
    run: Path, figure: str | None, keywords: Mapping[str, Any], out: Path | None
) -> Figure | Path:
    """Returns the figure, or saves it as ``out``. With no ``figure``, it is the map of a column."""
    _check_switches_that_are_off(keywords)
    options = {name: value for name, value in keywords.items() if value is not None}
    if "column" in options:
        column = _one("column", options["column"])
        figure = f"heatmap_{column}" if figure is None else figure
    if not isinstance(curves := options.get("curves", False), bool):
        items = curves if isinstance(curves, list | tuple) else [curves]
        options["curves"] = [as_path("curves", getattr(it, "path", it)) for it in items]
    name = _one("figure", figure)
    return deliver(lambda format, it: _draw(run, name, format, it), name, options, out)


def deliver(
    draw: Callable[[str, dict[str, Any]], tuple[str, bytes]],
    figure: str | None,
    keywords: Mapping[str, Any],
    out: Path | None,
) -> Figure | Path:
    """Returns or saves a figure. ``draw`` takes a format and flags, and gives a name and bytes."""
    options = {name: value for name, value in keywords.items() if value is not None}
    format = _format(figure, options.pop("format", None), out)
    if out is not None:
        write_figure(out, draw(format, options)[1])
        return out
    dpi = options.setdefault("dpi", _SCREEN_DPI)
    name, data = draw(format, options)
    return Figure(name, format, data, int(_one("dpi", dpi)))


def _format(figure: str | None, given: object, out: Path | None) -> str:
    named = None if given is None else _one("format", given).lower()
    if named not in (None, *_FORMATS):
        raise ValueError(f'format: "{named}" is unknown; give png, svg or pdf')
    if out is None:
        return named or ("gif" if figure == "movie" else "png")
    if (suffix := out.suffix.lower().removeprefix(".")) not in (*_FORMATS, *_OWN_FORMATS):
        raise ValueError(
            f"out: {out} names no format; end it in .png, .svg or .pdf, or .gif for the movie"
        )
    if named not in (None, suffix):
        raise ValueError(f"format: {out} already names another; leave it out")
    return suffix


def _one(keyword: str, value: object) -> str:
    with converting(keyword, value):
        names = [name for item in texts(value) for name in item.split(",")]
    if len(names) != 1:
        raise ValueError(f"{keyword}: plot draws one figure at a time; give one, not {value!r}")
    return names[0]


def _draw(run: Path, figure: str, format: str, options: dict[str, Any]) -> tuple[str, bytes]:
    """Returns the name that the command gives the figure, and its bytes."""
    chosen = {"figure": figure, "format": format if format in _FORMATS else None}
    with scratch() as folder:
        printed = call(["plot", str(run), *flags(options | chosen | {"out": folder})])
        files = [Path(line) for line in printed.splitlines()]
        for file in files:
            if file.suffix == f".{format}":
                return file.stem, file.read_bytes()
    drawn = " and ".join(file.suffix for file in files)
    reason = f"it comes as {drawn}" if files else "this run has nothing to show in it"
    raise ValueError(f"{figure} cannot be drawn as .{format}: {reason}")


def _check_switches_that_are_off(keywords: Mapping[str, Any]) -> None:
    """A keyword that is ``False`` becomes no flag, so the command cannot refuse a wrong name."""
    known = PlotKeywords.__annotations__
    for name, value in keywords.items():
        if value is False and name not in known:
            nearest = difflib.get_close_matches(name, known, n=1)
            advice = f'did you mean "{nearest[0]}"?' if nearest else "leave it out"
            raise ValueError(f'unknown keyword "{name}"; {advice}')
