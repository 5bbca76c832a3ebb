"""Holds what a fit has found."""

from pathlib import Path
from typing import Any, Unpack, overload

from . import _display
from ._delivery import Figure, Plotted
from ._keywords import StrPath, StyleKeywords
from ._redrawing import redraw
from ._request import Request
from ._run import Run


class Fit:
    """What ``fit`` returns: an estimate of each parameter, and the run of the cells it tried."""

    def __init__(self, run: Run, request: Request, report: dict[str, Any]) -> None:
        self._run, self._request, self._report = run, request, report

    @property
    def run(self) -> Run:
        """Every cell that was simulated, as an ordinary run."""
        return self._run

    @property
    def path(self) -> Path:
        """The directory, as an absolute path."""
        return self._run.path

    @property
    def parameters(self) -> dict[str, dict[str, Any]]:
        """For each parameter its ``best`` value, and its 90% interval from ``low`` to ``high``.

        ``constrained`` tells whether the picture has narrowed the range that was given.
        """
        return {name: dict(it) for name, it in self._report["parameters"].items()}

    @property
    def resembles(self) -> bool:
        """Whether any cell is like the picture. If none is, the ``parameters`` mean nothing."""
        return bool(self._report["resembles"])

    @property
    def best_cell(self) -> int | None:
        """The cell of ``run`` that is most like the picture, if any has a pattern."""
        cell: int | None = self._report["best_cell"]
        return cell

    @property
    def distance(self) -> float | None:
        """How far that cell is from the picture, as ``match`` measures it."""
        distance: float | None = self._report["distance"]
        return distance

    @property
    def species(self) -> str:
        """The species that the picture was taken to show."""
        return str(self._report["species"])

    @property
    def inverted(self) -> bool:
        """Whether the picture's dark parts were taken to be the high values."""
        return bool(self._report["inverted"])

    @property
    def figures(self) -> list[Path]:
        """The files that the fit drew."""
        return [Path(it) for it in self._report["figures"]]

    @overload
    def plot(self, *, out: None = None, **style: Unpack[StyleKeywords]) -> Figure: ...

    @overload
    def plot(self, *, out: StrPath, **style: Unpack[StyleKeywords]) -> Path: ...

    def plot(self, *, out: StrPath | None = None, **style: Unpack[StyleKeywords]) -> Plotted:
        """Draws the picture beside the best cells, and the probability of each parameter.

        ``out`` and the keywords that set the look are those of ``Run.plot``.
        """
        if "ax" in style:
            raise ValueError("ax: the pictures of a fit have no axes; leave ax out")
        return redraw(self._request, self.path, None, style, out)

    def _repr_html_(self) -> str:
        return _display.fit_html(self.path, self._run.spec, self._report)

    def __repr__(self) -> str:
        if not self.resembles:
            return f"<feedkill.Fit {str(self.path)!r}, nothing like the picture>"
        values = ", ".join(f"{name} = {it['best']:.4g}" for name, it in self.parameters.items())
        return f"<feedkill.Fit {str(self.path)!r}, {values}>"
