"""The commands that run no simulation: stability, classify and match."""

import json
from typing import Any, Literal, Unpack

import polars as pl
from numpy.typing import ArrayLike

from ._arrays import as_file
from ._command import File, call
from ._flags import flags
from ._input import as_path
from ._keywords import Axis, Boundary, ModelKeywords, StrPath
from ._results import Results
from ._run import Run


def stability(
    feed: Axis | None = None, kill: Axis | None = None, **keywords: Unpack[ModelKeywords]
) -> dict[str, Any]:
    """The uniform steady states of a model, with their eigenvalues and dispersion curves.

    >>> feedkill.stability(model="brusselator", set={"b": "1:30"})["bifurcations"]

    The keywords are those of ``sweep``. Returns what ``feedkill stability --json`` prints. At one
    point that is ``region``, ``wavenumbers`` and ``states``, each of which has a ``growth`` rate
    for every wavenumber. With one parameter as ``"LOW:HIGH"`` it is the ``bifurcations`` along it,
    and with two the ``curves`` in their plane.
    """
    return _answer("stability", *flags({"feed": feed, "kill": kill, **keywords}))


def classify(
    frames: ArrayLike | StrPath,
    *,
    frame_dt: float | None = None,
    length: float | None = None,
    boundary: Boundary | None = None,
    species: Literal["u", "v"] | None = None,
    axes: str | None = None,
    invert: bool = False,
) -> dict[str, Any]:
    """Labels a picture's file, or frames of one species as (time, y, x) or as one frame (y, x).

    Spots are the maxima, unless ``invert`` is set. Frames that can be Gray-Scott's u also get its
    letter, and ``species`` says that they are its u, whose spots are its minima, or its v. ``axes``
    gives another order, such as ``"yxt"``, ``"tx"`` for the history of a line, or ``"zyx"`` for a
    solid.

    ``frame_dt`` is the time between frames, and ``length`` that of the domain along x. A pattern
    needs nine frames for its dynamics, and a letter frames that span 2,000 time units.

    Returns the labels and the features under the names of the table's columns.
    """
    domain = {"length": length, "boundary": boundary}
    reading = {"frame_dt": frame_dt, "species": species, "axes": axes, "invert": invert}
    return _answer("classify", as_file("frames", frames, "frames.npy"), *flags(reading | domain))


def match(
    picture: ArrayLike | StrPath,
    run: Results | StrPath,
    *,
    species: str | None = None,
    invert: bool = False,
    top: int = 10,
    out: StrPath | None = None,
) -> pl.DataFrame:
    """The ``top`` cells of a run that look most like a PNG, JPEG or TIFF file, or an array (y, x).

    A row has the cell, its parameters and labels, the ``species`` that is most alike, its
    ``distance``, and whether it ``fits`` about as well as the best. With ``invert`` the dark parts
    are the high values, and otherwise both readings are tried. With ``out``, the picture is drawn
    beside the best cells and the map, into that folder.
    """
    results = run if isinstance(run, Results) else Run(as_path("run", run))
    drawing = {"out": None if out is None else as_path("out", out), "no_figures": out is None}
    options = flags({"species": species, "invert": invert, "top": top} | drawing)
    with results._directory() as directory:
        answer = _answer(
            "match", as_file("picture", picture, "picture.npy"), str(directory), *options
        )
    return pl.DataFrame(answer["matches"])


def _answer(*arguments: str | File) -> dict[str, Any]:
    return dict(json.loads(call([*arguments, "--json"])))
