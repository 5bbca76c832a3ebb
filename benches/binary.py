"""Running feedkill as a user would, and reading what it writes."""

import json
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
import polars as pl
import tensorstore
from numpy.typing import NDArray

from stopwatch import NotMeasuredError, Process, watch

CHECKOUT = Path(__file__).resolve().parents[1]
BINARY = Path(os.environ.get("FEEDKILL_BIN", CHECKOUT / "target/release/feedkill")).resolve()
PEARSON_DX = 2.5 / 256

Flags = dict[str, Any]


@dataclass(frozen=True)
class Run:
    """A run directory, and the process that wrote it."""

    path: Path
    process: Process
    manifest: dict[str, Any]

    @property
    def rate(self) -> float:
        """Updates a second, from the start of the process to its exit."""
        return float(self.manifest["timings"]["updates"]) / self.process.seconds

    def table(self) -> pl.DataFrame:
        return pl.read_parquet(self.path / "cells.parquet")

    def field(self, cell: int) -> NDArray[Any]:
        """A cell's final field, with shape (species, ny, nx)."""
        return self.fields(cell)

    def fields(self, cells: int | slice = slice(None), group: str = "fields") -> NDArray[Any]:
        """The final fields, with shape (cell, species, ny, nx), or the arrays of another group."""
        species = self.manifest["spec"]["model"]["equations"]
        places = (f"file://{self.path}/{group}.zarr/{name}/" for name in species)
        arrays = (tensorstore.open({"driver": "zarr3", "kvstore": place}) for place in places)
        values = [array.result()[cells].read().result() for array in arrays]
        return np.stack(values, axis=int(isinstance(cells, slice)))

    def raw(self) -> dict[str, Any]:
        return {**vars(self.process), "kernel": self.manifest["kernel"], **self.manifest["timings"]}


@dataclass(frozen=True)
class Feedkill:
    """The binary, with a place for its output and a `time.monotonic` by which to be done."""

    scratch: Path
    deadline: float
    binary: Path = BINARY

    def seconds_left(self) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise NotMeasuredError("the time limit was reached")
        return left

    def __call__(self, *words: object, gpu_kernel: str | None = None, **flags: object) -> Process:
        """Keywords become flags, as `spelt` writes them."""
        command = [str(self.binary), *map(str, words)]
        for name, value in flags.items():
            command += spelt("--" + name.replace("_", "-"), value)
        forced = {"FEEDKILL_GPU_KERNEL": gpu_kernel} if gpu_kernel else {}
        return watch(command, self.seconds_left(), forced)

    def run(self, command: str, **flags: Any) -> Run:
        path = Path(mkdtemp(dir=self.scratch)) / "run"
        process = self(command, out=path, progress="none", **flags)
        return Run(path, process, json.loads((path / "run.json").read_text()))

    def sweep(self, **flags: Any) -> Run:
        return self.run("sweep", no_figures=True, **flags)

    def random_start(
        self, side: int, ranges: Sequence[tuple[float, float]] = ((0, 1), (0, 0.5))
    ) -> Path:
        """Each species rough within its range: a smooth field hides a wrong neighbour or wrap."""
        path = self.scratch / f"start-{side}.npy"
        low, high = np.array(ranges, dtype=np.float32).T[..., None, None]
        shares = np.random.default_rng(0).random((len(ranges), side, side), dtype=np.float32)
        np.save(path, low + (high - low) * shares)
        return path


def spelt(flag: str, value: object) -> list[str]:
    """`True` is a bare switch, a list is joined by commas, and a dict or tuple repeats the flag."""
    if value is True:
        return [flag]
    if isinstance(value, tuple):
        return [f"{flag}={item}" for item in value]
    if isinstance(value, dict):
        return [word for name, item in value.items() for word in spelt(f"{flag}={name}", item)]
    return [f"{flag}={','.join(map(str, value)) if isinstance(value, list) else value}"]


def mesh(side: int, dx: float = PEARSON_DX) -> Flags:
    """A square mesh, with Pearson's spacing unless another is given."""
    return {"size": side, "length": side * dx}


def spaced(low: float, high: float, count: int) -> list[float]:
    return [round(float(value), 9) for value in np.linspace(low, high, count)]


def plane(feeds: int, kills: int) -> Flags:
    """A grid over Pearson's plane."""
    return {"feed": spaced(0.0025, 0.08, feeds), "kill": spaced(0.03, 0.07, kills)}
