"""Runs a child process so that it can save its work when this process is stopped."""

import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

# A process that is killed cannot stop its child, so a second child does it: its stdin ends when we
# do. It then drains the command's stderr, which it holds as descriptor 1, so that the command can
# save its work without meeting a broken pipe.
_WATCHER = """
import os, signal, sys
sys.stdin.read()
child, request = map(int, sys.argv[1:])
try:
    os.kill(child, request)
except OSError:
    os.kill(child, signal.SIGTERM)
open(1, "rb").read()
"""


@contextmanager
def started(
    command: Sequence[str], environment: Mapping[str, str], stdout: int
) -> Iterator[Popen[str]]:
    """Starts the command, and stops it if the block raises or this process is killed."""
    # In a group of its own it does not see a terminal's Ctrl-C, and so is asked only once.
    own_group: dict[str, Any]
    if sys.platform == "win32":
        # SIGTERM would end it at once. Ctrl-Break is all that can be sent to one group.
        own_group = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
        request = signal.CTRL_BREAK_EVENT
    else:
        own_group = {"start_new_session": True}
        request = signal.SIGTERM
    with (
        Popen(
            command,
            env=environment,
            stdin=DEVNULL,
            stdout=stdout,
            stderr=PIPE,
            encoding="utf-8",
            errors="replace",
            **own_group,
        ) as process,
        Popen(
            [sys.executable, "-I", "-S", "-c", _WATCHER, str(process.pid), str(int(request))],
            stdin=PIPE,
            stdout=process.stderr,
            stderr=DEVNULL,
            **own_group,
        ) as watcher,
    ):
        try:
            yield process
            process.wait()
        except BaseException:
            try:
                process.send_signal(request)
            except OSError:
                # Windows sends Ctrl-Break through a console, and pythonw has none.
                process.terminate()
            process.communicate()
            raise
        finally:
            watcher.kill()
            # It is still running only if a second interrupt has cut the wait short.
            process.kill()
