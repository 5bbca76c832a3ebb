"""Draws a figure's data into the user's matplotlib axes."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator
from matplotlib.transforms import ScaledTranslation

from ._artists import Item, add_items, literal
from ._input import check_switches, refusal
from ._legend import add_entries

_MOST_NAMED_TICKS = 10
# A legend beside narrower axes than this would leave them no room, so it goes below.
_NARROW_INCHES = 4.0
# The ticks and the label under an axis take up about this many times the size of their text.
_LINES_UNDER_AXES = 3.3


@dataclass(frozen=True, repr=False)
class Drawing:
    """What ``plot(ax=...)`` has drawn, and the texts that it has left for you to place."""

    axes: list[Axes]
    legend: Legend | None
    colorbar: Colorbar | None
    #: The scale of the colours, from which ``Figure.colorbar`` makes a bar elsewhere.
    mappable: ScalarMappable | None
    title: str
    caption: str

    def __repr__(self) -> str:
        return f"<feedkill drawing {self.title!r}>"


def draw_into(
    ax: object, fetch: Callable[[dict[str, Any]], tuple[str, Item]], keywords: Mapping[str, Any]
) -> Drawing:
    """``fetch`` takes the flags for the command, and gives the figure's name and data."""
    axes, options = _as_list(ax), dict(keywords)
    xlabel, ylabel, title = (options.pop(it, None) for it in ("xlabel", "ylabel", "title"))
    wants_bar, no_legend = options.pop("colorbar", True), options.pop("no_legend", False)
    check_switches(colorbar=wants_bar, no_legend=no_legend)
    # The entries are fetched in any case, for a legend that the user makes later.
    form = options.pop("legend", "auto")
    is_off = form in (False, "none")
    is_narrow = (axes[-1].bbox.width / axes[-1].figure.dpi) < _NARROW_INCHES
    if is_off or form in (True, "auto"):
        form = "compact" if is_narrow and not is_off else "full"
    name, data = fetch(options | {"legend": form})

    for target, panel in zip(axes, _panels(name, data["panels"], len(axes)), strict=True):
        _draw_panel(target, panel, xlabel, ylabel)
        if _shows_fields(name, panel):
            target.set_aspect(panel["aspect"] / target.get_data_ratio())
    if title is not None and len(axes) == 1:
        axes[0].set_title("", loc="left")
        axes[0].set_title(title)
    elif title is not None:
        axes[0].figure.suptitle(title)

    mappable = _mappable(data["bar"]) if data["bar"] else None
    colorbar = legend = None
    if mappable and wants_bar:
        colorbar = axes[0].figure.colorbar(mappable, ax=axes if axes[1:] else axes[0])
        colorbar.set_label(literal(data["bar"]["label"]))
        _name_ticks(colorbar.long_axis, data["bar"])
    add_entries(axes[-1], data["legend"])
    if data["legend"] and not (is_off or no_legend):
        legend = _legend_below(axes[-1]) if colorbar or is_narrow else _legend_beside(axes[-1])
    return Drawing(axes, legend, colorbar, mappable, data["title"], data["caption"])


def _as_list(ax: object) -> list[Axes]:
    axes = list(np.array(ax, dtype=object).flat)
    if not axes or not all(isinstance(it, Axes) for it in axes):
        raise refusal("ax", ax)
    return axes


def _panels(name: str, panels: list[Item], count: int) -> list[Item]:
    if not panels:
        raise ValueError(f"ax: {name} has no axes, so matplotlib cannot draw it; leave ax out")
    if name == "branch" and count == 1:
        return [panels[0] | {"heading": ""}]
    if len(panels) != count:
        wanted = "1 panel" if len(panels) == 1 else f"{len(panels)} panels"
        raise ValueError(f"ax: {name} has {wanted}; give one Axes for each panel, not {count}")
    return panels


def _draw_panel(ax: Axes, panel: Item, xlabel: str | None, ylabel: str | None) -> None:
    x, y = panel["x"], panel["y"]
    ax.set(xscale="log" if x["log"] else "linear", yscale="log" if y["log"] else "linear")
    ax.set(xlim=x["range"], ylim=y["range"])
    ax.update_datalim(np.transpose([x["range"], y["range"]]))
    for axis, scale, label in ((ax.xaxis, x, xlabel), (ax.yaxis, y, ylabel)):
        axis.set_label_text(literal(scale["label"]) if label is None else label)
        _name_ticks(axis, scale)
    if panel["heading"]:
        ax.set_title(literal(panel["heading"]), loc="left", fontsize="medium")
    add_items(ax, panel["items"])


def _shows_fields(name: str, panel: Item) -> bool:
    """Fields must not be stretched. A smoothed map may be, though it is an image too."""
    is_map = name.startswith(("phase_diagram", "heatmap"))
    return not is_map and any(it["kind"] == "image" for it in panel["items"])


def _name_ticks(axis: Axis, scale: Item) -> None:
    """Matplotlib chooses the ticks, unless they stand for something other than their positions."""
    names = {position: literal(text) for position, text in scale["ticks"]}
    if not all(_spells(text, position) for position, text in names.items()):
        axis.set_major_locator(FixedLocator(list(names), nbins=_MOST_NAMED_TICKS))
        axis.set_major_formatter(FuncFormatter(lambda position, _: names.get(position, "")))
        axis.set_minor_locator(NullLocator())


def _spells(text: str, number: float) -> bool:
    try:
        return math.isclose(float(text.replace("\N{MINUS SIGN}", "-")), number, rel_tol=1e-4)
    except ValueError:
        return False


def _mappable(bar: Item) -> ScalarMappable:
    norm = (LogNorm if bar["log"] else Normalize)(*bar["range"])
    return ScalarMappable(norm, ListedColormap(bar["colours"]))


def _legend_look() -> dict[str, Any]:
    """The legend takes its room from the axes, so it is small, unless the user has set a size."""
    size = mpl.rcParams["legend.fontsize"]
    spacing = {"borderpad": 0, "handletextpad": 0.4, "columnspacing": 1}
    return {"fontsize": "small" if size == "medium" else size, "frameon": False, **spacing}


def _legend_beside(ax: Axes) -> Legend:
    return ax.legend(loc="upper left", bbox_to_anchor=(1, 1), **_legend_look())


def _legend_below(ax: Axes) -> Legend:
    size = FontProperties(size=mpl.rcParams["axes.labelsize"]).get_size_in_points()
    down = ScaledTranslation(0, -_LINES_UNDER_AXES * size / 72, ax.figure.dpi_scale_trans)
    place = {"bbox_to_anchor": (0.5, 0), "bbox_transform": ax.transAxes + down}
    return ax.legend(loc="upper center", ncols=2, **place, **_legend_look())
