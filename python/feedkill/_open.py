"""Opens a directory as whatever it holds."""

from ._input import as_path
from ._keywords import StrPath
from ._record import holds
from ._run import Run
from ._screened import SCREEN, Screen


def open(path: StrPath) -> Run | Screen:
    """Opens the directory that a sweep, a fit or a screen wrote, from Python or as a command.

    That of a screen gives a ``Screen``, and the others a ``Run``.
    """
    return Screen(path) if holds(as_path("path", path) / SCREEN) else Run(path)
