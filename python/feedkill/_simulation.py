"""Keeps the files of a finished run in memory, so that it leaves nothing on the disk."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import polars as pl
import xarray as xr

from ._arrays import start_name
from ._command import File, scratch
from ._contents import CELLS, FIELDS, MANIFEST, MESHES
from ._results import Results

# The command reads these parts when a run serves as the start of another.
_START_PARTS = (MANIFEST, CELLS, FIELDS, MESHES)


class Simulation(Results):
    """What ``simulate`` returns: the tables and arrays of a ``Run``, with no directory.

    Its arrays are read-only, since ``start=`` and ``plot`` would not see a change to them.
    """

    def __init__(self, files: dict[str, bytes], origin: str) -> None:
        self._files = files
        # The files were written in this directory, and the names of stored starts begin with it.
        self._origin = origin
        self._place, self._manifest = "this simulation", json.loads(files[MANIFEST])

    @classmethod
    def _of(cls, directory: Path) -> Self:
        paths = {path.relative_to(directory).as_posix(): path for path in directory.rglob("*")}
        # The lock, the record and the spare copies are hidden, and are of use only on a disk.
        own = (it for it in paths if not it.startswith((".", "start-")) and paths[it].is_file())
        return cls({name: paths[name].read_bytes() for name in own}, f"{directory}{os.sep}")

    def __reduce__(self) -> tuple[type[Self], tuple[dict[str, bytes], str]]:
        return type(self), (self._files, self._origin)

    @property
    def spec(self) -> dict[str, Any]:
        """The simulation, with every default filled in."""
        spec = super().spec
        return spec | {"start": [start.removeprefix(self._origin) for start in spec["start"]]}

    def _holds(self, name: str) -> bool:
        return any(path.partition("/")[0] == name for path in self._files)

    def _group(self, name: str) -> xr.Dataset:
        from zarr.core.buffer.cpu import Buffer
        from zarr.storage import MemoryStore

        folder = f"{name}/"
        files = ((path, data) for path, data in self._files.items() if path.startswith(folder))
        inside = {path.removeprefix(folder): Buffer.from_bytes(data) for path, data in files}
        arrays: xr.Dataset = xr.open_zarr(MemoryStore(dict(inside), read_only=True), chunks=None)
        return arrays[self._array_names]

    def _table(self, name: str) -> pl.DataFrame:
        table = pl.read_parquet(self._files[name])
        if name != CELLS:
            return table
        return table.with_columns(pl.col("start").str.strip_prefix(self._origin))

    def _arrays(self, name: str) -> xr.Dataset:
        if name == FIELDS and self.cells.height == 1 and self._holds(MESHES):
            # A single cell is returned on its own mesh, and is not resampled to a common one.
            name = f"{MESHES}/{self.cells['nx'].item()}x{self.cells['ny'].item()}.zarr"
        arrays = self._labelled(self._group(name)).load()
        for species in arrays.values():
            species.data.flags.writeable = False
        return arrays

    @contextmanager
    def _directory(self) -> Iterator[Path]:
        with scratch() as folder:
            for name, data in self._files.items():
                File(name, data).save(folder / "simulation")
            yield folder / "simulation"

    def _start_files(self) -> list[File]:
        """Their folder is named after the spec and the results, since the files hold timings."""
        identity = [self.spec, self._manifest["start_digests"], self.cells.write_csv()]
        folder = start_name(json.dumps(identity).encode())
        names = (name for name in self._files if name.startswith(_START_PARTS))
        return [File(f"{folder}/{name}", self._files[name]) for name in names]

    def __repr__(self) -> str:
        count = self.cells.height
        species = ", ".join(self._species)
        return f"<feedkill.Simulation of {species}, {count} cell{'' if count == 1 else 's'}>"
