"""Runs the ``feedkill`` command as a child process."""

import os
import re
import shutil
import signal
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path

from ._child import started
from ._warnings import warn

_BAD_INPUT = 2
# A command that is told to stop ends with this message, or by one of these signals.
_INTERRUPTED = "interrupted"
_STOP_SIGNALS = {
    stop for stop in signal.Signals if stop.name in ("SIGHUP", "SIGINT", "SIGKILL", "SIGTERM")
}


class Stopped(RuntimeError):
    """The command did not fail: something else ended it."""


def executable() -> str:
    if override := os.environ.get("FEEDKILL_BIN"):
        return override
    # A source folder has no record of installed files.
    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files("feedkill") or []:
            if file.name in ("feedkill", "feedkill.exe"):
                return str(file.locate())
    if on_path := shutil.which("feedkill"):
        return on_path
    raise RuntimeError(
        "the feedkill command was not installed with this package, and is not on PATH; "
        "install the package with pip, or set FEEDKILL_BIN to the command's path"
    )


def call(arguments: Sequence[str], listen: Callable[[str], None] = lambda line: None) -> str:
    """Returns the command's stdout.

    ``listen`` gets each line of stderr that is neither a warning nor the error. If it raises, the
    command is stopped with its work kept.
    """
    error: list[str] = []
    warnings: list[str] = []
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stdout:
        with started([executable(), *arguments], stdout.fileno()) as process:
            for line in process.stderr or ():
                if error or line.startswith(("error: ", "thread '")):
                    error.append(line)
                elif line.startswith("warning: "):
                    warnings.append(line.removeprefix("warning: ").strip())
                else:
                    listen(line.strip())
        if process.returncode != 0:
            message = "".join(error).removeprefix("error: ").strip()
            raise _failure(process.returncode, message)
        for warning in warnings:
            warn(warning)
        stdout.seek(0)
        return stdout.read()


@contextmanager
def scratch() -> Iterator[Path]:
    """Makes a temporary folder. Its path means nothing to the user, so errors leave it out."""
    with tempfile.TemporaryDirectory(prefix="feedkill-") as folder:
        try:
            yield Path(folder)
        except ValueError as error:
            own_file = re.escape(folder + os.sep) + "(keywords: )?"
            error.args = (re.sub(own_file, "", str(error)),)
            raise


def _failure(status: int, message: str) -> Exception:
    message = message or f"feedkill ended with status {status}"
    if status == _BAD_INPUT:
        return ValueError(message)
    if message.startswith(_INTERRUPTED) or -status in _STOP_SIGNALS:
        return Stopped(message)
    return RuntimeError(message)
