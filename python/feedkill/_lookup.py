"""Finds the cells that have given values of their coordinates, by the rules of xarray's ``sel``."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import xarray as xr
from numpy.typing import NDArray

CELL = "cell"
# Two values that differ by less than this share are the same, so 0.1 + 0.2 finds 0.3.
_ROUNDING_ERROR = 1e-12
# With each method, a cell's value may lie on these sides of the value that is asked for.
_SIDES: dict[str | None, tuple[int, ...]] = {
    None: (),
    "nearest": (-1, 1),
    "pad": (-1,),
    "ffill": (-1,),
    "backfill": (1,),
    "bfill": (1,),
}

_Labels: TypeAlias = Mapping[Hashable, Any]
_Places: TypeAlias = NDArray[np.intp]


def cells_with(
    coords: Mapping[Hashable, xr.DataArray], labels: _Labels, method: str | None, tolerance: Any
) -> int | _Places | xr.DataArray:
    """Returns an indexer along ``cell``. It is a number if single values leave one cell.

    Slices and lists narrow the cells first. Labels that are ``DataArray``s go together point by
    point, and each of their points must leave one cell.
    """
    if method not in _SIDES:
        raise ValueError(f'method: {method!r} is unknown; give "nearest", "pad" or "backfill"')
    if method is None and tolerance is not None:
        raise ValueError('tolerance needs a method, such as method="nearest"')
    columns = {name: coords[name].to_numpy() for name in labels}
    search = _Search(columns, _SIDES[method], np.inf if tolerance is None else float(tolerance))
    places = np.arange(len(next(iter(columns.values()))))
    single, pointwise = {}, {}
    for name, label in labels.items():
        if isinstance(label, slice):
            places = search.between(places, name, label)
        elif np.ndim(label) == 0:
            single[name] = label
        elif isinstance(label, xr.DataArray):
            pointwise[name] = label
        else:
            # The cells come in the order of the list.
            places = np.concatenate([places[:0], *(search.at(places, {name: it}) for it in label)])
    if pointwise:
        return search.at_each(places, single, pointwise)
    places = search.at(places, single) if single else places
    return int(places[0]) if len(places) == 1 and len(single) == len(labels) else places


@dataclass(frozen=True)
class _Search:
    columns: Mapping[Hashable, NDArray[Any]]
    sides: tuple[int, ...]
    tolerance: float

    def between(self, places: _Places, name: Hashable, ends: slice) -> _Places:
        """Both ends are included."""
        if ends.step is not None or not self._is_numeric(name):
            raise ValueError(f"{name}: a slice needs numbers and no step; give a list of values")
        for end, side in ((ends.start, 1), (ends.stop, -1)):
            if end is not None:
                places = places[side * self._offsets(places, name, end) >= 0]
        return places

    def at(self, places: _Places, point: _Labels) -> _Places:
        """Returns all the cells at the point, or at the nearest one that the method allows.

        In a distance, each coordinate counts as a share of its range.
        """
        point = {name: np.asarray(label).item() for name, label in point.items()}
        distances = np.zeros(len(places))
        for name, label in point.items():
            values = self.columns[name]
            if not (self._is_numeric(name) and isinstance(label, Real)):
                distances[values[places] != label] = np.inf
                continue
            offsets = self._offsets(places, name, label)
            is_near = np.isin(np.sign(offsets), (0, *self.sides)) & (abs(offsets) <= self.tolerance)
            finite = values[np.isfinite(values)]
            scale = (np.ptp(finite) if finite.size else 0) or 1
            distances += np.where(is_near, (offsets / scale) ** 2, np.inf)
        if not np.isfinite(distances).any():
            raise KeyError(f"no cell has {_described(point)}{self._advice(point)}")
        nearest = places[distances.argmin()]
        for name in point:
            places = places[self.columns[name][places] == self.columns[name][nearest]]
        return places

    def at_each(
        self, places: _Places, single: _Labels, pointwise: Mapping[Hashable, xr.DataArray]
    ) -> xr.DataArray:
        arrays = xr.broadcast(*pointwise.values())
        found = []
        for values in zip(*(array.to_numpy().flat for array in arrays), strict=True):
            point = {**single, **dict(zip(pointwise, values, strict=True))}
            if len(cells := self.at(places, point)) > 1:
                raise ValueError(
                    f"{len(cells)} cells have {_described(point)}; "
                    "also give what they differ in, such as replicate=0"
                )
            found.append(cells[0])
        first = arrays[0]
        coords = {name: it for name, it in first.coords.items() if name not in self.columns}
        return xr.DataArray(np.array(found, np.intp).reshape(first.shape), coords, first.dims)

    def _offsets(self, places: _Places, name: Hashable, label: Any) -> NDArray[np.float64]:
        offsets: NDArray[np.float64] = self.columns[name][places] - float(label)
        offsets[np.isfinite(offsets) & (abs(offsets) <= _ROUNDING_ERROR * abs(float(label)))] = 0
        return offsets

    def _is_numeric(self, name: Hashable) -> bool:
        return self.columns[name].dtype.kind in "iuf"

    def _advice(self, point: _Labels) -> str:
        is_useful = not self.sides and any(self.columns[it].dtype.kind == "f" for it in point)
        return "; try method='nearest'" if is_useful else ""


def _described(point: _Labels) -> str:
    return " and ".join(f"{name} = {label}" for name, label in point.items())
