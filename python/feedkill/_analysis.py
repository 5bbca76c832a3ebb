"""Questions that need no simulation."""

import json
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _model
from ._command import call, scratch
from ._flags import flags
from ._keywords import Axis, Boundary, BySpecies, Model


def stability(
    feed: Axis | None = None,
    kill: Axis | None = None,
    *,
    model: Model | None = None,
    equation: BySpecies | None = None,
    set: Mapping[str, Axis] | None = None,
    watch: str | None = None,
    preset: str | None = None,
    protocol: Literal["pearson", "munafo", "sims"] | None = None,
    du: Axis | None = None,
    dv: Axis | None = None,
) -> dict[str, Any]:
    """The uniform steady states of a model, with their eigenvalues and dispersion curves.

    >>> feedkill.stability(model="brusselator", set={"b": "1:30"})["bifurcations"]

    The keywords are those of ``sweep``. Returns what ``feedkill stability --json`` prints. At one
    point that is ``region``, ``wavenumbers`` and ``states``, each of which has a ``growth`` rate
    for every wavenumber. With one parameter as ``"LOW:HIGH"`` it is the ``bifurcations`` along it,
    and with two the ``curves`` in their plane.
    """
    point = flags({"feed": feed, "kill": kill, "du": du, "dv": dv, "set": set, "preset": preset})
    options = flags({"protocol": protocol, "equation": equation, "watch": watch})
    with scratch() as folder:
        if model is not None:
            options += flags({"model": _model.as_flag(_model.source(model), folder)})
        return _answer(["stability", *point, *options])


def classify(
    frames: ArrayLike,
    *,
    frame_dt: float | None = None,
    length: float | None = None,
    boundary: Boundary | None = None,
    species: Literal["u", "v"] | None = None,
    axes: str | None = None,
) -> dict[str, Any]:
    """Labels frames from any simulator, given as (time, y, x) or as one frame (y, x).

    ``species`` says whether they are of u, the default, or of v. ``axes`` gives another order, such
    as ``"yxt"``, or ``"tx"`` for the history of a line.

    ``frame_dt`` is the time between frames, and ``length`` that of the domain along x. Frames that
    span 2,000 time units, on a domain ten spots wide, are enough for a label.

    Returns the label and the features under the names of the table's columns.
    """
    domain = {"length": length, "boundary": boundary}
    options = flags({"frame_dt": frame_dt, "species": species, "axes": axes} | domain)
    with scratch() as folder:
        path = folder / "frames.npy"
        np.save(path, np.asarray(frames, dtype=np.float32))
        return _answer(["classify", str(path), *options])


def _answer(arguments: list[str]) -> dict[str, Any]:
    answer: dict[str, Any] = json.loads(call([*arguments, "--json"]))
    return answer
