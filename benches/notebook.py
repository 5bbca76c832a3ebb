"""The Python module: how soon a notebook has its answer, and the memory that a training set takes.

python benches/notebook.py latency
python benches/notebook.py training

Both need the installed package, and the second h5py.
"""

import argparse
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import feedkill
from binary import Feedkill
from stopwatch import watch

REPEATS = 20
LIMIT_SECONDS = 600
GRAY_SCOTT = {"feed": 0.03, "kill": 0.06, "size": 32, "length": 0.3125, "time": 100}
TYPED = {"model": "schnakenberg", "size": 32, "time": 10}
TRAINING_SET = {
    "feed": 0.03,
    "kill": 0.06,
    "size": 64,
    "length": 0.625,
    "start": "fourier",
    "replicates": 3,
    "save_every": 1,
    "backend": "cpu",
}
FRAME_COUNTS = (500, 2_000, 8_000, 32_000)


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def latency() -> None:
    """In milliseconds. The first fields of a process pay for late imports."""
    first = seconds(lambda: feedkill.simulate(**GRAY_SCOTT))
    sim = feedkill.simulate(**GRAY_SCOTT)
    fields = seconds(lambda: sim.fields)
    print(f"the first call: {1e3 * first:.0f}; the first fields: {1e3 * fields:.0f}")
    cases: dict[str, Callable[[], object]] = {
        "Gray-Scott, 32 x 32, 100 steps": lambda: feedkill.simulate(**GRAY_SCOTT),
        "the same, and its fields": lambda: feedkill.simulate(**GRAY_SCOTT).fields,
        "the same, with backend cpu": lambda: feedkill.simulate(**GRAY_SCOTT, backend="cpu"),
        "carried on": lambda: feedkill.simulate(start=sim, time=100),
        "Schnakenberg, 32 x 32, to t = 10": lambda: feedkill.simulate(**TYPED),
        "plot()": sim.plot,
    }
    times = defaultdict(list)
    with TemporaryDirectory() as folder:
        command = Feedkill(Path(folder), time.monotonic() + LIMIT_SECONDS)
        # They take turns, so that a busy moment falls on all alike.
        for _ in range(REPEATS):
            times["the command alone"].append(command.sweep(**GRAY_SCOTT).process.seconds)
            for name, case in cases.items():
                times[name].append(seconds(case))
    print("| Call | Median | Slowest |\n|---|---|---|")
    for name, each in times.items():
        print(f"| {name} | {1e3 * statistics.median(each):.0f} | {1e3 * max(each):.0f} |")


def training() -> None:
    print(
        "| Frames a cell | HDF5, MB | Sweep, MiB | Export, MiB | Export, s |\n|---|---|---|---|---|"
    )
    for frames in FRAME_COUNTS:
        with TemporaryDirectory() as folder:
            command = Feedkill(Path(folder), time.monotonic() + LIMIT_SECONDS)
            run, well = command.sweep(**TRAINING_SET, time=frames - 1), Path(folder, "well")
            code = "import feedkill, sys; feedkill.open(sys.argv[1]).to_well(sys.argv[2])"
            export = watch(
                [sys.executable, "-c", code, str(run.path), str(well)], LIMIT_SECONDS, {}
            )
            size = sum(file.stat().st_size for file in well.rglob("*.hdf5"))
        peaks = f"{run.process.peak_mib:.0f} | {export.peak_mib:.0f}"
        print(f"| {frames:,} | {size / 1e6:,.0f} | {peaks} | {export.seconds:.1f} |", flush=True)


if __name__ == "__main__":
    parts = {"latency": latency, "training": training}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
