"""Runs a sweep or a screen on Dask: the client splits each round into shards and merges them.

The command decides what each round holds, so plain, refined and path sweeps look alike here. A
screen has a single round.
"""

import itertools
import re
import uuid
from contextlib import suppress
from numbers import Integral
from pathlib import Path

from distributed import Client

from ._command import call
from ._jobs import Job
from ._ledger import remove_run
from ._progress import Progress
from ._round import Round
from ._warnings import warn

# This folder holds the round in progress, as round-<name>-of-<count>/<index>.
_PARTS = "parts"
_ROUND = r"round-[0-9a-f]{8}-of-[1-9][0-9]*"
_MERGED = "merged-"


def run_on(client: Client, job: Job, count: int | None, bar: Progress) -> None:
    """Runs rounds of ``count`` shards until the job is complete. It draws no figures."""
    if count is not None and not (isinstance(count, Integral) and count >= 1):
        raise ValueError(f"shards: {count!r} is not a whole number of 1 or more")
    out = job.out
    # A mistake is reported before any task has to queue.
    job.check([shard for folder in _rounds(out)[:1] for shard in _shards(folder)])
    shards: list[Path] = []
    for number in itertools.count(1):
        if job.is_complete():
            break
        # The number of shards of a round that an earlier call began does not change.
        folder = min(_rounds(out), default=None)
        folder = folder or _new_round(out, count or _worker_count(client, len(shards)))
        shards = _shards(folder)
        try:
            Round(client, job, shards).run(job.title(number), bar)
        except BaseException:
            # A round that no task has begun must not fix the next call's number of shards.
            with suppress(OSError):
                folder.rmdir()
            raise
        call(["merge", *map(str, shards), *job.merge_flags, "--no-figures", f"--out={out}"])
        _discard_merged_round(folder)
    _remove_parts(out)


def _worker_count(client: Client, last_round: int) -> int:
    # Workers that ended between two rounds may be replaced, like those that end during one.
    if count := len(client.nthreads()) or last_round:
        return count
    raise ValueError(
        "the cluster has no workers yet; call client.wait_for_workers(n) first, "
        "or set shards to the number of threads that you expect it to have"
    )


def _shards(folder: Path) -> list[Path]:
    return [folder / str(index) for index in range(int(folder.name.rpartition("-")[2]))]


def _new_round(out: Path, count: int) -> Path:
    # A name is never used twice, because a network file system may remember what it held.
    folder = out / _PARTS / f"round-{uuid.uuid4().hex[:8]}-of-{count}"
    folder.mkdir(parents=True)
    return folder


def _rounds(out: Path, prefix: str = "") -> list[Path]:
    folders = (out / _PARTS).glob(f"{prefix}round-*")
    return sorted(it for it in folders if re.fullmatch(prefix + _ROUND, it.name) and it.is_dir())


def _discard_merged_round(folder: Path) -> None:
    # It is renamed first, so that a kill cannot leave half a round to be resumed.
    merged = folder.rename(folder.with_name(_MERGED + folder.name))
    _remove_round(merged)
    if merged.exists():
        warn(
            f"{folder} held files that are not on feedkill's record or have been changed, and "
            f"those are now in {merged}; the results do not need them"
        )


def _remove_round(folder: Path) -> None:
    for shard in _shards(folder):
        # The results are in the run by now, so a file that cannot be removed does no harm.
        with suppress(OSError):
            remove_run(shard)
    with suppress(OSError):
        folder.rmdir()


def _remove_parts(out: Path) -> None:
    """Removes the rounds that an earlier call left behind, as far as they are feedkill's own."""
    for folder in _rounds(out, _MERGED):
        _remove_round(folder)
    for folder in _rounds(out):
        _discard_merged_round(folder)
    with suppress(OSError):
        (out / _PARTS).rmdir()
