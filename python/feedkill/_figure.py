"""Draws one figure with ``feedkill plot``, for a notebook or for a file."""

import base64
import difflib
from collections.abc import Mapping, Sequence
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


def draw(run: Path, figure: str | None, keywords: Mapping[str, Any]) -> Figure:
    is_movie = figure is not None and _one("figure", figure) == "movie"
    format = _format(keywords) or ("gif" if is_movie else "png")
    dpi = _SCREEN_DPI if keywords.get("dpi") is None else keywords["dpi"]
    name, data = _file(run, figure, format, {**keywords, "dpi": dpi})
    return Figure(name, format, data, int(_one("dpi", dpi)))


def save(run: Path, figure: str | None, keywords: Mapping[str, Any], out: Path) -> Path:
    format = out.suffix.lower().removeprefix(".")
    if format not in _FORMATS and format not in _OWN_FORMATS:
        raise ValueError(
            f"out: {out} names no format; end it in .png, .svg or .pdf, or .gif for the movie"
        )
    if _format(keywords) not in (None, format):
        raise ValueError(f"format: {out} already names another; leave it out")
    _, data = _file(run, figure, format, keywords)
    write_figure(out, data)
    return out


def _format(keywords: Mapping[str, Any]) -> str | None:
    if keywords.get("format") is None:
        return None
    if (format := _one("format", keywords["format"]).lower()) not in _FORMATS:
        raise ValueError(f'format: "{format}" is unknown; give png, svg or pdf')
    return format


def _one(keyword: str, value: object) -> str:
    with converting(keyword, value):
        names = [name for item in texts(value) for name in item.split(",")]
    if len(names) != 1:
        raise ValueError(f"{keyword}: plot draws one figure at a time; give one, not {value!r}")
    return names[0]


def _file(
    run: Path, figure: str | None, format: str, keywords: Mapping[str, Any]
) -> tuple[str, bytes]:
    """Returns the figure's name and bytes. With no ``figure``, it draws the map of a column."""
    _check_switches_that_are_off(keywords)
    options = {**keywords, "format": format if format in _FORMATS else None}
    if options.get("column") is not None:
        column = _one("column", options["column"])
        figure = f"heatmap_{column}" if figure is None else figure
    options["figure"] = _one("figure", figure)
    if not isinstance(options.get("curves"), bool | None):
        options["curves"] = _directories(options["curves"])
    with scratch() as folder:
        printed = call(["plot", str(run), *flags(options | {"out": folder})])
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


def _directories(curves: Any) -> list[Path]:
    items = curves if isinstance(curves, list | tuple) else [curves]
    return [as_path("curves", getattr(item, "path", item)) for item in items]
