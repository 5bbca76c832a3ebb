"""A command's output, wall time, peak memory and processor time.

A bare interpreter running this file stands between the benchmark and the command. Linux starts a
child's peak memory at its parent's, and a benchmark with Numba loaded is larger than feedkill.
"""

import json
import os
import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


class NotMeasuredError(Exception):
    """A measurement could not be taken. The message says why."""


@dataclass(frozen=True)
class Process:
    stdout: str
    seconds: float
    peak_mib: float
    processor_seconds: float


def watch(command: list[str], limit: float, variables: dict[str, str]) -> Process:
    """Runs `command` in this folder for at most `limit` seconds."""
    done = subprocess.run(
        [sys.executable, "-S", __file__, str(limit), *command],
        check=False,
        capture_output=True,
        text=True,
        cwd=Path(__file__).parent,
        env=os.environ | variables,
    )
    if done.returncode != 0:
        print(done.stderr, file=sys.stderr)
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise NotMeasuredError(last_line or f"exit status {done.returncode}")
    return Process(*json.loads(done.stdout))


def main(limit: str, *command: str) -> None:
    started = time.perf_counter()
    try:
        child = subprocess.run(
            command, check=False, stdout=subprocess.PIPE, text=True, timeout=float(limit)
        )
    except subprocess.TimeoutExpired:
        sys.exit(f"stopped after {float(limit):.0f} s")
    seconds = time.perf_counter() - started
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    measured = [seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime]
    json.dump([child.stdout, *measured], sys.stdout)
    sys.exit(child.returncode)


if __name__ == "__main__":
    main(*sys.argv[1:])
