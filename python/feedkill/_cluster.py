"""The client's side of a sweep on Dask: deal out a round as shards, merge them, and repeat.

The command decides what each round holds, so plain, refined and path sweeps look alike here.
"""

import itertools
import math
import shutil
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from distributed import Client

from ._command import call
from ._progress import Progress
from ._request import Request
from ._run import MANIFEST, Run
from ._task import Shard, run_shard

# Holds the round in progress, as round-<name>-of-<count>/<index>.
_PARTS = "parts"
_POLL_SECONDS = 0.1


def sweep_on(client: Client, request: Request, out: Path, count: int | None, bar: Progress) -> None:
    if count is not None and not (hasattr(count, "__index__") and count >= 1):
        raise ValueError(f"shards: {count!r} is not a whole number of 1 or more")
    _check(request, out)
    for number in itertools.count(1):
        if (out / MANIFEST).exists() and Run(out).complete:
            break
        shards = _unmerged(out) or _new_round(out, count or _worker_count(client))
        folder = shards[0].directory.parent
        try:
            _run_round(client, request, shards, f"round {number}", bar)
        except BaseException:
            # A round that no task has begun must not fix the next call's count.
            with suppress(OSError):
                folder.rmdir()
            raise
        parts = [str(shard.directory) for shard in shards]
        call(["merge", *parts, "--round", "--no-figures", f"--out={out}"])
        # Renamed first, so that a kill cannot leave half a round to be resumed.
        shutil.rmtree(folder.rename(folder.with_name(f"merged-{folder.name}")), ignore_errors=True)
    _remove_parts(out)
    # On a complete run, this only draws the figures.
    with request.command(out=out, **request.figures) as arguments:
        call(arguments)


def _check(request: Request, out: Path) -> None:
    """Refuses bad input, or a directory that holds another sweep, before any task has to queue."""
    begun = [shard for shard in _unmerged(out) if (shard.directory / MANIFEST).exists()]
    places: list[dict[str, object]] = [{"out": out}, *(shard.flags() for shard in begun[:1])]
    for place in places:
        options = request.figures | place
        with request.command(dry_run=True, backend="cpu", threads=1, **options) as arguments:
            call(arguments)


def _worker_count(client: Client) -> int:
    if workers := client.nthreads():
        return len(workers)
    raise ValueError(
        "the cluster has no workers yet; call client.wait_for_workers(n) first, "
        "or set shards to the number of threads that you expect it to have"
    )


def _shards(out: Path, folder: Path) -> list[Shard]:
    count = int(folder.name.rpartition("-")[2])
    return [Shard(out, folder / str(index), index, count) for index in range(count)]


def _unmerged(out: Path) -> list[Shard]:
    """The round that an earlier call began. It keeps its count, whatever the cluster is now."""
    folder = min((out / _PARTS).glob("round-*-of-*"), default=None)
    return [] if folder is None else _shards(out, folder)


def _new_round(out: Path, count: int) -> list[Shard]:
    # A name is never used twice, because a network file system may remember what it held.
    folder = out / _PARTS / f"round-{uuid.uuid4().hex[:8]}-of-{count}"
    folder.mkdir(parents=True)
    return _shards(out, folder)


def _remove_parts(out: Path) -> None:
    for folder in (out / _PARTS).glob("*round-*-of-*"):
        shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        (out / _PARTS).rmdir()


def _run_round(
    client: Client, request: Request, shards: list[Shard], title: str, bar: Progress
) -> None:
    count, workers, topic = len(shards), list(client.nthreads()), f"feedkill-{uuid.uuid4().hex}"
    per_worker = math.ceil(count / max(len(workers), 1))
    shares = [0.0] * count

    def note(event: tuple[float, Any]) -> None:
        _, (index, share) = event
        shares[index] = share

    client.subscribe_topic(topic, note)
    futures = [
        client.submit(
            run_shard,
            request,
            shard,
            per_worker,
            topic,
            key=f"{topic}-{shard.index}",
            # Dask takes a task for one thread, and might put two on one worker and none on another.
            workers=workers[shard.index] if per_worker == 1 and workers else None,
            allow_other_workers=per_worker == 1 and bool(workers),
        )
        for shard in shards
    ]
    try:
        done = 0
        while done < count:
            time.sleep(_POLL_SECONDS)
            done = 0
            for index, future in enumerate(futures):
                if future.status == "finished":
                    shares[index] = 1.0
                    done += 1
                elif future.status in ("error", "cancelled"):
                    future.result()
            bar.show(title, sum(shares) / count, f"{done}/{count} shards")
    finally:
        # A task that is still running sees this, and stops with its work kept.
        client.cancel(futures)
        client.unsubscribe_topic(topic)
