"""Runs one shard of one round of a sweep or a screen on a Dask worker."""

import time
from concurrent.futures import CancelledError
from pathlib import Path

from distributed import get_worker

from ._command import Locked, Message
from ._jobs import Job

_REPORT_SECONDS = 1.0
# The command that a dead worker began holds the shard's lock until it has saved its work.
_LOCK_SECONDS = 120.0
_RETRY_SECONDS = 0.5


def run_shard(job: Job, shard: Path, per_worker: int, topic: str) -> None:
    """Runs or resumes ``shard``. The worker's threads are shared among ``per_worker`` tasks."""
    worker = get_worker()
    if not shard.parent.is_dir():
        raise RuntimeError(
            f"the worker at {worker.address} cannot see {job.out}; "
            "put out on a file system that the client and every worker mount at the same path"
        )
    task, report_due = worker.state.tasks[worker.get_current_task()], 0.0

    def stop_if_cancelled() -> None:
        # Dask cannot interrupt a running task. It only marks one that no client wants any more.
        if task.state == "cancelled":
            raise CancelledError

    def listen(message: Message) -> None:
        nonlocal report_due
        stop_if_cancelled()
        if "share" in message and time.monotonic() >= report_due:
            report_due = time.monotonic() + _REPORT_SECONDS
            worker.log_event(topic, (int(shard.name), message["share"]))

    threads = max(1, worker.state.nthreads // per_worker)
    options = {"threads": threads} | job.request.running | job.shard_flags(shard)
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            job.request.run(options, listen)
            return
        except Locked:
            if time.monotonic() > deadline:
                raise
        time.sleep(_RETRY_SECONDS)
        stop_if_cancelled()
