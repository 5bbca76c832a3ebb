"""Map reaction-diffusion systems: Gray-Scott, and any that you type.

Every number comes from the ``feedkill`` command, which is installed with this package. Bad input
raises ``ValueError`` and any other failure ``RuntimeError``, both with the command's own message.
"""

from ._analysis import classify, match, stability
from ._continuation import Continuation, continuation
from ._fit import fit
from ._fitted import Fit
from ._open import open
from ._run import Run
from ._screen import screen
from ._screened import Screen
from ._simulate import simulate
from ._simulation import Simulation
from ._sweep import sweep
from ._version import version as _find_version

__all__ = [
    "Continuation",
    "Fit",
    "Run",
    "Screen",
    "Simulation",
    "classify",
    "continuation",
    "fit",
    "match",
    "open",
    "screen",
    "simulate",
    "stability",
    "sweep",
]
__version__ = _find_version()
