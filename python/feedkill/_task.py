"""Runs one shard of one round of a sweep on a Dask worker."""

import time
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path

from distributed import get_worker

from ._command import Locked, Message, call
from ._request import Request

_REPORT_SECONDS = 1.0
# The command that a dead worker began holds the shard's lock until it has saved its work.
_LOCK_SECONDS = 120.0
_RETRY_SECONDS = 0.5


@dataclass(frozen=True)
class Shard:
    whole: Path
    directory: Path
    index: int
    count: int

    def flags(self) -> dict[str, object]:
        return {
            "shard": f"{self.index}/{self.count}",
            "round_of": self.whole,
            "out": self.directory,
        }


def run_shard(request: Request, shard: Shard, per_worker: int, topic: str) -> None:
    """Runs or resumes ``shard``. The worker's threads are shared among ``per_worker`` tasks."""
    worker = get_worker()
    if not shard.directory.parent.is_dir():
        raise RuntimeError(
            f"the worker at {worker.address} cannot see {shard.whole}; "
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
            worker.log_event(topic, (shard.index, message["share"]))

    threads = max(1, worker.state.nthreads // per_worker)
    options = {"threads": threads, "progress": "json"} | request.running | shard.flags()
    deadline = time.monotonic() + _LOCK_SECONDS
    with request.command(**options) as arguments:
        while True:
            try:
                call(arguments, listen)
                return
            except Locked:
                if time.monotonic() > deadline:
                    raise
            time.sleep(_RETRY_SECONDS)
            stop_if_cancelled()
