"""Writes trajectories in the HDF5 layout of The Well, as version 1.2 of its package reads them."""

import hashlib
import json
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from numbers import Integral
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ._contents import Contents
from ._frames import Frames
from ._input import check_switches, refusal
from ._ledger import TEMPORARY, Ledger, removing_if_empty, temporary
from ._record import PRIVATE
from ._splits import SPLITS, divide
from ._warnings import warn

try:
    import h5py
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("to_well needs h5py; pip install h5py", name="h5py") from error

# The name is our own, so that another data set is never taken for an earlier export.
_FILES = {split: f"data/{split}/feedkill_{split}.hdf5" for split in SPLITS}
_STATS = "stats.yaml"
# Each boundary condition has a type in The Well, and a suffix for the name of its group.
_BOUNDARIES = {
    "periodic": ("PERIODIC", "periodic"),
    "neumann": ("WALL", "wall_neumann"),
    "dirichlet": ("WALL", "wall_dirichlet"),
    "general": ("WALL", "wall_general"),
}
_SIDES = {"x": ("left", "right"), "y": ("bottom", "top"), "z": ("front", "back")}
# This field is 1 inside a shape and 0 outside. No species can have a name with a hyphen.
_INSIDE = "is-inside"
#: These are the count, the mean and the variance of a block of values.
_Moments: TypeAlias = tuple[int, float, float]


def export(
    results: Contents,
    folder: Path,
    shares: Sequence[float],
    seed: int,
    name: str | None,
    precision: int,
    overwrite: bool,
) -> dict[str, list[int]]:
    check_switches(overwrite=overwrite)
    if not isinstance(name, str | None):
        raise refusal("name", name)
    if not isinstance(precision, Integral) or precision not in (32, 64):
        raise ValueError(f"precision: {precision!r} is unknown; give 32 or 64")
    _check_folder(folder, overwrite)
    cells, frames = results.cells.filter(pl.col("status") != "diverged"), Frames(results)
    if frames.count < 2:
        raise ValueError(f"{results._place} has one frame for each cell; give a shorter save_every")
    if cells.is_empty():
        raise ValueError(f"{results._place} has no finished cell that did not diverge")
    splits = divide(cells["cell"].to_list(), shares, seed)
    writer = _Writer(results, frames, name or folder.name, np.dtype(f"float{precision}"))
    for abandoned in folder.glob(TEMPORARY):
        abandoned.unlink()
    with removing_if_empty(folder), ExitStack() as files:
        # Every split is written before any is installed, so that a failure replaces no file.
        partial = {split: files.enter_context(temporary(folder)) for split in splits}
        for split, numbers in splits.items():
            rows = cells.filter(pl.col("cell").is_in(numbers))
            writer.write(partial[split], rows, is_training=split == "train")
        ledger = Ledger(folder)
        for split, file in _FILES.items():
            if split in splits:
                ledger.install(partial[split], file)
            else:
                ledger.vacate(file)
        ledger.write(_STATS, writer.stats().encode())
    _warn_of_flaws(results, cells, frames.sides[0])
    _warn_of_leaks(cells, splits, writer.first_frames)
    return splits


def _check_folder(folder: Path, overwrite: bool) -> None:
    names = [path.name for path in folder.iterdir()] if folder.is_dir() else []
    if (folder / _FILES["train"]).exists():
        if not overwrite:
            raise ValueError(f"{folder} holds an earlier export; give overwrite=True to replace it")
    # An export that was killed or emptied may have left a record or temporary files.
    elif folder.is_file() or any(not name.startswith(PRIVATE) for name in names):
        raise ValueError(f"{folder} holds something other than an export; name a new folder")


def _warn_of_flaws(results: Contents, kept: pl.DataFrame, side: int) -> None:
    if diverged := results.cells.height - kept.height:
        warn(f"{diverged} of {results.cells.height} cells diverged, and are left out")
    if not results.complete:
        warn(f"{results._place} is unfinished, so only {kept.height} cells are exported")
    if growth := results.spec.get("growth"):
        warn(f"the domain grows by {growth}, and the exported coordinates are those of t = 0")
    if results.spec["size"] == "auto" and (others := (kept["nx"] != side).sum()):
        warn(
            f"{others} of {kept.height} cells ran on another mesh, and their frames are resampled "
            f"to {side} a side; sweep with a size to keep them as they were computed"
        )


def _warn_of_leaks(
    cells: pl.DataFrame, splits: dict[str, list[int]], first_frames: dict[int, bytes]
) -> None:
    # Equal seeds reveal a shared start even after a burn-in. Equal first frames reveal a shared
    # start that has nothing random in it.
    rows = [(cell, split, first_frames[cell]) for split in splits for cell in splits[split]]
    starts = pl.DataFrame(rows, ["cell", "split", "frame"], orient="row").join(
        cells.select("cell", "start", "seed", "replicate"), on="cell"
    )
    seen_in = pl.col("split").n_unique()
    is_shared = (seen_in.over("start", "seed", "replicate") > 1) | (seen_in.over("frame") > 1)
    if count := starts.filter(is_shared).height:
        warn(
            f"{count} of {cells.height} cells share their start with a cell of another split, "
            "which flatters a model's score; sweep with distinct_starts=True and a random start, "
            'such as "fourier"'
        )


class _Writer:
    """Writes a file for each split, and gathers the statistics of the data set."""

    def __init__(self, results: Contents, frames: Frames, name: str, dtype: np.dtype[Any]) -> None:
        self._results, self._frames, self._name, self._dtype = results, frames, name, dtype
        # These cover the training split: each species, and its change between frames.
        self._values: dict[str, list[_Moments]] = defaultdict(list)
        self._changes: dict[str, list[_Moments]] = defaultdict(list)
        #: This holds a hash of each cell's first frame.
        self.first_frames: dict[int, bytes] = defaultdict(bytes)

    def write(self, path: Path, cells: pl.DataFrame, *, is_training: bool) -> None:
        with h5py.File(path, "w") as file:
            file.attrs.update(
                dataset_name=self._name,
                grid_type="cartesian",
                n_spatial_dims=len(self._frames.axes),
                n_trajectories=cells.height,
                feedkill_spec=json.dumps(self._results.spec),
            )
            file["cell"] = cells["cell"].to_numpy()
            self._dimensions(file, cells)
            self._boundaries(file)
            self._scalars(file, cells)
            self._fields(file, cells, is_training)

    def stats(self) -> str:
        """Returns the statistics of the training split as YAML."""
        lines = []
        for suffix, moments in (("", self._values), ("_delta", self._changes)):
            pooled = {species: _pooled(blocks) for species, blocks in moments.items()}
            for measure in ("mean", "std", "rms"):
                lines.append(f"{measure}{suffix}:")
                # YAML would take a species named `no` for false, and 1e-05 for a text.
                lines += [f"  {json.dumps(it)}: {pooled[it][measure]:.16E}" for it in pooled]
        return "\n".join([*lines, ""])

    def _dimensions(self, file: h5py.File, cells: pl.DataFrame) -> None:
        group = file.create_group("dimensions")
        group.attrs["spatial_dims"] = _names(self._frames.axes)
        for axis in ("time", *self._frames.axes):
            values = self._frames.coordinates(axis, cells)
            group[axis] = values.astype(self._dtype)
            group[axis].attrs.update(sample_varying=values.ndim > 1, time_varying=axis == "time")

    def _boundaries(self, file: h5py.File) -> None:
        for axis, side in zip(self._frames.axes, self._frames.sides, strict=True):
            kind, name = _BOUNDARIES[_boundary_along(axis, self._results.spec)]
            group = file.create_group(f"boundary_conditions/{axis}_{name}")
            group.attrs.update(
                associated_dims=_names([axis]),
                associated_fields=_names([]),
                bc_type=kind,
                sample_varying=False,
                time_varying=False,
            )
            group["mask"] = np.isin(np.arange(side), (0, side - 1))

    def _scalars(self, file: h5py.File, cells: pl.DataFrame) -> None:
        group, names = file.create_group("scalars"), self._results._parameters
        group.attrs["field_names"] = _names(names)
        for name in names:
            group[name] = cells[name].to_numpy().astype(self._dtype)
            group[name].attrs.update(sample_varying=True, time_varying=False)
        # The Well wants a root attribute for each listed name, which only a constant can have. All
        # cells count, so that every split has the same list.
        taken = {*file.attrs, "simulation_parameters"}
        constant = [it for it in names if self._results.cells[it].n_unique() == 1]
        listed = {name: cells[name][0] for name in constant if name not in taken}
        file.attrs.update(listed, simulation_parameters=_names(list(listed)))

    def _fields(self, file: h5py.File, cells: pl.DataFrame, is_training: bool) -> None:
        scalar_fields = [*self._results._array_names, *[_INSIDE] * self._frames.has_shape]
        for order, names in enumerate((scalar_fields, [], [])):
            file.create_group(f"t{order}_fields").attrs["field_names"] = _names(names)
        shape = (cells.height, self._frames.count, *self._frames.sides)
        for species in self._results._array_names:
            array = file["t0_fields"].create_dataset(species, shape, self._dtype)
            along = [True] * len(self._frames.axes)
            array.attrs.update(dim_varying=along, sample_varying=True, time_varying=True)
            for index, cell in enumerate(cells["cell"]):
                self._copy(species, cell, array, index, is_training)
        if self._frames.has_shape:
            self._inside(file["t0_fields"], cells, is_training)

    def _inside(self, group: h5py.Group, cells: pl.DataFrame, is_training: bool) -> None:
        """The shape is a constant field, since The Well reads only boundaries along an axis."""
        array = group.create_dataset(_INSIDE, (cells.height, *self._frames.sides), self._dtype)
        along = [True] * len(self._frames.axes)
        array.attrs.update(dim_varying=along, sample_varying=True, time_varying=False)
        for index, cell in enumerate(cells["cell"]):
            array[index] = inside = self._frames.inside(cell).astype(self._dtype)
            if is_training:
                self._values[_INSIDE] += _moments(inside)

    def _copy(
        self, species: str, cell: int, array: h5py.Dataset, index: int, is_training: bool
    ) -> None:
        last = np.empty((0, *self._frames.sides), self._dtype)
        for first, stored in self._frames.blocks(species, cell):
            if np.abs(stored).max() > np.finfo(self._dtype).max:
                raise ValueError(f"cell {cell} has values too large for 32 bits; give precision=64")
            block = stored.astype(self._dtype, order="C")
            array[index, first : first + len(block)] = block
            if first == 0:
                self.first_frames[cell] += hashlib.sha256(block[0]).digest()
            if is_training:
                self._values[species] += _moments(block)
                self._changes[species] += _moments(np.diff(block, axis=0, prepend=last))
                last = block[-1:]


def _boundary_along(axis: str, spec: dict[str, Any]) -> str:
    """Returns the axis' kind of boundary, or "general" if a wall has a condition of another."""
    # The last kind of the list holds for any further axes.
    kinds: list[str] = spec["boundary"].split(",")
    kind = kinds[min("xyz".index(axis), len(kinds) - 1)]
    for key, condition in (spec.get("wall") or {}).items():
        quantity, _, side = key.lower().replace(" ", "").partition("@")
        is_value = "(" not in quantity and not re.search(r"\bflux\s*\(", str(condition))
        is_here = kind != "periodic" and side in ("", *_SIDES[axis])
        if is_here and not (is_value and kind == "dirichlet"):
            return "general"
    return kind


def _moments(values: NDArray[Any]) -> list[_Moments]:
    """Returns the moments of a block, or none if it is empty."""
    if values.size == 0:
        return []
    return [(values.size, values.mean(dtype=np.float64), values.var(dtype=np.float64))]


def _pooled(blocks: list[_Moments]) -> dict[str, float]:
    """The variance of the whole is the mean of variance + (block's mean - whole's mean)^2."""
    counts, means, variances = np.transpose(blocks)
    mean = np.average(means, weights=counts)
    std = math.sqrt(np.average(variances + (means - mean) ** 2, weights=counts))
    return {"mean": mean, "std": std, "rms": math.hypot(mean, std)}


def _names(names: Sequence[str]) -> NDArray[np.object_]:
    return np.array(names, dtype=h5py.string_dtype())
