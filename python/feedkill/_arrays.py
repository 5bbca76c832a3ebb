"""Converts the user's arrays into the NumPy files that the command reads."""

import hashlib
import io
import math
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ._command import File
from ._input import by_name, converting

_SPACE = ("z", "y", "x")


def as_floats(values: Any) -> NDArray[Any]:
    """Keeps float64 values as they are, and converts all others to float32."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"an array of {array.dtype} holds no real numbers")
        return array.astype(np.float64 if array.dtype == np.float64 else np.float32, order="C")
    except ValueError as error:
        raise TypeError("the values do not form an array of numbers") from error


def as_file(keyword: str, source: Any, name: str) -> str | File:
    """Returns a file's absolute path, or an array as a file of this ``name``."""
    if isinstance(source, str | os.PathLike):
        return str(Path(source).expanduser().absolute())
    with converting(keyword, source):
        return File(name, npy(as_floats(source)))


def start_name(content: bytes) -> str:
    return f"start-{hashlib.sha256(content).hexdigest()[:16]}"


def start_file(start: Any) -> File:
    """Species that have names go into a ``.npz`` file, in which the command finds them by name.

    The file's name depends only on the species' names, shapes and values.
    """
    if isinstance(start, xr.DataArray):
        start = _split_by_species(start)
    if not isinstance(start, Mapping):
        array = as_floats(start)
        return File(f"{start_name(_identity(array))}.npy", npy(array))
    file, content = io.BytesIO(), b""
    # numpy.savez would mistake a species named `file` for its own argument.
    with zipfile.ZipFile(file, "w") as archive:
        for name, values in sorted(by_name("start", start).items()):
            array = as_floats(_one_field(values) if isinstance(values, xr.DataArray) else values)
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), npy(array))
            content += name.encode() + _identity(array)
    return File(f"{start_name(content)}.npz", file.getvalue())


def length_of(start: object) -> float | None:
    """Returns the domain's length nx * dx, or None if the start has no x coordinate.

    The final field of a domain that grew has the length to which it had grown.
    """
    if not isinstance(start, xr.Dataset | xr.DataArray) or "x" not in start.coords:
        return None
    x = start["x"].to_numpy()
    if x.dtype.kind not in "iuf" or x.ndim != 1 or x.size < 2:
        return None
    dx = float(x[-1] - x[0]) / (x.size - 1)
    if dx <= 0 or not np.allclose(np.diff(x), dx, rtol=1e-3, atol=0):
        raise ValueError("start: its x coordinates do not rise in equal steps; give length")
    length: float = dx * x.size
    own, final = (start.coords.get(name) for name in ("length", "final_length"))
    if own is None or own.size != 1:
        return length
    # If the cells of a run differ in length, the stored coordinate is x / length.
    length = float(own.item()) if math.isclose(length, 1) else length
    return length if final is None else length * float(final.item() / own.item())


def _split_by_species(array: xr.DataArray) -> xr.Dataset | NDArray[Any]:
    """The species are the labels along a dimension, as ``to_dataarray`` makes, or else its name."""
    if "x" not in array.dims:
        return array.to_numpy()
    others = [it for it in array.dims if it not in (*_SPACE, "cell", "time")]
    if not others:
        return array.to_dataset(name="field" if array.name is None else array.name)
    if others[0] in array.coords and array[others[0]].dtype.kind in "OSTU":
        return array.to_dataset(dim=others[0])
    return np.stack([_one_field(species) for species in array.transpose(others[0], ...)])


def _one_field(species: xr.DataArray) -> NDArray[Any]:
    """Returns the values with their dimensions in the order (z, y, x)."""
    if "x" not in species.dims:
        return species.to_numpy()
    others = [it for it in species.dims if it not in _SPACE]
    for name in others:
        if (count := species.sizes[name]) != 1:
            raise ValueError(
                f'start: it has {count} fields along "{name}"; choose one, as .isel({name}=0) does'
            )
    field = species.squeeze(others).transpose(*_SPACE, missing_dims="ignore")
    return np.atleast_2d(field.to_numpy())


def _identity(array: NDArray[Any]) -> bytes:
    return repr(array.shape).encode() + array.tobytes()


def npy(array: NDArray[Any]) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()
