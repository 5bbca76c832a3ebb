"""Runs one shard of one round of a sweep on a Dask worker."""

import time
from concurrent.futures import CancelledError
from pathlib import Path

from distributed import get_worker

from ._command import Locked, Message
from ._request import Request

_REPORT_SECONDS = 1.0
# The command that a dead worker began holds the shard's lock until it has saved its work.
_LOCK_SECONDS = 120.0
_RETRY_SECONDS = 0.5


def shard_flags(shard: Path) -> dict[str, object]:
    """Reads a shard's flags from its path, which is ``RUN/parts/round-NAME-of-COUNT/INDEX``."""
    count = shard.parent.name.rpartition("-")[2]
    return {"shard": f"{shard.name}/{count}", "round_of": shard.parents[2], "out": shard}


def run_shard(request: Request, shard: Path, per_worker: int, topic: str) -> None:
    """Runs or resumes ``shard``. The worker's threads are shared among ``per_worker`` tasks."""
    worker = get_worker()
    if not shard.parent.is_dir():
        raise RuntimeError(
            f"the worker at {worker.address} cannot see {shard.parents[2]}; "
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
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            request.run({"threads": threads} | request.running | shard_flags(shard), listen)
            return
        except Locked:
            if time.monotonic() > deadline:
                raise
        time.sleep(_RETRY_SECONDS)
        stop_if_cancelled()
