"""Converts Python values into the text of flags. The command then checks that text."""

import math
import os
from collections.abc import Iterable, Mapping
from numbers import Number

import numpy as np

from ._input import AXES, by_name, converting

# numpy.linspace and arange miss their decimals by a few units in the last place, and `F == 0.018`
# would then find no row. A float this close to a decimal of this many digits stands for it.
_ROUNDING_ERROR = 1e-13
_DIGITS = 10
# These flags are repeated, each time with NAME=VALUE.
TABLES = ("equation", "set", "init", "wall")
_REPEATED = (*TABLES, "track", "where", "curves")
# These flags take LOW:HIGH.
_ENDS = ("range", "xlim", "ylim")
# These flags have a --no-NAME form that turns them off.
_NEGATABLE = ("legend", "curves")


def text(value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if getattr(value, "ndim", None) == 0:
        value = np.asarray(value)[()]
    if not isinstance(value, str | Number | np.bool_):
        raise TypeError(f"{type(value).__name__} is neither a number nor a text")
    if isinstance(value, float):
        decimal = f"{value:.{_DIGITS}g}"
        if math.isclose(float(decimal), value, rel_tol=_ROUNDING_ERROR):
            return decimal
    # For a float32 this is the shortest decimal that reads back as it.
    return str(value)


def texts(value: object) -> list[str]:
    """Returns a text for each item of a list, array or column, or one text for a scalar."""
    if isinstance(value, Mapping | bytes | bytearray):
        raise TypeError(f"{type(value).__name__} is not a list of values")
    if hasattr(value, "__array__"):
        value = np.atleast_1d(np.asarray(value))
    if isinstance(value, str | os.PathLike) or not isinstance(value, Iterable):
        return [text(value)]
    return [text(item) for item in value]


def is_table(keyword: str, value: object) -> bool:
    """Any dict is passed on as a table, except for an axis, where it could be misread."""
    return isinstance(value, Mapping) and keyword not in AXES


def assignments(keyword: str, table: object) -> list[str]:
    """Turns a dict into texts ``NAME=VALUE``. Anything else is taken to be such texts already."""
    if not isinstance(table, Mapping):
        return texts(table)
    given = ((name, value) for name, value in by_name(keyword, table).items() if value is not None)
    return [f"{name}={','.join(texts(value))}" for name, value in given]


def flags(keywords: Mapping[str, object]) -> list[str]:
    """``None`` and ``False`` leave a flag out, and ``True`` sets a switch."""
    arguments = []
    for name, value in keywords.items():
        flag = "--" + name.replace("_", "-")
        if value is None:
            continue
        if value is False or value is np.False_:
            arguments += [f"--no-{name}"] if name in _NEGATABLE else []
        elif value is True or value is np.True_:
            arguments.append(flag)
        else:
            with converting(name, value):
                arguments += [f"{flag}={item}" for item in _values(name, value)]
    return arguments


def _values(keyword: str, value: object) -> list[str]:
    """Returns one text for each time that the flag is given."""
    if keyword in _REPEATED or is_table(keyword, value):
        return assignments(keyword, value)
    return [(":" if keyword in _ENDS else ",").join(texts(value))]
