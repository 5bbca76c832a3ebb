"""Opens a Zarr group after checking its files, since Zarr would read a missing one as NaN."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ._chunks import Chunks
from ._record import Damaged, Record, with_retries

_METADATA = "zarr.json"


def species_of(equations: Iterable[str]) -> list[str]:
    """In a format 2 manifest, an equation may stand under its whole left side, as ``du/dt``."""
    return [re.sub(r"^(?:d(.+)/dt|∂(.+)/∂t)$", r"\1\2", left.strip()) for left in equations]


def array_names(species: Iterable[str]) -> list[str]:
    """A species that has the name of a coordinate is stored with an underscore after it."""
    return [f"{name}_" if name in ("x", "y", "z") else name for name in species]


def open_fields(
    group: Path, species: Sequence[str], stored_frames: Callable[[xr.Dataset], NDArray[np.int64]]
) -> xr.Dataset:
    """Opens a group lazily. ``stored_frames`` says how many frames each cell must have."""

    def read() -> xr.Dataset:
        record = Record(group.parent)
        arrays = _open(record, group, species, lazy=species)
        counts = stored_frames(arrays)
        for it in species:
            chunks = Chunks(record, group / it, arrays[it].variable, counts)
            chunks.check()
            arrays[it] = chunks.variable()
        return arrays

    return with_retries(read)


def load_group(group: Path, species: Sequence[str]) -> xr.Dataset:
    """Reads a whole group in which each array is one chunk."""
    return with_retries(lambda: _open(Record(group.parent), group, species, lazy=()).load())


def count_cells(group: Path) -> int:
    """Returns the number of cells that a group of fields has room for."""
    with _parsing(metadata := group / "cell" / _METADATA):
        return int(json.loads(metadata.read_bytes())["shape"][0])


def _open(record: Record, group: Path, species: Sequence[str], lazy: Collection[str]) -> xr.Dataset:
    """Checks everything but the chunks of the ``lazy`` arrays."""
    fields = tuple(f"{group.name}/{it}/c." for it in lazy)
    for name, fingerprint in record.files.items():
        # An open shard still grows, and to hash the fields of format 1 would be to read them all.
        is_exempt = name.startswith(fields) and not fingerprint.get("closed")
        if name.startswith(f"{group.name}/") and not is_exempt and not record.recognises(name):
            raise Damaged.at(record.root / name)
    names = set(species)
    for it in species:
        with _parsing(group / it / _METADATA):
            names.update(_array(group / it).metadata.dimension_names)
    # Each of the other arrays is a single chunk.
    for it in sorted(names.difference(lazy)):
        array = _array(group / it)
        with _parsing(chunk := group / it / ("c" + ".0" * array.ndim)):
            chunk.stat()
            array[...]
    with _parsing(group / _METADATA):
        arrays: xr.Dataset = xr.open_zarr(group, chunks=None)
        return arrays[list(species)]


def _array(folder: Path) -> Any:
    # Zarr takes a good part of a second to import, so that waits until arrays are asked for.
    import zarr

    with _parsing(folder / _METADATA):
        return zarr.open_array(folder, mode="r")


@contextmanager
def _parsing(path: Path) -> Iterator[None]:
    """Turns a library's error about a missing or malformed file into one that names ``path``."""
    try:
        yield
    except Damaged:
        raise
    except (FileNotFoundError, LookupError, RuntimeError, TypeError, ValueError) as error:
        raise Damaged.at(path, f"cannot be read ({error})" if path.exists() else None) from error
