"""Points given as Python objects, as a JSON list. A CSV would lose the types of its columns."""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._flags import text, texts

# The headers that the command reads as parameters, perhaps with "rate" or a unit after them.
_PARAMETER = re.compile(r"(f|feed|k|kill|d_?[uvt])([ _-]*rate)? *([(\[].*)?", re.IGNORECASE)

_Column = tuple[str, list[object]]


def as_json(points: Any) -> str:
    columns = _of_frame(points) if hasattr(points, "columns") else _of_rows(points)
    names = Counter(name for name, _ in columns)
    if repeated := [name for name, count in names.items() if count > 1]:
        raise ValueError(
            f'points: more than one column is named "{repeated[0]}"; rename the others'
        )
    rows = zip(*(_entries(*column) for column in columns), strict=True)
    return json.dumps([dict(zip(names, row, strict=True)) for row in rows])


def _entries(name: str, values: list[object]) -> list[object]:
    """Parameters land on their decimals, as axes do. Other columns keep every digit."""
    write = text if _PARAMETER.fullmatch(name) else str

    def entry(value: object) -> object:
        if isinstance(value, float | np.floating):
            if math.isfinite(value):
                return float(write(value))
            return None if math.isnan(value) else str(value)
        if isinstance(value, np.integer | np.bool_):
            return value.item()
        return value if value is None or isinstance(value, int) else str(value)

    return [entry(value) for value in values]


def _of_frame(frame: Any) -> list[_Column]:
    if not hasattr(frame, "index"):
        return [(str(name), _values(frame[name])) for name in frame.columns]
    # In pandas two columns may share a name, and the index may hold more of them.
    columns = [(str(name), _values(column)) for name, column in frame.items()]
    levels = [
        (str(name), _values(frame.index.get_level_values(level)))
        for level, name in enumerate(frame.index.names)
        if name is not None
    ]
    return [level for level in levels if level not in columns] + columns


def _values(column: Any) -> list[object]:
    values = list(column)
    if hasattr(column, "isna"):
        values = [None if gap else value for value, gap in zip(values, column.isna(), strict=True)]
    # Widened, a float32 of 0.03 would be written as 0.029999999329447746.
    if str(getattr(column, "dtype", "")).lower() == "float32":
        return [None if value is None else np.float32(value) for value in values]
    return values


def _of_rows(points: Any) -> list[_Column]:
    rows = list(points) if np.iterable(points) else []
    if rows and all(isinstance(row, Mapping) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        return [(str(name), [row.get(name) for row in rows]) for name in names]
    pairs = [texts(row) for row in rows]
    if {len(pair) for pair in pairs} != {2}:
        raise ValueError(
            "points: give pairs like [(0.03, 0.06)], an array of shape (n, 2), "
            "a data frame or a list of dicts with F and k, or a file"
        )
    return [(name, [pair[place] for pair in pairs]) for place, name in enumerate("Fk")]
