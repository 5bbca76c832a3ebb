"""Converts a table of points into rows for JSON. A CSV would lose the types of its columns."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import polars as pl

from ._flags import json_scalar, texts

# The command reads these headers as dt or as Gray-Scott's parameters.
_PARAMETER_ALIAS = re.compile(r"(f|feed|k|kill|d_?[uvt])([ _-]*rate)?", re.IGNORECASE)
_UNIT = re.compile(r"[(\[].*")

_Column = tuple[str, list[object]]


def as_rows(points: Any, parameters: Collection[str] = ()) -> list[dict[str, object]]:
    if isinstance(points, pl.LazyFrame):
        points = points.collect()
    if isinstance(points, Mapping):
        columns = _of_dict(points)
    else:
        columns = _of_frame(points) if hasattr(points, "columns") else _of_rows(points)
    names = Counter(name for name, _ in columns)
    if repeated := [name for name, count in names.items() if count > 1]:
        raise ValueError(
            f'points: more than one column is named "{repeated[0]}"; rename the others'
        )
    rows = zip(*(_entries(*column, parameters) for column in columns), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows]


def _entries(name: str, values: list[object], parameters: Collection[str]) -> list[object]:
    """Removes rounding error from parameters. Other columns keep every digit."""
    bare = _UNIT.sub("", name).strip()
    is_note = bare not in parameters and not _PARAMETER_ALIAS.fullmatch(bare)
    return [None if _is_nan(it) else json_scalar(it, is_exact=is_note) for it in values]


def _is_nan(value: object) -> bool:
    return isinstance(value, float | np.floating) and math.isnan(value)


def _of_dict(table: Mapping[object, Any]) -> list[_Column]:
    """A single value stands for a whole column of it, as in a data frame."""
    columns = {name: _values(column) for name, column in table.items() if _is_column(column)}
    lengths = {len(values) for values in columns.values()} or {1}
    if len(lengths) > 1:
        each = ", ".join(f"{name} has {len(values)}" for name, values in columns.items())
        raise ValueError(f"points: the columns differ in length ({each}); for a grid, use set")
    (length,) = lengths
    return [(str(name), columns.get(name, [value] * length)) for name, value in table.items()]


def _is_column(value: object) -> bool:
    return not isinstance(value, str) and np.iterable(value)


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
    # The items of an xarray are arrays themselves.
    values = list(column.values if hasattr(column, "dims") else column)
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
            "points: give a data frame, a dict of columns, a list of dicts or a file; for "
            "Gray-Scott you can also give pairs like [(0.03, 0.06)], or an array of shape (n, 2)"
        )
    return [(name, [pair[place] for pair in pairs]) for place, name in enumerate("Fk")]
