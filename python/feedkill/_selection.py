"""Lets ``sel`` choose cells by several of their parameters at once.

xarray selects along a dimension through one index only. An index over all the parameters would
break ``swap_dims``, ``drop_vars`` and ``concat``, so these two subclasses extend ``sel`` instead.
"""

from collections.abc import Hashable, Mapping
from typing import Any, TypeVar

import xarray as xr

from ._lookup import CELL, cells_with

_T = TypeVar("_T")


class _SelectsCells:
    __slots__ = ()

    def sel(
        self: Any,
        indexers: Mapping[Any, Any] | None = None,
        method: str | None = None,
        tolerance: Any = None,
        drop: bool = False,
        **named: Any,
    ) -> Any:
        """Selects as xarray does, and also by any of the coordinates that each cell has.

        >>> run.fields.u.sel(F=0.04, k=0.06)
        >>> run.fields.sel(F=slice(0.02, 0.04), k=0.0612, method="nearest")

        If single values leave one cell, the dimension ``cell`` is dropped.
        """
        if indexers and named:
            raise ValueError("give sel either a dict or keywords, and not both")
        labels = dict(indexers or named)
        own = {name: labels.pop(name) for name in list(labels) if _is_of_cells(self, name)}
        chosen = self
        if own:
            places = cells_with(self.coords, own, method, tolerance)
            is_kept = CELL in labels and isinstance(places, int)
            chosen = self.isel({CELL: [places] if is_kept else places}, drop=drop)
        if own and not labels:
            return chosen
        plain = xr.Dataset if isinstance(self, xr.Dataset) else xr.DataArray
        return plain.sel(chosen, labels, method=method, tolerance=tolerance, drop=drop)

    # xarray builds the results of these methods from its own classes.

    def __getitem__(self, key: Any) -> Any:
        return selectable(super().__getitem__(key))  # type: ignore[misc]

    def __array_ufunc__(self, *arguments: Any, **keywords: Any) -> Any:
        return selectable(super().__array_ufunc__(*arguments, **keywords))  # type: ignore[misc]

    def where(self, *arguments: Any, **keywords: Any) -> Any:
        """See ``xarray.DataArray.where``."""
        return selectable(super().where(*arguments, **keywords))  # type: ignore[misc]


class DataArray(_SelectsCells, xr.DataArray):  # type: ignore[no-untyped-call]
    __slots__ = ()

    def to_dataset(self, *arguments: Any, **keywords: Any) -> xr.Dataset:
        """See ``xarray.DataArray.to_dataset``."""
        return selectable(super().to_dataset(*arguments, **keywords))


class Dataset(_SelectsCells, xr.Dataset):  # type: ignore[no-untyped-call]
    __slots__ = ()

    def to_dataarray(self, *arguments: Any, **keywords: Any) -> xr.DataArray:
        """See ``xarray.Dataset.to_dataarray``."""
        return selectable(super().to_dataarray(*arguments, **keywords))


_EXTENDED: dict[type, type] = {xr.Dataset: Dataset, xr.DataArray: DataArray}


def selectable(result: _T) -> _T:
    """Gives a new xarray object the extended ``sel``, in place. Anything else is left as it is."""
    if extended := _EXTENDED.get(type(result)):
        result.__class__ = extended
    return result


def _is_of_cells(arrays: xr.Dataset | xr.DataArray, name: Hashable) -> bool:
    """A coordinate to which the user has given an index is left to that index."""
    return name in arrays.coords and name not in arrays.xindexes and arrays[name].dims == (CELL,)
