"""Runs the ``feedkill`` command as a child process."""

import json
import os
import re
import shutil
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, NamedTuple, TypeAlias

from ._child import started
from ._warnings import warn

# A command that is killed has no chance to say that it was interrupted.
_STOP_SIGNALS = {
    stop for stop in signal.Signals if stop.name in ("SIGHUP", "SIGINT", "SIGKILL", "SIGTERM")
}


class Stopped(RuntimeError):
    """The command did not fail: something else ended it."""


class Locked(ValueError):
    """Another command is writing to the directory. The same call may succeed later."""


class File(NamedTuple):
    """A file in memory. As an argument of the command, it is saved and its path is passed on."""

    name: str
    data: bytes

    def save(self, folder: Path) -> str:
        path = folder / self.name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.data)
        return str(path)


#: A message is a note, with its ``text``, or a report of progress, with its ``share``.
Message: TypeAlias = dict[str, Any]
Listener: TypeAlias = Callable[[Message], None]
_ERRORS: dict[str, type[Exception]] = {
    "bad_input": ValueError,
    "locked": Locked,
    "interrupted": Stopped,
    "failure": RuntimeError,
}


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


def call(arguments: Sequence[str | File], listen: Listener | None = None) -> str:
    """Returns the command's stdout.

    ``listen`` gets each note and each report of progress. If it raises, the command is stopped
    with its work kept.
    """
    error: Exception | None = None
    warnings: list[str] = []
    other_lines: list[str] = []
    environment = {**os.environ, "FEEDKILL_MESSAGES": "json"}
    with scratch() as folder, TemporaryFile("w+", encoding="utf-8", errors="replace") as stdout:
        command = [it if isinstance(it, str) else it.save(folder) for it in arguments]
        with started([executable(), *command], environment, stdout.fileno()) as process:
            for line in process.stderr or ():
                match decoded(line):
                    case {"kind": "warning", "text": text}:
                        warnings.append(text)
                    case {"kind": kind, "text": text} if kind in _ERRORS:
                        error = _ERRORS[kind](text)
                    case dict(message):
                        if listen:
                            listen(message)
                    case _:
                        other_lines.append(line)
        if process.returncode != 0:
            text = f"feedkill ended with status {process.returncode}\n{''.join(other_lines)}"
            was_stopped = -process.returncode in _STOP_SIGNALS
            raise error or (Stopped if was_stopped else RuntimeError)(text.strip())
        for warning in warnings:
            warn(warning)
        stdout.seek(0)
        return stdout.read()


def decoded(text: str | bytes) -> object:
    """Returns ``None`` for what is not JSON, such as a panic or a graphics driver's message."""
    with suppress(ValueError):
        return json.loads(text)
    return None


@contextmanager
def scratch() -> Iterator[Path]:
    """Makes a temporary folder. Its path means nothing to the user, so errors leave it out."""
    with TemporaryDirectory(prefix="feedkill-") as folder:
        try:
            yield Path(folder)
        except ValueError as error:
            own_file = re.escape(folder + os.sep) + "(keywords: )?"
            error.args = (re.sub(own_file, "", str(error)),)
            raise
