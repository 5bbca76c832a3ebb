"""Opens a Zarr group after checking its files, since Zarr would read a missing one as NaN."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ._chunks import Chunks
from ._record import Damaged, Record, with_retries

_METADATA = "zarr.json"


def open_fields(
    root: Path,
    name: str,
    species: Sequence[str],
    stored_frames: Callable[[xr.Dataset], NDArray[np.int64]],
) -> xr.Dataset:
    """Opens a group lazily. ``stored_frames`` says how many frames each cell must have."""

    def read() -> xr.Dataset:
        record = Record(root)
        arrays = _open(record, name, species, lazy=species)
        counts = stored_frames(arrays)
        for it in species:
            folder = root / name / it
            with _parsing(folder / _METADATA):
                chunks = Chunks(record, folder, _metadata(folder), arrays[it].variable, counts)
            chunks.check()
            arrays[it] = chunks.variable()
        return arrays

    return with_retries(read)


def load_group(root: Path, name: str, species: Sequence[str]) -> xr.Dataset:
    """Reads a whole group in which each array is one chunk."""
    return with_retries(lambda: _open(Record(root), name, species, lazy=()).load())


def count_cells(group: Path) -> int:
    """Returns the number of cells that a group of fields has room for."""
    with _parsing(group / "cell" / _METADATA):
        return int(_metadata(group / "cell")["shape"][0])


def _open(record: Record, name: str, species: Sequence[str], lazy: Collection[str]) -> xr.Dataset:
    """Checks everything but the chunks of the ``lazy`` arrays."""
    group = record.root / name
    _check_against_record(record, name, lazy)
    _metadata(group)
    dimensions = set()
    for it in species:
        with _parsing(group / it / _METADATA):
            dimensions |= set(_metadata(group / it)["dimension_names"])
    for it in sorted(dimensions.union(species).difference(lazy)):
        _check_single_chunk(group / it)
    with _parsing(group / _METADATA):
        arrays: xr.Dataset = xr.open_zarr(group, chunks=None)
        return arrays[list(species)]


def _check_against_record(record: Record, group: str, lazy: Collection[str]) -> None:
    fields = tuple(f"{group}/{it}/c." for it in lazy)
    for name, fingerprint in record.files.items():
        # An open shard still grows, and to hash the fields of format 1 would be to read them all.
        is_exempt = name.startswith(fields) and not fingerprint.get("closed")
        if name.startswith(f"{group}/") and not is_exempt and not record.recognises(name):
            raise Damaged.at(record.root / name)


def _check_single_chunk(folder: Path) -> None:
    # Zarr takes a good part of a second to import, so that waits until arrays are asked for.
    import zarr

    with _parsing(folder / _METADATA):
        array = zarr.open_array(folder, mode="r")
    chunk = folder / ("c" + ".0" * array.ndim)
    with _parsing(chunk):
        chunk.stat()
        array[...]


def _metadata(folder: Path) -> Any:
    with _parsing(folder / _METADATA):
        return json.loads((folder / _METADATA).read_bytes())


@contextmanager
def _parsing(path: Path) -> Iterator[None]:
    """Turns a library's error about a missing or malformed file into one that names ``path``."""
    try:
        yield
    except Damaged:
        raise
    except (FileNotFoundError, LookupError, RuntimeError, TypeError, ValueError) as error:
        raise Damaged.at(path, f"cannot be read ({error})" if path.exists() else None) from error
