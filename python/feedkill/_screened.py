"""Reads the directory of a screen."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack, overload

import polars as pl

from . import _display
from ._delivery import Figure, Plotted, Target
from ._flags import flags
from ._input import as_path
from ._keywords import AxesKeywords, StrPath, StyleKeywords
from ._parsing import read_manifest, read_table
from ._record import holds
from ._redrawing import redraw, reported
from ._request import Request

if TYPE_CHECKING:
    from ._panels import Drawing

SCREEN = "screen.json"
_HITS = "hits.parquet"
_FORMAT_VERSION = 1
_MANIFEST_KEYS = ("format_version", "complete", "spec", "shard", "sets", "hits", "counts")
_MODEL_KEYS = ("model", "total", "watch", "protocol")
_SHARES = {"linear_region": str, "sets": int, "share": float, "low": float, "high": float}
_RANKING = {"name": str, "importance": float, "low": float, "high": float}

FigureName = Literal["shares", "pairs"]


class Screen:
    """The directory of a screen. An unfinished one has only its ``sets`` and ``counts`` so far."""

    def __init__(self, path: StrPath) -> None:
        self._path = as_path("path", path).absolute()
        if not holds(self._path / SCREEN):
            raise FileNotFoundError(
                f"{self._path} holds no {SCREEN}; name a directory that a screen wrote"
            )
        self._manifest = read_manifest(self._path / SCREEN, _FORMAT_VERSION, _MANIFEST_KEYS)

    @classmethod
    def _of(cls, path: Path, request: Request, report: dict[str, Any]) -> Self:
        screen = cls(path)
        screen._request, screen._report = request, report
        return screen

    @property
    def path(self) -> Path:
        """The directory, as an absolute path."""
        return self._path

    @property
    def spec(self) -> dict[str, Any]:
        """The whole ``model``, and the other settings that were given."""
        return dict(self._manifest["spec"])

    @property
    def complete(self) -> bool:
        """Whether the screen had finished when it was opened."""
        return bool(self._manifest["complete"])

    @property
    def sets(self) -> int:
        """The number of sets of parameters that have been screened."""
        return int(self._manifest["sets"])

    @property
    def counts(self) -> dict[str, int]:
        """The number of sets in each ``linear_region``."""
        return dict(self._manifest["counts"])

    @cached_property
    def hits(self) -> pl.DataFrame:
        """The sets in which a stable uniform state is unstable to some finite wavenumber.

        A row has the number of its ``set``, its parameters, and the kind of ``instability``.
        """
        return read_table(self._hits_file())

    @property
    def hit_share(self) -> dict[str, float]:
        """The ``share`` of the sets that are hits, with a sample's 95% ``low`` and ``high``."""
        return dict(self._report["hit_share"])

    @property
    def shares(self) -> pl.DataFrame:
        """A row for each ``linear_region``, with its ``sets``, ``share``, ``low`` and ``high``."""
        shares = self._report["shares"]
        rows = [{"linear_region": it, "sets": n, **shares[it]} for it, n in self.counts.items()]
        return pl.DataFrame(rows, schema=_SHARES)

    @property
    def ranking(self) -> pl.DataFrame:
        """The parameters by ``importance``, from 0 to 1. The hits span ``low`` to ``high``."""
        return pl.DataFrame(self._report["ranking"], schema=_RANKING)

    @property
    def figures(self) -> list[Path]:
        """The files in the directory's folder ``figures``."""
        return sorted((self._path / "figures").glob("[!.]*.*"))

    @overload
    def plot(
        self, figure: FigureName | None = None, *, out: None = None, **style: Unpack[StyleKeywords]
    ) -> Figure: ...

    @overload
    def plot(
        self, figure: FigureName | None = None, *, out: StrPath, **style: Unpack[StyleKeywords]
    ) -> Path: ...

    @overload
    def plot(
        self, figure: FigureName | None = None, *, ax: Target, **style: Unpack[AxesKeywords]
    ) -> "Drawing": ...

    def plot(
        self,
        figure: FigureName | None = None,
        *,
        out: StrPath | None = None,
        ax: "Target | None" = None,
        **style: Unpack[AxesKeywords],
    ) -> Plotted:
        """Draws the share of hits, for a notebook to show, into the file ``out``, or into ``ax``.

        ``"shares"`` has it along each parameter, and ``"pairs"`` over each two, which is the
        default if several vary. The keywords are those that set the look in ``Run.plot``.
        """
        return redraw(self._request, self._finished(), figure, style, out, ax)

    @cached_property
    def _request(self) -> Request:
        """This is the request that the manifest records."""
        # As texts, the values of a grid keep every digit.
        given = {
            name: list(map(str, values)) if isinstance(values, list) else str(values)
            for name, values in (self.spec.get("set") or {}).items()
        }
        keywords = self.spec | {"set": given, "shard": self._manifest["shard"]}
        return Request("screen", flags(keywords), {}, {})

    @cached_property
    def _report(self) -> dict[str, Any]:
        with reported(self._request, self._finished(), {"no_figures": True}) as report:
            return report

    def _hits_file(self) -> Path:
        return self._finished() / _HITS

    def _model_keywords(self) -> dict[str, Any]:
        return {name: it for name, it in self.spec.items() if name in _MODEL_KEYS}

    def _finished(self) -> Path:
        if not self.complete:
            raise ValueError(
                f"the screen in {self._path} is unfinished; the call that began it resumes it"
            )
        return self._path

    def _repr_html_(self) -> str:
        report = self._report if self.complete else None
        return _display.screen_html(self._path, self._manifest, report)

    def __repr__(self) -> str:
        state = f"{self._manifest['hits']:,} hits in" if self.complete else "unfinished after"
        return f"<feedkill.Screen {str(self._path)!r}, {state} {self.sets:,} sets>"
