"""Map reaction-diffusion systems: Gray-Scott, and any that you type.

Every number comes from the ``feedkill`` command, which is installed with this package. Bad input
raises ``ValueError`` and any other failure ``RuntimeError``, both with the command's own message.
"""

from ._analysis import classify, match, stability
from ._continuation import Continuation, continuation
from ._run import Run, open
from ._simulate import simulate
from ._simulation import Simulation
from ._sweep import sweep
from ._version import version as _find_version

__all__ = [
    "Continuation",
    "Run",
    "Simulation",
    "classify",
    "continuation",
    "match",
    "open",
    "simulate",
    "stability",
    "sweep",
]
__version__ = _find_version()
