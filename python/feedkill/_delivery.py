"""Delivers one figure: to a notebook, into a file, or into matplotlib's axes."""

import base64
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import NDArray

from ._flags import texts
from ._input import converting
from ._ledger import write_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ._panels import Drawing

#: This is one pair of matplotlib's axes, or one for each panel.
Target: TypeAlias = "Axes | Sequence[Axes] | NDArray[Any]"
Plotted: TypeAlias = "Figure | Path | Drawing"
#: This takes a format and flags, and gives the figure's name and bytes.
Draw: TypeAlias = Callable[[str, dict[str, Any]], tuple[str, bytes]]

FORMATS = ("png", "svg", "pdf")
# The movie and a solid's file for ParaView each have one format of their own.
_OWN_FORMATS = ("gif", "vti")
_MEDIA_TYPES = {"png": "image/png", "gif": "image/gif", "pdf": "application/pdf"}
# A browser has 96 pixels to the inch, and a fine screen twice as many.
_PAGE_DPI = 96
_SCREEN_DPI = 2 * _PAGE_DPI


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


def deliver(
    draw: Draw,
    figure: str | None,
    keywords: Mapping[str, Any],
    out: Path | None,
    ax: object = None,
) -> Plotted:
    """Returns a figure, saves it as ``out``, or draws it into ``ax``."""
    options = {name: value for name, value in keywords.items() if value is not None}
    if ax is not None:
        if out is not None or "format" in options:
            name = "format" if out is None else "out"
            raise ValueError(f"{name} does not go with ax; save the figure with its savefig")
        return _into_axes(ax, draw, options)
    if "colorbar" in options:
        raise ValueError("colorbar goes only with ax; leave it out")
    format = _format(figure, options.pop("format", None), out)
    if out is not None:
        write_figure(out, draw(format, options)[1])
        return out
    dpi = options.setdefault("dpi", _SCREEN_DPI)
    name, data = draw(format, options)
    return Figure(name, format, data, int(one("dpi", dpi)))


def _into_axes(ax: object, draw: Draw, options: dict[str, Any]) -> "Drawing":
    # Matplotlib is an optional extra.
    if find_spec("matplotlib") is None:
        raise ModuleNotFoundError(
            "plot(ax=...) needs matplotlib; install it, or the extra feedkill[matplotlib]",
            name="matplotlib",
        )
    from ._panels import draw_into

    def fetch(flags: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        name, data = draw("json", flags)
        return name, json.loads(data)

    return draw_into(ax, fetch, options)


def _format(figure: str | None, given: object, out: Path | None) -> str:
    named = None if given is None else one("format", given).lower()
    if named not in (None, *FORMATS):
        raise ValueError(f'format: "{named}" is unknown; give png, svg or pdf')
    if out is None:
        return named or ("gif" if figure == "movie" else "png")
    if (suffix := out.suffix.lower().removeprefix(".")) not in (*FORMATS, *_OWN_FORMATS):
        raise ValueError(
            f"out: {out} names no format; end it in .png, .svg or .pdf, or .gif for the movie"
        )
    if named not in (None, suffix):
        raise ValueError(f"format: {out} already names another; leave it out")
    return suffix


def one(keyword: str, value: object) -> str:
    with converting(keyword, value):
        names = [name for item in texts(value) for name in item.split(",")]
    if len(names) != 1:
        raise ValueError(f"{keyword}: plot draws one figure at a time; give one, not {value!r}")
    return names[0]
