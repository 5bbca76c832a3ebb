"""Arranges a run's table over its swept parameters."""

import math
from typing import Any

import numpy as np
import polars as pl
import xarray as xr

from ._axes import OWN_KEYS, free_parameters, swept

# These tell apart the cells at one point of the parameters.
_REPEATS = ("start", "replicate", "direction")


def grid(spec: dict[str, Any], cells: pl.DataFrame, place: str) -> xr.Dataset:
    """``place`` names the run in an error."""
    cells = _without_added_points(spec, cells)
    parameters = swept(spec, cells)
    axes = {name: cells[name].unique().sort() for name in parameters}
    if axes and (spec["points"] or spec.get("sample")):
        count = cells.select(parameters).n_unique()
        if count < math.prod(map(len, axes.values())) and not _has_own_grid(spec):
            raise ValueError(
                f"the {count} points of {place} are scattered over {' and '.join(parameters)}, and "
                'form no grid; use the table `cells`, or `fields.sel(..., method="nearest")`'
            )
    for name in _REPEATS:
        if name in cells and cells[name].n_unique() > 1:
            axes[name] = cells.sort("cell")[name].unique(maintain_order=True)

    shape = [len(values) for values in axes.values()]
    places = np.zeros(cells.height, np.int64)
    for name, values in axes.items():
        steps = cells[name].replace_strict(values, range(len(values)), return_dtype=pl.Int64)
        places = places * len(values) + steps.to_numpy()
    if len(np.unique(places)) < cells.height:
        raise ValueError(
            f"{place} has the same point more than once, so it forms no grid; use the table `cells`"
        )
    rows = np.full(math.prod(shape), -1)
    rows[places] = np.arange(cells.height)
    table = cells.select(pl.all().gather(pl.Series(rows).replace(-1, None)))

    fixed = [name for name in free_parameters(spec, cells) if name not in axes and cells.height]
    coords = {name: it.to_numpy() for name, it in axes.items()} | {it: cells[it][0] for it in fixed}
    columns = (it for it in table if it.name not in coords)
    return xr.Dataset(
        {it.name: (list(axes), it.to_numpy(writable=True).reshape(shape)) for it in columns}, coords
    )


def _has_own_grid(spec: dict[str, Any]) -> bool:
    """A sweep of Gray-Scott may have a grid of F and k beside its listed points."""
    return all(isinstance(spec.get(OWN_KEYS[name]), list) for name in "Fk")


def _without_added_points(spec: dict[str, Any], cells: pl.DataFrame) -> pl.DataFrame:
    """Leaves out the points that refinement has added, and those listed beside a grid."""
    if "refine_level" in cells:
        cells = cells.filter(pl.col("refine_level").fill_null(0) == 0)
    if spec["points"] and _has_own_grid(spec):
        for name in "Fk":
            if not any(isinstance(it, str) for it in spec[OWN_KEYS[name]]):
                cells = cells.filter(pl.col(name).is_in(spec[OWN_KEYS[name]]))
    return cells
