"""Converts Python values into the text of flags and spec keys. The command checks that text."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np

from ._command import File
from ._input import AXES, BY_SPECIES, by_name, converting, refusal

# numpy.linspace and arange miss their decimals by a few units in the last place, and `F == 0.018`
# would then find no row. A float this close to a decimal of this many digits stands for it.
_ROUNDING_ERROR = 1e-13
_DIGITS = 10
# These flags are repeated, each time with NAME=VALUE.
TABLES = ("set", *BY_SPECIES)
_REPEATED = (*TABLES, "track", "where", "curves", "label")
# These flags take LOW:HIGH.
_ENDS = ("range", "xlim", "ylim")
# These flags have a --no-NAME form that turns them off.
_NEGATABLE = ("legend", "curves")
#: The command takes a name with one of these endings for the path of a picture.
PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".tif", ".tiff")


def flags(keywords: Mapping[str, object]) -> list[str | File]:
    """``None`` and ``False`` leave a flag out, and ``True`` sets a switch."""
    arguments: list[str | File] = []
    for name, value in spec_keys(keywords).items():
        flag = "--" + name.replace("_", "-")
        match value:
            case True:
                arguments.append(flag)
            case False:
                arguments += [f"--no-{name}"] if name in _NEGATABLE else []
            case File():
                arguments += [flag, value]
            case dict() if name == "model":
                arguments += [flag, File(name, json.dumps(value).encode())]
            case dict():
                arguments += [f"{flag}={key}={','.join(texts(it))}" for key, it in value.items()]
            case _ if name in _REPEATED:
                arguments += [f"{flag}={item}" for item in texts(value)]
            case _:
                arguments.append(f"{flag}={(':' if name in _ENDS else ',').join(texts(value))}")
    return arguments


def spec_keys(keywords: Mapping[str, object]) -> dict[str, Any]:
    """Converts each value, unless it is a ``File``, to a switch, a text, a list or a table."""
    keys = {}
    for name, value in keywords.items():
        if value is not None:
            with converting(name, value):
                keys[name] = _model(value) if name == "model" else _key(name, value)
    return keys


def _key(name: str, value: object) -> object:
    if isinstance(value, File):
        return value
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if name == "shape":
        return _shape(value)
    if isinstance(value, Mapping) and name in BY_SPECIES:
        return _plain(name, value)
    # Any other dict is passed on as a table too, except for an axis, where it could be misread.
    if isinstance(value, Mapping) and name not in AXES:
        entries = by_name(name, value).items()
        return {key: ",".join(texts(it)) for key, it in entries if it is not None}
    items = texts(value)
    # In a list, the path of a start may hold a comma.
    return items[0] if len(items) == 1 and name != "start" else items


def _model(model: object) -> Any:
    """Returns a name, an absolute path, or the model's tables."""
    if isinstance(model, Mapping):
        return _plain("model", model)
    if not isinstance(model, str | os.PathLike):
        raise refusal("model", model)
    return model if is_model_name(model) else str(Path(model).absolute())


def _shape(shape: object) -> str:
    """Returns a name, an expression, or the absolute path of a picture."""
    text = _text(shape)
    if text.lower().endswith(PICTURE_ENDINGS):
        return str(Path(text).expanduser().absolute())
    if isinstance(shape, os.PathLike):
        raise ValueError(f"shape: {text} is not a picture; give a .png, .jpg or .tif file")
    return text


def is_model_name(model: object) -> bool:
    """Tells the name of a built-in model from the path of a file, as the command does."""
    return isinstance(model, str) and not (Path(model).suffix or "/" in model or "\\" in model)


def _plain(keyword: str, value: Any) -> Any:
    """Returns a copy of the value that has only the types of JSON."""
    if isinstance(value, Mapping):
        entries = by_name(keyword, value).items()
        return {name: _plain(keyword, it) for name, it in entries if it is not None}
    if hasattr(value, "__array__"):
        value = np.asarray(value)[()]
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_plain(keyword, item) for item in value]
    return json_scalar(value)


def json_scalar(value: object, *, is_exact: bool = False) -> object:
    """Converts one value to a type of JSON. A float loses its rounding error, as in ``_text``."""
    if isinstance(value, float | np.floating) and math.isfinite(value):
        return float(str(value) if is_exact else _text(value))
    if isinstance(value, np.integer | np.bool_):
        return value.item()
    # An expression of SymPy's, for example, prints as the formula that it stands for.
    return value if isinstance(value, int | None) else str(value)


def texts(value: object) -> list[str]:
    """Returns a text for each item of a list, array or column, or one text for a scalar."""
    if isinstance(value, Mapping | bytes | bytearray):
        raise TypeError(f"{type(value).__name__} is not a list of values")
    if hasattr(value, "__array__"):
        value = np.atleast_1d(np.asarray(value))
    if isinstance(value, str | os.PathLike) or not isinstance(value, Iterable):
        return [_text(value)]
    return [_text(item) for item in value]


def _text(value: object) -> str:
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
