"""Reading a run directory."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from ._input import as_path
from ._keywords import StrPath
from ._results import Results


class Run(Results):
    """A run directory, finished or not. Each part is read when it is first asked for.

    Its arrays are lazy: only the fields that are used are read.
    """

    def __init__(self, path: StrPath) -> None:
        self._path = as_path("path", path).absolute()
        super().__init__()

    @property
    def path(self) -> Path:
        """The directory, as an absolute path."""
        return self._path

    @property
    def _place(self) -> str:
        return str(self._path)

    def _holds(self, name: str) -> bool:
        return (self._path / name).exists()

    def _read(self, name: str) -> bytes:
        return (self._path / name).read_bytes()

    def _store(self, name: str) -> Path:
        return self._path / name

    def _directory(self) -> AbstractContextManager[Path]:
        return nullcontext(self._path)

    def __repr__(self) -> str:
        state = "complete" if self.complete else "unfinished"
        return f"<feedkill.Run {str(self._path)!r}, {state}>"


def open(path: StrPath) -> Run:
    """Opens the run directory that a sweep wrote, from Python or from the command line."""
    return Run(path)
