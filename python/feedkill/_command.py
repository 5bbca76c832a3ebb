"""Running the ``feedkill`` command as a child process."""

import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata
from subprocess import DEVNULL, PIPE, Popen

_BAD_INPUT = 2

# A process that is killed cannot stop its child, so a second child does it: its stdin ends when we
# do. It then drains the command's stderr, which it holds as descriptor 1, so that the command can
# save its work without meeting a broken pipe.
_WATCHER = """
import os, signal, sys
sys.stdin.read()
os.kill(int(sys.argv[1]), signal.SIGTERM)
open(1, "rb").read()
"""


def executable() -> str:
    if override := os.environ.get("FEEDKILL_BIN"):
        return override
    for file in metadata.files("feedkill") or []:
        if file.name in ("feedkill", "feedkill.exe"):
            return str(file.locate())
    raise RuntimeError(
        "the feedkill command was not installed with this package; "
        "install the package again, or set FEEDKILL_BIN to the command's path"
    )


def call(arguments: Sequence[str], listen: Callable[[str], None] = lambda line: None) -> str:
    """Returns the command's stdout.

    ``listen`` gets each line of stderr that is neither a warning nor the error. If it raises, the
    command is stopped with its work kept.
    """
    error: list[str] = []
    cautions: list[str] = []
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stdout:
        with _started(arguments, stdout.fileno()) as process:
            for line in process.stderr or ():
                if error or line.startswith(("error: ", "thread '")):
                    error.append(line)
                elif line.startswith("warning: "):
                    cautions.append(line.removeprefix("warning: ").strip())
                else:
                    listen(line.strip())
        if process.returncode != 0:
            message = "".join(error).removeprefix("error: ").strip()
            kind = ValueError if process.returncode == _BAD_INPUT else RuntimeError
            raise kind(message or f"feedkill ended with status {process.returncode}")
        for caution in cautions:
            warnings.warn(caution, RuntimeWarning, stacklevel=3)
        stdout.seek(0)
        return stdout.read()


@contextmanager
def _started(arguments: Sequence[str], stdout: int) -> Iterator[Popen[str]]:
    """The running command, which outlives neither this block nor this process."""
    # In a session of its own it does not see a terminal's Ctrl-C. With the signal that we send,
    # that would make two, and the second kills it before it has saved its work.
    with (
        Popen(
            [executable(), *arguments],
            stdin=DEVNULL,
            stdout=stdout,
            stderr=PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as process,
        Popen(
            [sys.executable, "-I", "-S", "-c", _WATCHER, str(process.pid)],
            stdin=PIPE,
            stdout=process.stderr,
            stderr=DEVNULL,
            start_new_session=True,
        ) as watcher,
    ):
        try:
            yield process
            process.wait()
        except BaseException:
            process.terminate()
            process.communicate()
            raise
        finally:
            watcher.kill()
            # It is still running only if a second interrupt has cut the wait short.
            process.kill()
