"""Running a sweep."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack, overload

from . import _starts
from ._command import call
from ._keywords import Keywords, StrPath
from ._progress import Progress
from ._request import Request
from ._run import Run

if TYPE_CHECKING:
    from distributed import Client


@overload
def sweep(
    spec: StrPath | None = None,
    *,
    out: StrPath,
    progress: bool | Literal["auto", "none"] = True,
    client: "Client | None" = None,
    shards: int | None = None,
    dry_run: Literal[False] = False,
    **keywords: Unpack[Keywords],
) -> Run: ...


@overload
def sweep(
    spec: StrPath | None = None,
    *,
    out: StrPath,
    dry_run: Literal[True],
    **keywords: Unpack[Keywords],
) -> None: ...


def sweep(
    spec: StrPath | None = None,
    *,
    out: StrPath,
    progress: bool | Literal["auto", "none"] = True,
    client: "Client | None" = None,
    shards: int | None = None,
    dry_run: bool = False,
    **keywords: Unpack[Keywords],
) -> Run | None:
    """Runs a sweep into the directory ``out``, or resumes it there, and opens it.

    >>> run = feedkill.sweep(feed=[0.02, 0.03], kill=0.06, out="out/demo")
    >>> run = feedkill.sweep(model="brusselator", set={"b": "6:9:0.5"}, out="out/other")

    An interrupt stops the sweep with its work kept, and the same call takes it up again.

    Args:
        spec: A JSON spec or an earlier ``run.json``, which the keywords override.
        out: The run directory.
        progress: ``False`` or ``"none"`` hides the bar and the messages.
        client: A Dask client to run on. Its workers must see ``out`` at the same path.
        shards: With ``client``, the number of tasks in a round. The default is one a worker.
        dry_run: Print the number of cells and what they will cost, and return ``None``.

    The other keywords are the flags of ``feedkill sweep --help``, with ``_`` for ``-``:

        model: A name from ``feedkill models``, a ``.toml`` file, or its tables as a dict. The
            default is Gray-Scott.
        equation: In place of a model, each species' rate: ``{"u": "D*lap(u) + u*(1 - u)"}``.
        set: For each parameter a number, a list or array, a range ``"0.01:0.07:0.002"`` or
            ``"log:1:100:9"``, an expression, or with ``sample`` its two ends ``"1:5"``.
        feed, kill, du, dv: Short for F, k, Du and Dv in ``set``.
        dt: A number, a list or array, a range, or ``"auto"``.
        init, wall: For each species, its start or its value at Dirichlet walls.
        points: A data frame, a dict of columns, a list of dicts or a file. Columns give parameters
            and dt, and any others are carried into the table. Gray-Scott also takes (F, k) pairs.
        start: A name, a NumPy, PNG or JPEG file, ``"DIR:CELL"``, an array (species, ny, nx) or
            (species, nz, ny, nx), or a list of those.
        scale_start: ``False`` keeps the protocol's starts at their size, whatever Dv is.
        size: A side, ``(nx, ny)``, or ``(nx, ny, nz)`` for three dimensions.
        The model: preset, protocol, boundary, noise, seed, no_early_stop.
        The numerics: length, time, scheme, precision, stencil. Outside Gray-Scott, each cell
            chooses those that are not given, and its size and dt.
        The study: sample, replicates, replicate, refine, path, plane, shard.
        Measuring: watch, lyapunov, verify, save_every.
        Running: backend, gpu, kernel, threads, checkpoint_every.
        Figures: no_figures, format, width, height, dpi, title, colormap, style.

    Raises:
        ValueError: For bad input, or if ``out`` holds a different sweep.
        RuntimeError: For any other failure.
    """
    if progress not in (True, False, "auto", "none"):
        raise ValueError(f'progress: {progress!r} is unknown; give True, False, "auto" or "none"')
    if client is None and shards is not None:
        raise ValueError(
            'shards counts Dask tasks and needs client; for one share, use shard="I/N"'
        )
    directory, is_shard = Path(out).expanduser().absolute(), keywords.get("shard") is not None
    if client is not None and is_shard:
        raise ValueError("shard does not go with client, which splits the sweep itself")
    with (
        _starts.named(keywords.get("start"), directory, is_shard=is_shard) as start,
        closing(Progress(shown=progress not in (False, "none"))) as bar,
    ):
        request = Request.of(spec, {**keywords, "start": start})
        if client is None or dry_run:
            options = request.running | request.figures | {"dry_run": dry_run, "progress": "json"}
            with request.command(out=directory, **options) as arguments:
                printed = call(arguments, bar.listen)
            if dry_run:
                print(printed, end="")
                return None
        else:
            # Dask is an optional extra.
            from ._cluster import sweep_on

            sweep_on(client, request, directory, shards, bar)
    return Run(directory)
