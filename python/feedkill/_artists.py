"""Turns the items of a figure's data into matplotlib's artists."""

import base64
import io
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, TypeAlias

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection, LineCollection, PolyCollection
from matplotlib.image import AxesImage, imread
from matplotlib.patheffects import withStroke
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, BboxTransform, ScaledTranslation, Transform
from numpy.typing import NDArray

Item: TypeAlias = dict[str, Any]

# All share this level, so they keep their order, and stay under what the user draws.
_LEVEL = 0.9
# An edge this wide, in points, closes the seams that a PDF viewer leaves between neighbours.
_SEAM = 0.25
# A dark line within a light one shows on any colour.
_HATCHES = (("#ffffff", 1.0), ("#00000099", 0.35))
_RIM_SHARE = 0.25


def literal(text: str) -> str:
    """Keeps matplotlib from reading what lies between dollar signs as mathematics."""
    return text.replace("$", r"\$") if mpl.rcParams["text.parse_math"] else text


def add_items(ax: Axes, items: Sequence[Item]) -> None:
    """Draws the items in their order, with each run of one kind as one collection."""
    from_points = Affine2D().scale(1 / 72) + ax.figure.dpi_scale_trans
    for (kind, is_part), group in groupby(_unpacked(items), lambda it: (it["kind"], "at" in it)):
        run = list(group)
        if kind == "image":
            for item in run:
                ax.add_image(_image(ax, item))
        elif kind == "text":
            for item in run:
                ax.add_artist(_anchored_text(ax, item) if is_part else _placed_text(ax, item))
        else:
            for collection in _collections(kind, run):
                if is_part:
                    collection.set_transform(from_points)
                    collection.set_offsets([it["at"] for it in run])
                    collection.set_offset_transform(ax.transData)
                ax.add_collection(collection, autolim=False)


def symbol(parts: Sequence[Item], transform: Transform, scale: float) -> Iterator[Artist]:
    """The artists of a mark outside any axes. ``scale`` enlarges its letter."""
    for part in parts:
        if part["kind"] == "text":
            yield _text(part, part["points"][0], transform, scale)
        else:
            for collection in _collections(part["kind"], [part]):
                collection.set_transform(transform)
                yield collection


def _unpacked(items: Sequence[Item]) -> Iterator[Item]:
    """Replaces each mark by its parts, which get its position as ``at``."""
    for item in items:
        if item["kind"] == "mark":
            yield from (part | {"at": _points(item)[0]} for part in item["parts"])
        elif item["points"]:
            yield item


def _points(item: Item) -> NDArray[np.float64]:
    return np.array(item["points"], dtype=np.float64)


def _corners(item: Item) -> NDArray[np.float64]:
    if item["kind"] == "polygon":
        return _points(item)
    (left, bottom), (right, top) = _points(item)
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top)])


def _collections(kind: str, items: Sequence[Item]) -> list[Collection]:
    if kind == "line":
        return [_lines(items)]
    if kind not in ("rectangle", "polygon", "hatching"):
        raise RuntimeError(
            f'the command drew a "{kind}", which this package does not know; '
            "use the command of the same release"
        )
    shapes = [_corners(it) for it in items]
    if kind == "hatching":
        return [_hatching(shapes, colour, width) for colour, width in _HATCHES]
    colours = [it["colour"] for it in items]
    filled = PolyCollection(shapes, facecolors=colours, edgecolors=colours, linewidths=_SEAM)
    filled.set(zorder=_LEVEL, joinstyle="miter" if kind == "rectangle" else "round")
    return [filled]


def _hatching(shapes: Sequence[NDArray[np.float64]], colour: str, width: float) -> Collection:
    hatched = PolyCollection(shapes, facecolors="none", edgecolors=colour, linewidths=0)
    hatched.set(zorder=_LEVEL, hatch="/////", hatch_linewidth=width)
    return hatched


def _lines(items: Sequence[Item]) -> Collection:
    def style(item: Item) -> object:
        unit = item["width"] if mpl.rcParams["lines.scale_dashes"] else 1
        return (0, [it / unit for it in item["dashes"]]) if item["dashes"] else "solid"

    return LineCollection(
        [_points(it) for it in items],
        colors=[it["colour"] for it in items],
        linewidths=[it["width"] for it in items],
        linestyles=[style(it) for it in items],
        joinstyle="round",
        zorder=_LEVEL,
    )


def _text(item: Item, at: Sequence[float], transform: Transform, scale: float = 1) -> Text:
    size = item["size"] * scale
    text = Text(at[0], at[1], literal(item["text"]), color=item["colour"], size=size)
    text.set(ha="center", va="center_baseline", transform=transform, zorder=_LEVEL)
    text.set(clip_on=True, in_layout=False)
    if rim := item.get("rim"):
        text.set_path_effects([withStroke(linewidth=_RIM_SHARE * size, foreground=rim)])
    return text


def _placed_text(ax: Axes, item: Item) -> Text:
    return _text(item, item["points"][0], ax.transData)


def _anchored_text(ax: Axes, part: Item) -> Text:
    right, up = _points(part)[0] / 72
    shift = ScaledTranslation(right, up, ax.figure.dpi_scale_trans)
    return _text(part, part["at"], ax.transData + shift)


def _image(ax: Axes, item: Item) -> AxesImage:
    corners = _points(item)
    (left, bottom), (right, top) = corners
    image = AxesImage(ax, origin="upper", extent=(left, right, bottom, top), zorder=_LEVEL)
    image.set_data(imread(io.BytesIO(base64.b64decode(item["png"])), format="png"))
    if "log" in (ax.get_xscale(), ax.get_yscale()):
        # The pixels are evenly spaced in the logarithm, so they must bypass the axes' scale.
        scaled = BboxTransform(Bbox(corners), Bbox(ax.transScale.transform(corners)))
        image.set_transform(scaled + ax.transLimits + ax.transAxes)
    # Without this, thin lines come and go when the image is shrunk.
    image.set_resample(True)
    image.set_clip_path(ax.patch)
    return image
