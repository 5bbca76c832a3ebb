"""Asks ``feedkill stability`` for the curves of linear theory in a run's plane."""

import json
from typing import Any

import polars as pl

from ._axes import free_parameters, given, is_formula, swept
from ._command import call
from ._flags import flags

# The curves are traced once for each combination of the values of any further swept parameters.
_MOST_PLANES = 100


def curves(spec: dict[str, Any], cells: pl.DataFrame, place: str) -> pl.DataFrame:
    """``place`` names the run in an error."""
    free = free_parameters(spec, cells)
    varying = [name for name in swept(spec, cells) if name in free]
    if len(varying) < 2:
        raise ValueError(
            f"curves need two swept parameters of the model, and {place} has {len(varying)}; "
            "for the bifurcations along one, use feedkill.stability"
        )
    preferred = [name for name in spec.get("plane") or () if name in varying]
    plane = list(dict.fromkeys(preferred + varying))[:2]
    further = [name for name in varying if name not in plane]
    held = [name for name in free if name not in plane]
    planes = cells.select(held).unique().sort(held).rows(named=True) if held else [{}]
    if len(planes) > _MOST_PLANES or any(isinstance(given(spec, it), str) for it in further):
        raise ValueError(
            f"the points of {place} are scattered over {' and '.join(varying)}, and lie in no "
            "plane; give feedkill.stability the ends of two parameters, and a value for each other"
        )

    ranges = {name: _ends(spec, cells[name]) for name in plane}
    formulas = {name: it for name, it in (spec.get("set") or {}).items() if is_formula(it)}
    rows: list[dict[str, Any]] = []
    for values in planes:
        settings = formulas | {name: repr(it) for name, it in values.items()} | ranges
        answer = json.loads(call(["stability", *flags(_model(spec) | {"set": settings}), "--json"]))
        for curve in answer["curves"]:
            own = {"curve": rows[-1]["curve"] + 1 if rows else 0, "kind": curve["kind"], **values}
            rows += [own | dict(zip(answer["plane"], it, strict=True)) for it in curve["points"]]
    schema = {"curve": pl.Int64, "kind": pl.String} | dict.fromkeys(plane + further, pl.Float64)
    return pl.DataFrame(rows, schema=schema)


def _ends(spec: dict[str, Any], column: pl.Series) -> str:
    """A logarithmic axis is traced as one, so that its small values are resolved."""
    low, high = column.sort().gather([0, len(column) - 1])
    is_log = "log:" in str(given(spec, column.name)) and low > 0
    return f"{'log:' if is_log else ''}{low!r}:{high!r}"


def _model(spec: dict[str, Any]) -> dict[str, Any]:
    # Only Gray-Scott has a protocol, and its oldest runs name no model.
    keys = ("protocol",) if spec["protocol"] else ("model", "watch", "total")
    keywords = {name: spec.get(name) for name in keys}
    if model := keywords.get("model"):
        # An init takes the place of the model's own total, whose curves would then be wrong.
        defaults = {key: it for key, it in (model.get("defaults") or {}).items() if key != "total"}
        keywords["model"] = model | {"defaults": defaults} if spec.get("init") else model
    return keywords
