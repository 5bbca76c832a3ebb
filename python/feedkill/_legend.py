"""Gives matplotlib the entries of a figure's legend, so that any legend of the axes lists them."""

from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.legend_handler import HandlerBase
from matplotlib.lines import Line2D
from matplotlib.offsetbox import DrawingArea, OffsetBox
from matplotlib.transforms import Affine2D

from ._artists import Item, literal, symbol

# The command sizes the symbols for a text of this many points, and gives each this much room.
_TEXT_SIZE = 8.5
_SYMBOL_WIDTH = 11.0


class _Entry(Line2D):
    """A line with no points, which stands in the axes for one or more symbols and their text."""

    def __init__(self, symbols: Sequence[Sequence[Item]], text: str) -> None:
        # Matplotlib leaves out a label that begins with an underscore.
        guard = "\N{ZERO WIDTH SPACE}" if text.startswith("_") else ""
        super().__init__([], [], label=guard + literal(text))
        self.symbols = symbols


class _Handler(HandlerBase):
    def legend_artist(
        self, legend: Legend, orig_handle: Artist, fontsize: float, handlebox: OffsetBox
    ) -> Artist:
        assert isinstance(orig_handle, _Entry)
        assert isinstance(handlebox, DrawingArea)
        scale = fontsize / _TEXT_SIZE
        first, step = handlebox.width / 2, _SYMBOL_WIDTH * scale
        handlebox.width += step * (len(orig_handle.symbols) - 1)
        for index, parts in enumerate(orig_handle.symbols):
            centre = (first + index * step, handlebox.height / 2 - handlebox.ydescent)
            place = Affine2D().scale(scale).translate(*centre) + handlebox.get_transform()
            for artist in symbol(parts, place, scale):
                handlebox.add_artist(artist)
        return handlebox.get_children()[0]


Legend.update_default_handler_map({_Entry: _Handler()})


def add_entries(ax: Axes, entries: Sequence[Item]) -> None:
    """An entry with no text, as in a compact legend, shares the text of the next."""
    known = {line.get_label() for line in ax.lines if isinstance(line, _Entry)}
    symbols = []
    for entry in entries:
        symbols.append(entry["parts"])
        if entry["text"]:
            if (line := _Entry(symbols, entry["text"])).get_label() not in known:
                ax.add_line(line)
            symbols = []
