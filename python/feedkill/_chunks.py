"""Reads one species' stored fields lazily. A missing field raises an error, and is never NaN."""

import itertools
import os
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from xarray.backends import BackendArray
from xarray.core import indexing

from ._record import CURE, ENTRY_BYTES, Damaged, Record

# A chunk follows a label, which begins with the 64-bit number that identifies its shard.
_ID_BYTES = 8


class Chunks(BackendArray):
    """Each field is a chunk, and a file holds those of a block of cells and frames.

    That file is a shard, which begins with an index of its chunks. In format 1 it is a lone chunk.
    """

    def __init__(
        self, record: Record, folder: Path, stored: xr.Variable, counts: NDArray[np.int64]
    ) -> None:
        """Cell ``i`` must have its first ``counts[i]`` frames. A final field counts as one."""
        self._record, self._folder, self._stored, self._counts = record, folder, stored, counts
        self.shape, self.dtype = stored.shape, stored.dtype
        self._has_frames = "time" in stored.dims
        span = stored.encoding["shards"] or stored.encoding["chunks"]
        self._cells_per_file: int = span[0]
        self._frames_per_file: int = span[1] if self._has_frames else 1

    def variable(self) -> xr.Variable:
        lazy = indexing.LazilyIndexedArray(self)
        return xr.Variable(self._stored.dims, lazy, self._stored.attrs, self._stored.encoding)

    def check(self, key: tuple[Any, ...] = (slice(None), slice(None))) -> None:
        """Raises an error if a file lacks a field that it must have and that ``key`` touches."""
        cells, frames = self._indices(key)
        files = _by_file(cells, self._cells_per_file), _by_file(frames, self._frames_per_file)
        for cells, frames in itertools.product(*files):
            rows, columns = np.nonzero(frames < self._counts[cells, None])
            if rows.size:
                self._check_file(cells[rows], frames[columns])

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        support = indexing.IndexingSupport.OUTER
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._read)

    def _read(self, key: tuple[Any, ...]) -> NDArray[Any]:
        try:
            values = self._stored[key].to_numpy()
        # A checksum fails with the first of these, and zstd with the second. Neither names a file.
        except (ValueError, RuntimeError):
            for cell, frame in itertools.product(*self._indices(key)):
                self._check_field(cell, frame)
            raise
        # A file may have been removed or replaced since the group was opened.
        self.check(key)
        return values

    def _indices(self, key: tuple[Any, ...]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Returns the cells and the frames that ``key`` touches, in rising order."""
        cells, frames = (np.unique(np.arange(self.shape[it])[key[it]]) for it in (0, 1))
        return cells, frames if self._has_frames else np.array([0])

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

    def _check_file(self, cells: NDArray[np.int64], frames: NDArray[np.int64]) -> None:
        """Checks the entries of these fields, which lie in one file, and reads no field itself."""
        path = self._path(cells[0], frames[0])
        if not path.exists():
            raise Damaged.at(path)
        if self._stored.encoding["shards"] is None:
            return
        index_bytes = ENTRY_BYTES * self._cells_per_file * self._frames_per_file
        rows = cells % self._cells_per_file * self._frames_per_file + frames % self._frames_per_file
        with path.open("rb") as file:
            file.seek(ENTRY_BYTES * rows[0])
            index = file.read(ENTRY_BYTES * (rows[-1] - rows[0] + 1))
            # A running sweep appends a chunk before it writes the entry, so the size is read last.
            if (size := os.fstat(file.fileno()).st_size) < index_bytes:
                raise Damaged.at(path, "is cut short")
            # An empty entry has all its bits set, and so reads as -1.
            offsets, lengths = np.frombuffer(index, "<i8").reshape(-1, 2)[rows - rows[0]].T
            is_inside = (offsets >= index_bytes) & (lengths > 0) & (lengths <= size - offsets)
            if not is_inside.all():
                raise Damaged.at(path, f"lacks a field of cell {cells[~is_inside][0]}")
            if len(np.unique(offsets)) < len(offsets):
                raise Damaged.at(path, "has an index that points twice at the same field")
            # Another run's shard may have the same size and index, but it has other labels.
            shard = self._record.files.get(path.relative_to(self._record.root).as_posix(), {})
            first_label = max(shard.get("labelled_from", size), index_bytes)
            file.seek(first_label)
            if first_label < size and int.from_bytes(file.read(_ID_BYTES), "little") != shard["id"]:
                cure = f"if the run has been overwritten, open it again; otherwise {CURE}"
                raise Damaged.at(path, "holds the fields of other cells, or of another run", cure)


def _by_file(indices: NDArray[np.int64], per_file: int) -> list[NDArray[np.int64]]:
    """Splits rising indices where they pass from one file to the next."""
    return np.split(indices, np.flatnonzero(np.diff(indices // per_file)) + 1)
