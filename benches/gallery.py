"""The picture of the built-in models that docs/patterns.md shows."""

import polars as pl
import tensorstore
from matplotlib.figure import Figure

from binary import CHECKOUT
from suite import Suite, command_line, run_sections

COLUMNS = 5


def models(suite: Suite) -> None:
    files = sorted((CHECKOUT / "data/models").glob("*.toml"))
    rows = -(-len(files) // COLUMNS)
    figure = Figure(figsize=(2.1 * COLUMNS, 2.45 * rows), layout="constrained")
    for place, file in enumerate(files):
        axes = figure.add_subplot(rows, COLUMNS, place + 1)
        run = suite.feedkill.sweep(model=file.stem, **suite.pick({}, {"time": 1}))
        row = pl.read_parquet(run.path / "cells.parquet").row(0, named=True)
        group = "space_time" if (run.path / "space_time.zarr").exists() else "fields"
        species = run.manifest["spec"].get("watch") or "v"
        place = f"file://{run.path}/{group}.zarr/{species}/"
        array = tensorstore.open({"driver": "zarr3", "kvstore": place}).result()
        axes.imshow(array[0].read().result(), origin="lower", extent=(0, 1, 0, 1))
        axes.set_title(f"{file.stem}: {species}\n{row['pattern']}, {row['dynamics']}", size=10)
        axes.set_axis_off()
    figure.savefig(suite.options.out / "models.png", dpi=110)


if __name__ == "__main__":
    run_sections("gallery", command_line(__doc__), [models])
