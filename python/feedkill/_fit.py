"""Finds the parameters that make the pattern in a picture."""

import json
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, Unpack

from numpy.typing import ArrayLike

from ._arrays import as_file
from ._command import File
from ._fitted import Fit
from ._flags import texts
from ._input import as_path, check_switches, converting
from ._keywords import FitKeywords, StrPath
from ._progress import Progress, Shown
from ._request import requested_by_flags
from ._run import Run
from ._stored_starts import remove_unused

_SHORT_NAMES = ("feed", "kill", "du", "dv")


def fit(
    picture: ArrayLike | StrPath,
    *,
    out: StrPath,
    overwrite: bool = False,
    progress: Shown = True,
    **keywords: Unpack[FitKeywords],
) -> Fit:
    """Finds the parameters at which a model looks like a picture, each with an interval.

    >>> found = feedkill.fit("skin.jpg", model="schnakenberg", set={"b": (0.8, 3)}, out="out/fit")
    >>> found.resembles, found.parameters["b"]

    An interrupt stops the fit with its work kept, and the same call takes it up again. If the
    model makes nothing like the picture, a warning says so.

    Args:
        picture: A PNG, JPEG or TIFF file, or an array (y, x) of one species.
        out: The run directory to write or resume.
        overwrite: Replace the run in ``out``.
        progress: ``False`` or ``"none"`` hides the bar and the messages.

    The other keywords are the flags of ``feedkill fit --help``, with ``_`` for ``-``:

        set: For each parameter to fit its two ends, as ``(1, 5)``, ``"1:5"`` or ``"log:1:100"``,
            and for any other a number or an expression.
        budget: The number of cells to simulate. The default is 60 for each parameter.
        picture_width: The picture's width in the model's units, so that the wavelength counts too.
        species: The species that the picture shows. The default is the one that fits best.
        invert: Take the dark parts to be the high values. Otherwise both readings are tried.
        The model, the domain, the numerics, the start, the hardware and the figures are given as
        in ``sweep``, with one value for each setting.

    Raises:
        ValueError: For bad input, or if ``out`` holds a different run.
        RuntimeError: For any other failure.
    """
    directory = as_path("out", out).absolute()
    check_switches(overwrite=overwrite)
    with (
        closing(Progress(progress)) as bar,
        requested_by_flags("fit", [_held(picture)], directory, _with_ends(keywords)) as request,
    ):
        options = {"json": True, "overwrite": overwrite, "out": directory}
        printed = request.run(request.running | request.figures | options, bar.listen)
    if overwrite:
        remove_unused(directory)
    return Fit(Run(directory), request, json.loads(printed))


def _held(picture: ArrayLike | StrPath) -> str | File:
    """A file is kept in memory, so that the result can be drawn even after the file has changed."""
    file = as_file("picture", picture, "picture.npy")
    if isinstance(file, str) and Path(file).is_file():
        return File(Path(file).name, Path(file).read_bytes())
    return file


def _with_ends(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """A fit takes no list of values, so a pair stands for the two ends of a range."""
    given = dict(keywords)
    given |= {name: _ends(name, given[name]) for name in _SHORT_NAMES if name in given}
    if isinstance(table := given.get("set"), Mapping):
        given["set"] = {name: _ends("set", values) for name, values in table.items()}
    return given


def _ends(keyword: str, values: object) -> object:
    if values is None:
        return None
    with converting(keyword, values):
        items = texts(values)
    return ":".join(items) if len(items) == 2 else items
