"""Questions that need no simulation."""

import json
import tempfile
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ._command import call
from ._flags import flags


def stability(
    feed: float | None = None,
    kill: float | None = None,
    *,
    preset: str | None = None,
    protocol: Literal["pearson", "munafo", "sims"] | None = None,
    du: float | None = None,
    dv: float | None = None,
) -> dict[str, Any]:
    """The steady states at one (F, k), with their eigenvalues and dispersion curves.

    Returns what ``feedkill stability --json`` prints: ``region``, ``thresholds``, ``wavenumbers``
    and ``states``, each of which has a ``growth`` rate for every wavenumber.
    """
    point = {"feed": feed, "kill": kill, "preset": preset}
    return _answer(["stability", *flags(point | {"protocol": protocol, "du": du, "dv": dv})])


def classify(
    frames: ArrayLike,
    *,
    frame_dt: float | None = None,
    length: float | None = None,
    boundary: Literal["periodic", "neumann"] | None = None,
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
    with tempfile.TemporaryDirectory(prefix="feedkill-") as folder:
        path = Path(folder, "frames.npy")
        np.save(path, np.asarray(frames, dtype=np.float32))
        return _answer(["classify", str(path), *options])


def _answer(arguments: list[str]) -> dict[str, Any]:
    answer: dict[str, Any] = json.loads(call([*arguments, "--json"]))
    return answer
