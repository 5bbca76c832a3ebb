"""Runs a sweep, on this machine or on a Dask cluster."""

from contextlib import closing
from typing import TYPE_CHECKING, Literal, Unpack, overload

from ._input import as_path, check_cluster, check_switches
from ._jobs import SweepJob
from ._keywords import Keywords, StrPath
from ._progress import Progress, Shown
from ._request import requested
from ._run import Run
from ._stored_starts import remove_unused

if TYPE_CHECKING:
    from distributed import Client


@overload
def sweep(
    spec: StrPath | None = None,
    *,
    out: StrPath,
    overwrite: bool = False,
    extend: bool = False,
    progress: Shown = True,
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
    overwrite: bool = False,
    extend: bool = False,
    dry_run: Literal[True],
    **keywords: Unpack[Keywords],
) -> None: ...


def sweep(
    spec: StrPath | None = None,
    *,
    out: StrPath,
    overwrite: bool = False,
    extend: bool = False,
    progress: Shown = True,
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
        overwrite: Replace the run in ``out``. A folder that holds no run is never removed.
        extend: Grow the run in ``out`` to this larger sweep, and simulate only what is new. With no
            model or parameters, the keywords are laid over the run's own spec.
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
        dt, length, time: A number, a list or array, a range, or ``"auto"``.
        noise: The relative noise on the start, as a number, a list or array, or a range.
        init: For each species, its start.
        boundary: ``"periodic"``, ``"neumann"`` or ``"dirichlet"``, or one for each axis.
        wall: Conditions for all walls or one: ``{"u": 1, "v@right": "flux(-b*v)"}``.
        shape: ``"disc"``, an expression that is positive inside, or a picture that is
            bright inside. The fields are NaN outside.
        growth: The factor by which every length has grown, such as ``"exp(g*t)"``. ``size`` is
            then the first mesh, or with ``first_size`` the finest.
        total: For each conserved sum, such as `"a+b"`, its mean.
        points: A data frame, a dict of columns, a list of dicts or a file. Columns give parameters
            and dt, and any others are carried into the table. Gray-Scott also takes (F, k) pairs.
            A ``Screen`` gives its hits and its model. ``sample`` takes that many points at random.
        start: A name, a NumPy file, a picture, ``"DIR:CELL"``, an array (species, ny, nx) or
            (species, nz, ny, nx), one cell's species by name in an xarray object or a dict, a
            ``Simulation`` or ``Run`` of one cell, ``(that, cell)``, or a list of those. The random
            ``"fourier"`` and ``"gaussians"`` suit any model.
        track: Features such as ``"blue_components"``, or expressions whose mean is taken, to record
            in ``Run.series``: one, a list, or a dict that names them.
        size: A side, ``(nx, ny)``, or ``(nx, ny, nz)`` for three dimensions.
        The model: preset, protocol, seed, no_early_stop.
        The numerics: scheme, tolerance, precision, stencil. Outside Gray-Scott, each cell
            chooses those that are not given, and its size, length, time and steps.
        The study: sample, replicates, replicate, distinct_starts, refine, path, plane, shard.
        Measuring: watch, lyapunov, verify, save_every, burn_in, track_every.
        Running: backend, gpu, kernel, threads, checkpoint_every.
        Figures: no_figures, format, width, height, dpi, font_size, title, xlabel, ylabel, label,
            smooth, colormap, style, legend, no_caption, no_legend, no_letters, no_curves.

    Raises:
        ValueError: For bad input, or if ``out`` holds a different sweep.
        RuntimeError: For any other failure.
    """
    directory = as_path("out", out).absolute()
    switches = {"overwrite": overwrite, "extend": extend}
    check_switches(**switches, dry_run=dry_run)
    if client is not None and extend:
        raise ValueError("extend does not go with client; leave client out to extend the run here")
    check_cluster("sweep", client, shards, shard=keywords.get("shard"), overwrite=overwrite)
    with (
        closing(Progress(progress)) as bar,
        requested(spec, directory, keywords, extend=extend) as request,
    ):
        options = request.running | request.figures | switches | {"out": directory}
        if dry_run:
            print(request.run(options | {"dry_run": True}, bar.listen), end="")
            return None
        if client is None:
            request.run(options, bar.listen)
        else:
            # Dask is an optional extra.
            from ._cluster import run_on

            run_on(client, SweepJob(request, directory), shards, bar)
            # On a complete run, this only draws the figures.
            request.run(request.figures | {"out": directory})
    if overwrite:
        remove_unused(directory)
    return Run(directory)
