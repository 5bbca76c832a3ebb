"""Tells from a run's spec which columns of its table were given, and which follow from those."""

from typing import Any

import polars as pl

#: A spec of Gray-Scott has these parameters under keys of their own.
OWN_KEYS = {"F": "feed", "k": "kill", "Du": "du", "Dv": "dv"}
_SETTINGS = ("length", "time", "noise", "dt")


def given(spec: dict[str, Any], name: str) -> Any:
    """Returns what the spec says of a parameter: a list, two ends, a formula or ``None``."""
    values = (spec.get("set") or {}).get(name)
    return spec.get(OWN_KEYS[name]) if values is None and name in OWN_KEYS else values


def is_formula(values: object) -> bool:
    return isinstance(values, str) and ":" not in values


def free_parameters(spec: dict[str, Any], cells: pl.DataFrame) -> list[str]:
    """Returns the parameters of the model that no formula gives, in the order of the table."""
    defaults = (spec.get("model") or {}).get("parameters") or {}

    def is_free(name: str) -> bool:
        if (values := given(spec, name)) is not None:
            return not is_formula(values)
        return name in _listed(spec) or not is_formula(defaults.get(name))

    names = cells.columns[1 : cells.columns.index("dt")]
    return [it for it in names if (it in defaults or not _is_swept(spec, it)) and is_free(it)]


def swept(spec: dict[str, Any], cells: pl.DataFrame) -> list[str]:
    """Returns the free parameters, and then the settings, that were given several values."""
    names = [*free_parameters(spec, cells), *(it for it in _SETTINGS if _is_swept(spec, it))]
    return [it for it in dict.fromkeys(names) if it in cells and cells[it].n_unique() > 1]


def _is_swept(spec: dict[str, Any], setting: str) -> bool:
    if setting not in _SETTINGS:
        return False
    values = spec.get(setting)
    return isinstance(values, list) or ":" in str(values) or setting in _listed(spec)


def _listed(spec: dict[str, Any]) -> set[str]:
    """Returns the columns of the run's points."""
    return {name for it in spec["points"] or () if isinstance(it, dict) for name in it}
