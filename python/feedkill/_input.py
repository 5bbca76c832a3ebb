"""Refuses a value of the wrong type with a message that says what its keyword accepts."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

#: The keywords that each take the values of one axis of a sweep.
AXES = ("feed", "kill", "du", "dv", "dt", "length", "time", "noise")
#: The keywords that give each species a number or an expression.
BY_SPECIES = ("equation", "init", "wall", "total")
_PATH = "a path, as a str or a pathlib.Path"
_AXIS = 'a number, a list or array of numbers, or a range such as "0.01:0.07:0.002"'
_EXPRESSIONS = "a dict with a number or an expression for each species"
_ENDS = 'two ends, as (0, 1) or "0:1"'
_RANGE = 'one name with its two ends, as {"k": (0.06, 0.08)}'
_PICTURE = "an array of numbers, or the path of a file"
_ACCEPTED = {
    **dict.fromkeys(("out", "path", "spec"), _PATH),
    **dict.fromkeys(AXES, _AXIS),
    **dict.fromkeys(BY_SPECIES, _EXPRESSIONS),
    **dict.fromkeys(("range", "xlim", "ylim"), _ENDS),
    **dict.fromkeys(("vary", "trace"), _RANGE),
    **dict.fromkeys(("frames", "picture"), _PICTURE),
    "ax": "matplotlib's Axes, or a list or array with one for each panel",
    "boundary": '"periodic", "neumann" or "dirichlet", or a list with one of those for each axis',
    "client": "a dask.distributed.Client",
    "curves": "a Continuation, its directory, or a list of those",
    "growth": 'an expression of t that begins at 1, such as "exp(0.001*t)"',
    "label": 'a dict with the text for each name, such as {"D": "diffusivity"}',
    "model": 'a name, a .toml file, or a dict like {"equations": {"u": "lap(u) + u*(1 - u)"}}',
    "name": "a str",
    "points": "a data frame, a dict of columns, a list of dicts, a file or a Screen",
    "run": "a Run, a Simulation or the path of a run directory",
    "set": f"a dict with, for each parameter, an expression, {_AXIS}",
    "shape": '"disc", an expression that is positive inside, or the path of a picture',
    "start": (
        "a name, a file, an array (species, ny, nx), or the species by name in an xarray Dataset "
        "or a dict; sweep and simulate also take a Run, a Simulation, (that, cell), or a list"
    ),
    "track": "a feature or an expression, a list of them, or a dict that names them",
    "wall": 'a dict of conditions, such as {"u@left": 1, "u@right": "flux(-2*u)"}',
    "where": 'a dict of the values to keep, such as {"dt": 0.5}',
}
_SWITCH = "True or False"
_PLAIN = "a number or a text, as for the command's flag of this name"


def refusal(keyword: str, value: object, accepted: str | None = None) -> ValueError:
    accepted = accepted or _ACCEPTED.get(keyword, _PLAIN)
    return ValueError(f"{keyword}: this {type(value).__name__} cannot be used; give {accepted}")


@contextmanager
def converting(keyword: str, value: object) -> Iterator[None]:
    """A ``TypeError`` inside this block means that the keyword does not accept ``value``."""
    try:
        yield
    except TypeError as error:
        # The keyword path is a switch wherever it is not the path of a folder.
        raise refusal(keyword, value, _SWITCH if keyword == "path" else None) from error


def as_path(keyword: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise refusal(keyword, value)
    return Path(value).expanduser()


def check_switches(**switches: object) -> None:
    """Refuses anything but True, False and None, since a text such as "no" would count as true."""
    for keyword, value in switches.items():
        if not (value is None or isinstance(value, int | np.bool_)):
            raise refusal(keyword, value, _SWITCH)


def check_cluster(
    work: str, client: object, shards: object, *, shard: object, overwrite: bool
) -> None:
    """Refuses the keywords of a sweep or a screen that do not go with ``client``, or without."""
    if client is None:
        if shards is not None:
            raise ValueError(
                'shards counts Dask tasks and needs client; for one share, use shard="I/N"'
            )
    elif shard is not None:
        raise ValueError(f"shard does not go with client, which splits the {work} itself")
    elif overwrite:
        raise ValueError(
            f"overwrite does not go with client; remove the earlier {work}, or choose another out"
        )
    elif not hasattr(client, "scheduler_info"):
        raise refusal("client", client)


def by_name(keyword: str, table: Mapping[Any, Any]) -> dict[str, Any]:
    """Converts the keys to text, and refuses two keys, such as 1 and "1", that become the same."""
    named: dict[str, Any] = {}
    for key, value in table.items():
        if str(key) in named:
            raise ValueError(f'{keyword}: more than one key reads as "{key}"; rename the others')
        named[str(key)] = value
    return named
