"""Simulates in memory, with no run directory."""

from contextlib import closing
from typing import Any, Unpack

from . import _starts
from ._command import scratch
from ._keywords import FigureKeywords, SimulationKeywords, StrPath
from ._progress import Progress, Shown
from ._request import requested
from ._simulation import Simulation

_NEED_A_DIRECTORY = ("out", "overwrite", "extend", "dry_run", "client", "shards", "shard")


def simulate(
    spec: StrPath | None = None, *, progress: Shown = True, **keywords: Unpack[SimulationKeywords]
) -> Simulation:
    """Simulates one cell, or a small sweep, and returns its arrays and its table in memory.

    >>> sim = feedkill.simulate(model="schnakenberg", set={"Dv": 30}, time=200)
    >>> sim.fields.u.plot()
    >>> more = feedkill.simulate(start=sim, set={"Dv": 100}, time=200)

    The keywords are those of ``sweep``, but for the ones about a directory or figures. Every cell
    is stepped to its end, unless ``no_early_stop=False``. An interrupt loses the work.

    Args:
        spec: A JSON spec or an earlier ``run.json``, which the keywords override.
        progress: ``False`` hides the bar, which otherwise appears after a second.
        start: As for ``sweep``. An earlier ``Simulation`` or ``Run``, or ``(that, cell)`` if it has
            several cells, is carried on for ``time`` more, counted from 0 again. Its model,
            parameters, mesh, length, walls, shape, precision and any given dt hold unless
            overridden.

    Raises:
        ValueError: For bad input.
        RuntimeError: For any other failure.
    """
    given: dict[str, Any] = {name: it for name, it in keywords.items() if it is not None}
    given.pop("no_figures", None)
    for name in given:
        if name in _NEED_A_DIRECTORY:
            raise ValueError(f"{name}: simulate keeps no directory; use feedkill.sweep")
        if name in FigureKeywords.__annotations__:
            raise ValueError(f"{name}: simulate draws nothing; give it to the result's plot()")
    if spec is None:
        given = _defaults(given) | given
    with closing(Progress(progress, is_brief=True)) as bar, scratch() as folder:
        directory = folder / "simulation"
        with requested(spec, directory, given) as request:
            request.run(request.running | {"out": directory, "no_figures": True}, bar.listen)
            return Simulation._of(directory)


def _defaults(given: dict[str, Any]) -> dict[str, object]:
    """Returns defaults under which a continued simulation equals an uninterrupted one."""
    defaults: dict[str, object] = {"early_stop": False}
    if earlier := _starts.earlier_cell(given.get("start")):
        results, cell = earlier
        row = results.cells.filter(cell=cell).row(0, named=True)
        defaults |= {"precision": row.get("precision"), "noise": 0}
    return defaults
