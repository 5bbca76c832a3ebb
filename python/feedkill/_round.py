"""Runs one round of a job on Dask, and replaces lost tasks until every shard is finished."""

import math
import time
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from distributed import Client, Future, KilledWorker

from ._command import Stopped
from ._jobs import Job
from ._progress import Progress
from ._task import run_shard
from ._warnings import warn

_POLL_SECONDS = 0.1
_WORKER_CHECK_SECONDS = 1.0
# A shard is given up when its task has been lost this many times, with no work saved in between.
_MAX_LOSSES_WITHOUT_PROGRESS = 3


@dataclass
class _Task:
    shard: Path
    future: "Future[None]"
    # The task asked for the worker at this address.
    home: str | None
    # The task has been lost this often since `_saved_work` first returned `saved`.
    losses: int = 0
    saved: int | None = None


class Round:
    def __init__(self, client: Client, job: Job, shards: list[Path]) -> None:
        self._client, self._job, self._shards = client, job, shards
        self._topic = f"feedkill-{uuid.uuid4().hex}"
        self._workers = list(client.nthreads())
        self._per_worker = math.ceil(len(shards) / max(len(self._workers), 1))
        self._shares = [0.0] * len(shards)
        self._unfinished: dict[int, _Task] = {}
        self._has_warned = False

    def run(self, title: str, bar: Progress) -> None:
        count, worker_check_due = len(self._shards), 0.0
        # Dask takes a task for one thread, and might put two on one worker and none on another.
        is_placed = len(self._workers) >= count
        self._client.subscribe_topic(self._topic, self._record_progress)
        try:
            for index, shard in enumerate(self._shards):
                home = self._workers[index] if is_placed else None
                self._unfinished[index] = _Task(shard, self._submit(shard, home), home)
            while self._unfinished:
                time.sleep(_POLL_SECONDS)
                self._collect()
                if self._unfinished and time.monotonic() >= worker_check_due:
                    worker_check_due = time.monotonic() + _WORKER_CHECK_SECONDS
                    self._check_workers()
                note = f"{count - len(self._unfinished)}/{count} shards"
                if self._unfinished and not self._workers:
                    note += ", no workers"
                bar.show(title, sum(self._shares) / count, note)
        finally:
            # A task that is still running sees this, and stops with its work kept.
            self._client.cancel([task.future for task in self._unfinished.values()])
            self._client.unsubscribe_topic(self._topic)

    def _record_progress(self, event: tuple[float, Any]) -> None:
        _, (index, share) = event
        if index in self._unfinished:
            self._shares[index] = share

    def _submit(self, shard: Path, home: str | None) -> "Future[None]":
        future: Future[None] = self._client.submit(
            run_shard,
            self._job,
            shard,
            self._per_worker,
            self._topic,
            key=f"feedkill-{uuid.uuid4().hex}-{shard.name}",
            workers=home,
            allow_other_workers=home is not None,
        )
        return future

    def _resubmit(self, task: _Task) -> None:
        task.future.release()
        task.future, task.home = self._submit(task.shard, None), None

    def _collect(self) -> None:
        """Lets go of the tasks that have finished, and replaces those that were lost."""
        saved = None
        for index, task in list(self._unfinished.items()):
            status = task.future.status
            if status == "finished":
                # If we held on to it, Dask would run it again when its worker dies.
                self._unfinished.pop(index).future.release()
                self._shares[index] = 1.0
            elif status in ("error", "cancelled"):
                try:
                    task.future.result()
                # A scheduler signals every process of a job, so the command may end first.
                except (KilledWorker, Stopped) as cause:
                    saved = self._saved_work() if saved is None else saved
                    self._count_loss(task, saved, cause)
                    self._resubmit(task)

    def _saved_work(self) -> int:
        """Returns a checksum that changes when any shard saves some work, or finishes.

        All of them count, because Dask also blames a death on the tasks that only queued there.
        """
        return hash(tuple(map(self._job.saved_work, self._shards)))

    def _count_loss(self, task: _Task, saved: int, cause: Exception) -> None:
        task.losses, task.saved = task.losses + 1 if saved == task.saved else 1, saved
        if task.losses == _MAX_LOSSES_WITHOUT_PROGRESS:
            raise RuntimeError(
                f"shard {task.shard.name}/{len(self._shards)} was lost {task.losses} times with no "
                f"work saved in between; {self._job.remedy}. "
                f"The same call resumes the {self._job.request.command}. Last cause: {cause}"
            ) from cause

    def _check_workers(self) -> None:
        self._workers = list(self._client.nthreads())
        if not self._workers and not self._has_warned:
            work = self._job.request.command
            # Python shows a text only once, so without the time a second wait would be silent.
            warn(
                f"no workers are left in the cluster at {time.strftime('%Y-%m-%d %H:%M:%S')}, "
                f"or none has started yet, and the {work} is waiting for one. If they reached "
                f"their wall time, start more, as cluster.adapt does. Or interrupt the {work}: its "
                "work is kept, and the same call resumes it"
            )
        self._has_warned = not self._workers
        # Once a task has waited in an empty cluster, Dask offers it only to the worker that it
        # asked for, in spite of allow_other_workers.
        homes = {None, *self._workers}
        if stranded := [task for task in self._unfinished.values() if task.home not in homes]:
            running = {key for keys in self._client.processing().values() for key in keys}
            for task in stranded:
                if task.future.key not in running and not task.future.done():
                    self._resubmit(task)
