"""Screens the linear stability of many sets of parameters, on this machine or on Dask."""

import json
from contextlib import closing
from typing import TYPE_CHECKING, Unpack

from ._input import as_path, check_cluster, check_switches
from ._jobs import ScreenJob
from ._keywords import ScreenKeywords, StrPath
from ._progress import Progress, Shown
from ._request import requested_by_flags
from ._screened import Screen

if TYPE_CHECKING:
    from distributed import Client


def screen(
    *,
    out: StrPath,
    overwrite: bool = False,
    progress: Shown = True,
    client: "Client | None" = None,
    shards: int | None = None,
    **keywords: Unpack[ScreenKeywords],
) -> Screen:
    """Finds the sets of parameters at which patterns can grow from a uniform state.

    >>> ranges = {"a": "0.01:0.5", "b": "0.1:3", "Dv": "log:2:200"}
    >>> found = feedkill.screen(model="schnakenberg", set=ranges, sample=10**6, out="out/screen")
    >>> run = feedkill.sweep(points=found, sample=20, out="out/hits")

    An interrupt stops the screen with its work kept, and the same call takes it up again.

    Args:
        out: The directory to write or resume.
        overwrite: Replace the screen in ``out``.
        progress: ``False`` or ``"none"`` hides the bar and the messages.
        client: A Dask client to run on. Its workers must see ``out`` at the same path.
        shards: With ``client``, the number of tasks. The default is one a worker.

    The other keywords are the flags of ``feedkill screen --help``, with ``_`` for ``-``:

        set: For each parameter a number, an expression, or a grid as in ``sweep``. With ``sample``
            it may be two ends, ``"1:5"`` or ``"log:1:100"``.
        sample: The number of Sobol points between those ends.
        The model: model, equation, total, watch, preset, protocol, feed, kill, du, dv.
        Running: threads, shard.
        Figures: no_figures, and those that set the look in ``sweep``.

    Raises:
        ValueError: For bad input, or if ``out`` holds a different screen.
        RuntimeError: For any other failure.
    """
    directory = as_path("out", out).absolute()
    check_switches(overwrite=overwrite)
    check_cluster("screen", client, shards, shard=keywords.get("shard"), overwrite=overwrite)
    with (
        closing(Progress(progress)) as bar,
        requested_by_flags("screen", [], directory, keywords) as request,
    ):
        options = request.figures | {"json": True, "out": directory}
        if client is None:
            printed = request.run(request.running | options | {"overwrite": overwrite}, bar.listen)
        else:
            # Dask is an optional extra.
            from ._cluster import run_on

            run_on(client, ScreenJob(request, directory), shards, bar)
            printed = request.run(options)
    return Screen._of(directory, request, json.loads(printed))
