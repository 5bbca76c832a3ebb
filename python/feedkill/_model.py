"""Converts a model into what the command takes: a name, an absolute path, or a dict."""

import json
import math
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ._command import call
from ._flags import TABLES, flags, text
from ._input import by_name, converting, refusal

Source: TypeAlias = str | dict[str, Any]


def source(model: object, folder: Path = Path()) -> Source:
    if isinstance(model, Mapping):
        with converting("model", model):
            return plain_table("model", model)
    if isinstance(model, os.PathLike) or (isinstance(model, str) and _is_path(model)):
        return str(Path(folder, model).absolute())
    if isinstance(model, str):
        return model
    raise refusal("model", model)


def flags_with_model(keywords: Mapping[str, object], folder: Path) -> list[str]:
    """Returns the keywords as flags. A model that is a dict is saved as JSON in ``folder``."""
    model = None if keywords.get("model") is None else source(keywords["model"])
    if isinstance(model, dict):
        path = folder / "model"
        path.write_text(json.dumps(model), encoding="utf-8")
        model = str(path)
    return flags({**keywords, "model": model})


def words(spec: Mapping[str, Any], folder: Path = Path()) -> set[str]:
    """Returns every word in a spec's model and expressions. Its parameters are among them."""
    texts = [json.dumps(spec.get(key, ""), ensure_ascii=False) for key in TABLES]
    # The command explains a model that cannot be read when it is asked to run it.
    with suppress(OSError, ValueError):
        model = source(spec.get("model"), folder)
        if not isinstance(model, str):
            texts.append(json.dumps(model, ensure_ascii=False))
        elif _is_path(model):
            texts.append(Path(model).read_text(encoding="utf-8", errors="replace"))
        else:
            texts.append(call(["models", model]))
    return set(re.findall(r"\w+", re.sub(r"\\[nt]", " ", " ".join(texts))))


def _is_path(name: str) -> bool:
    return bool(Path(name).suffix) or "/" in name or "\\" in name


def plain_table(keyword: str, table: Mapping[Any, object]) -> dict[str, Any]:
    """Returns a copy of the table that has only the types of JSON."""
    entries = by_name(keyword, table).items()
    return {name: _plain(keyword, value) for name, value in entries if value is not None}


def _plain(keyword: str, value: Any) -> object:
    if isinstance(value, Mapping):
        return plain_table(keyword, value)
    if isinstance(value, float | np.floating):
        return float(text(value)) if math.isfinite(value) else str(value)
    if isinstance(value, np.integer | np.bool_):
        return value.item()
    if isinstance(value, int | str):
        return value
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        return _plain(keyword, list(array) if array.ndim else array[()])
    if np.iterable(value):
        return [_plain(keyword, item) for item in value]
    # An expression of SymPy's, for example, prints as the formula that it stands for.
    return str(value)
