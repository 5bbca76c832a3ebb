"""Reads one species' stored fields lazily. A missing field raises an error, and is never NaN."""

import itertools
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from xarray.backends import BackendArray
from xarray.core import indexing

from ._record import CURE, ENTRY_BYTES, MISSING, Damaged, Record

# A chunk follows a label, which begins with the 64-bit number that identifies its shard.
_LABEL_BYTES, _ID_BYTES = 16, 8


class Chunks(BackendArray):
    """Each field is a chunk, and a file holds those of a block of cells and frames.

    That file is a shard, which begins with an index of its chunks. In format 1 it is a lone chunk.
    """

    def __init__(
        self,
        record: Record,
        folder: Path,
        metadata: Mapping[str, Any],
        stored: xr.Variable,
        counts: NDArray[np.int64],
    ) -> None:
        """Cell ``i`` must have its first ``counts[i]`` frames. A final field counts as one."""
        self._record, self._folder, self._stored, self._counts = record, folder, stored, counts
        self.shape, self.dtype = stored.shape, stored.dtype
        self._has_frames = "time" in stored.dims
        self._is_sharded = metadata["codecs"][0]["name"] == "sharding_indexed"
        span = metadata["chunk_grid"]["configuration"]["chunk_shape"]
        self._cells_per_file: int = span[0]
        self._frames_per_file: int = span[1] if self._has_frames else 1

    def variable(self) -> xr.Variable:
        lazy = indexing.LazilyIndexedArray(self)
        return xr.Variable(self._stored.dims, lazy, self._stored.attrs, self._stored.encoding)

    def check(self) -> None:
        """Raises an error if a file lacks a field that it must have. It reads only the indices."""
        for cell in range(0, len(self._counts), self._cells_per_file):
            frames = self._counts[cell : cell + self._cells_per_file].max()
            for frame in range(0, frames, self._frames_per_file):
                self._check_file(cell, frame)

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        support = indexing.IndexingSupport.OUTER
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._read)

    def _read(self, key: tuple[Any, ...]) -> NDArray[Any]:
        try:
            values = self._stored[key].to_numpy()
        # A checksum fails with the first of these, and zstd with the second. Neither names a file.
        except (ValueError, RuntimeError):
            for cell, frame in self._places(key):
                self._check_field(cell, frame)
            raise
        # A file may have been removed or replaced since the group was opened.
        places = (it for it in self._places(key) if it[1] < self._counts[it[0]])
        for cell, frame in {self._first_in_file(*place) for place in places}:
            self._check_file(cell, frame)
        return values

    def _places(self, key: tuple[Any, ...]) -> Iterator[tuple[int, int]]:
        """Yields the cell and the frame of each field that ``key`` touches."""
        cells, frames = (np.atleast_1d(np.arange(self.shape[it])[key[it]]) for it in (0, 1))
        return itertools.product(cells.tolist(), frames.tolist() if self._has_frames else [0])

    def _first_in_file(self, cell: int, frame: int) -> tuple[int, int]:
        return cell - cell % self._cells_per_file, frame - frame % self._frames_per_file

    def _path(self, cell: int, frame: int) -> Path:
        block = [cell // self._cells_per_file, frame // self._frames_per_file]
        block += [0] * (self.ndim - len(block))
        return self._folder / ".".join(["c", *map(str, block)])

    def _check_field(self, cell: int, frame: int) -> None:
        try:
            self._stored[(cell, frame) if self._has_frames else cell].to_numpy()
        except (ValueError, RuntimeError) as error:
            fault = f"holds a damaged field of cell {cell}"
            raise Damaged.at(self._path(cell, frame), fault) from error

    def _check_file(self, first_cell: int, first_frame: int) -> None:
        path = self._path(first_cell, first_frame)
        if not path.exists():
            raise Damaged.at(path, MISSING)
        if not self._is_sharded:
            return
        index_bytes = ENTRY_BYTES * self._cells_per_file * self._frames_per_file
        with path.open("rb") as file:
            # A running sweep appends a chunk before it writes the entry, so the size is read last.
            index, size = file.read(index_bytes), os.fstat(file.fileno()).st_size
        if len(index) < index_bytes:
            raise Damaged.at(path, "is cut short")
        counts = self._counts[first_cell : first_cell + self._cells_per_file]
        cells, frames = np.nonzero(first_frame + np.arange(self._frames_per_file) < counts[:, None])
        # An empty entry has all its bits set, and so reads as -1.
        entries = np.frombuffer(index, "<i8").reshape(self._cells_per_file, -1, 2)
        offsets, lengths = entries[cells, frames].T
        is_inside = (offsets >= index_bytes) & (lengths > 0) & (lengths <= size - offsets)
        if not is_inside.all():
            raise Damaged.at(path, f"lacks a field of cell {first_cell + cells[~is_inside][0]}")
        if len(np.unique(offsets)) < len(offsets):
            raise Damaged.at(path, "has an index that points twice at the same field")
        self._check_origin(path, offsets)

    def _check_origin(self, path: Path, offsets: NDArray[np.int64]) -> None:
        """Another run's shard may have the same size and index, but it has other labels."""
        shard = self._record.files.get(path.relative_to(self._record.root).as_posix(), {})
        labelled = offsets[offsets >= shard["labelled_from"]] if "id" in shard else offsets[:0]
        if labelled.size == 0:
            return
        with path.open("rb") as file:
            file.seek(int(labelled.min()) - _LABEL_BYTES)
            found = int.from_bytes(file.read(_ID_BYTES), "little")
        if found != shard["id"]:
            cure = f"if the run has been overwritten, open it again; otherwise {CURE}"
            raise Damaged.at(path, "holds the fields of other cells, or of another run", cure)
