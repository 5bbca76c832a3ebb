"""Large sweeps: the cost of many cells, of drawing them, their files, and what refinement saves."""

from functools import cache
from math import prod

import refinement
from binary import Run, mesh, plane
from stopwatch import NotMeasuredError
from suite import Suite, command_line, run_sections

SIDE, TIME = 32, 2_000
#: The aim is a few hundred, since clusters limit how many files a user may have.
MOST_FILES = 500


def grids(suite: Suite) -> list[tuple[int, int]]:
    return suite.pick([(100, 100), (400, 250)], [(5, 4), (20, 10)])


@cache
def small_cells(suite: Suite, feeds: int, kills: int) -> Run:
    return suite.feedkill.sweep(time=TIME, **plane(feeds, kills), **mesh(SIDE))


def cells(suite: Suite) -> None:
    report, per_cell, peak = suite.report, [], []
    report.paragraph(f"Cells of {SIDE}x{SIDE} over Pearson's plane to t = {TIME}, without figures.")
    report.table(["Cells", "Back end", "Seconds", "Milliseconds a cell", "Peak MiB"])
    for feeds, kills in grids(suite):
        run, count = small_cells(suite, feeds, kills), feeds * kills
        per_cell.append(1000 * run.process.seconds / count)
        peak.append(run.process.peak_mib)
        report.keep(f"{count} cells", run.raw())
        report.row(count, run.manifest["backend"], run.process.seconds, per_cell[-1], peak[-1])
    report.target("Time a cell, larger over smaller", per_cell[1] / per_cell[0], "at most", 1.2)
    report.target("Peak MiB of the larger", peak[1], "under", 1024)
    # The aim is that memory does not grow; the bar leaves room for a few numbers a cell.
    report.target("Peak memory, larger over smaller", peak[1] / peak[0], "at most", 1.5)


def files(suite: Suite) -> None:
    report, counts = suite.report, []
    large, filmed, interval = grids(suite)[-1], suite.pick((40, 25), (5, 4)), TIME // 100
    runs = {
        f"{prod(large):,} cells": small_cells(suite, *large),
        f"{prod(filmed):,} cells with a frame every {interval}": suite.feedkill.sweep(
            time=TIME, save_every=interval, **plane(*filmed), **mesh(SIDE)
        ),
    }
    report.table(["Run", "Files", "MB"])
    for name, run in runs.items():
        sizes = [path.stat().st_size for path in run.path.rglob("*") if path.is_file()]
        counts.append(len(sizes))
        report.keep(f"files of {name}", {"files": len(sizes), "bytes": sum(sizes)})
        report.row(name, len(sizes), sum(sizes) / 1e6)
    report.target("Files in either run", max(counts), "at most", MOST_FILES)


def figures(suite: Suite) -> None:
    feeds, kills = grids(suite)[-1]
    report, path = suite.report, small_cells(suite, feeds, kills).path
    report.paragraph(f"The run of {feeds * kills:,} cells.")
    report.table(["Command", "Seconds", "Peak MiB", "Largest SVG, or the page", "Its MB"])

    def draw(command: str, pattern: str) -> tuple[float, float, float]:
        process = suite.feedkill(*command.split(), path)
        files = [(file.stat().st_size, file.name) for file in path.glob(pattern)]
        if not files:
            raise NotMeasuredError(f"`feedkill {command}` wrote no {pattern}")
        size, name = max(files)
        report.keep(command, {**vars(process), "file": name, "bytes": size})
        report.row(f"`{command}`", process.seconds, process.peak_mib, name, size / 1e6)
        return process.seconds, process.peak_mib, size / 1e6

    seconds, peak_mib, megabytes = draw("plot --format png,svg", "figures/*.svg")
    draw("explore", "explorer.html")
    report.target("Seconds to plot", seconds, "under", 20)
    report.target("Peak MiB to plot", peak_mib, "under", 1024)
    report.target("MB of the largest SVG", megabytes, "under", 10)


if __name__ == "__main__":
    parser = command_line(__doc__)
    refinement.add_options(parser)
    run_sections("scale", parser, [cells, files, figures, refinement.refine])
