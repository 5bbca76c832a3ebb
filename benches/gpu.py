"""Every GPU measurement in one run. The targets are for an NVIDIA H100 or H200."""

import json
import sys
from functools import cache
from itertools import product

import numpy as np

import pearson_map
import stepping
from binary import mesh, plane, spaced
from peers.problem import TOLERANCE, Problem
from stopwatch import NotMeasuredError, watch
from suite import Suite, command_line, run_sections

PEERS = ("jax_jit", "torch_compile")
#: So that a compiler that hangs cannot take the time of everything after it.
PEER_SECONDS = 90
#: Both species are read and written, in float32.
BYTES_PER_UPDATE = 16
#: No multiple of a streaming pass, so that the tile kernel takes the last steps.
ODD_STEPS = 137
#: Beside the tuner's own candidates, some that it does not try.
KERNELS = [
    *(f"stream:{shape}" for shape in ("5x4", "4x5", "5x2", "2x5", "2x10", "5x5", "5x8", "6x4")),
    *(f"relay:{shape}" for shape in ("5x4", "5x2", "4x5", "2x5x64", "5x2x64")),
    *("tile", "tile:10", "tile:20"),
]


@cache
def kernel_rates(suite: Suite) -> list[stepping.Measurement]:
    return stepping.measure(suite, "gpu")


def headline(suite: Suite) -> float:
    return float(kernel_rates(suite)[0]["updates_per_second"])


def difference_from_cpu(suite: Suite, gpu_kernel: str | None, side: int, **model: object) -> float:
    flags = {"start": suite.feedkill.random_start(side), "feed": 0.04, "kill": 0.06, **mesh(side)}
    gpu, cpu = (
        suite.feedkill.sweep(backend=backend, gpu_kernel=gpu_kernel, **flags, **model).field(0)
        for backend in ("gpu", "cpu")
    )
    return float(np.abs(gpu - cpu).max())


def rates(suite: Suite) -> None:
    stepping.report_cliffs(suite, kernel_rates(suite))
    suite.report.target("Headline rate", headline(suite), "at least", 1e12)
    suite.report.target("Headline rate, the further aim", headline(suite), "at least", 1.5e12)


def agreement(suite: Suite) -> None:
    side, odd_side = suite.pick((256, 457), (32, 37))
    cases = [
        (None, side, 5, "periodic", 1.0),
        (None, side, 9, "neumann", 0.5),
        (None, odd_side, 9, "periodic", 1.0),
        (None, odd_side, 5, "neumann", 1.0),
        ("tile", side, 5, "periodic", 1.0),
        ("tile", odd_side, 9, "neumann", 0.5),
    ]
    suite.report.paragraph(f"Against the CPU engine, {ODD_STEPS} steps from a random field.")
    suite.report.table(["Kernel", "Side", "Stencil", "Boundary", "dt", "Largest difference"])
    rows, errors = [], []
    for kernel, side, stencil, boundary, dt in suite.pick(cases, cases[::5]):
        model = {"stencil": stencil, "boundary": boundary, "dt": dt, "time": ODD_STEPS * dt}
        errors.append(difference_from_cpu(suite, kernel, side, **model))
        rows.append([kernel or "tuned", side, stencil, boundary, dt, errors[-1]])
        suite.report.row(*rows[-1])
        suite.report.keep("agreement", rows)
    suite.report.target("Largest difference", float(np.max(errors)), "at most", TOLERANCE)


def bits(suite: Suite) -> None:
    cells, samples, side, time = suite.pick((3000, 6, 256, 10_137), (8, 2, 32, ODD_STEPS))
    # From blue through the patterns to red, so that some cells stop early and slots are refilled.
    kills = spaced(0.05, 0.07, cells)
    flags = {"backend": "gpu", "feed": 0.04, "time": time, **mesh(side)}
    batch = suite.feedkill.sweep(kill=kills, **flags)
    same = {
        cell: suite.feedkill.sweep(kill=kills[cell], **flags).field(0).tobytes()
        == batch.field(cell).tobytes()
        for cell in map(int, np.linspace(0, cells - 1, samples))
    }
    suite.report.keep("bits", same)
    what = f"Cells with the same bits alone as in a batch of {cells:,}, of {samples} tried"
    suite.report.target(what, sum(same.values()), "at least", samples)


def pearson(suite: Suite) -> None:
    pearson_map.reproduce(suite, most_seconds=15, backend="gpu")


def sweep(suite: Suite) -> None:
    count, side, time = suite.pick((100, 256, 200_000), (3, 32, 200))
    run = suite.feedkill.sweep(backend="gpu", time=time, **plane(count, count), **mesh(side))
    suite.report.keep("sweep", run.raw())
    suite.report.paragraph("Pearson's plane with early stopping, timed as a whole process.")
    suite.report.table(
        ["Cells", "Seconds", "Rate", "Peak MiB on the host"],
        [[count**2, run.process.seconds, run.rate, run.process.peak_mib]],
    )
    suite.report.target("Share of the kernel's rate", run.rate / headline(suite), "at least", 0.75)


def peers(suite: Suite) -> None:
    report, ours = suite.report, headline(suite)
    side, cells, steps = suite.pick((256, 1024, 400), (32, 8, 40))
    problem_file = suite.feedkill.scratch / "problem.npz"
    np.savez(problem_file, **vars(Problem.pose(suite.feedkill, side)))
    report.paragraph(
        f"{cells:,} cells of {side}x{side}, stepping alone, once compiled. Each peer is tried with "
        "one step and with two for its compiler to fuse, and its best counts. GB/s "
        "is the memory traffic that its rate implies if it fuses none."
    )
    report.table(["Peer", "Steps offered", "Rate", "GB/s", "Difference", "feedkill is, times"])
    best: dict[str, float] = {}
    for unroll, peer in product(suite.pick((1, 2), (1,)), PEERS):
        words = [peer, problem_file, suite.options.peer_device, cells, steps, unroll]
        try:
            limit = min(PEER_SECONDS, suite.feedkill.seconds_left())
            process = watch([sys.executable, "-m", "peers.batch", *map(str, words)], limit, {})
        except NotMeasuredError as error:
            report.row(peer, unroll, f"not measured: {error}", "", "", "")
            continue
        result = json.loads(process.stdout.splitlines()[-1])
        rate = result["rate"]
        best[peer] = max(best.get(peer, 0), rate)
        traffic = rate * BYTES_PER_UPDATE / 1e9
        report.keep(f"{peer} x{unroll}", result)
        report.row(result["about"], unroll, rate, traffic, result["error"], ours / rate)
    if missing := [peer for peer in PEERS if peer not in best]:
        raise NotMeasuredError(f"the target needs both peers, and lacks {' and '.join(missing)}")
    report.target("Times the faster peer", ours / max(best.values()), "at least", 5)


def few_cells(suite: Suite) -> None:
    side = suite.pick(256, 32)
    rate = {
        cells: stepping.measure(suite, "gpu", size=side, cells=cells, plain=True)[0]
        for cells in (1, 8, 60)
    }
    suite.report.keep("few_cells", rate)
    suite.report.table(
        ["Cells", "Kernel", "Rate"],
        ([cells, found["kernel"], found["updates_per_second"]] for cells, found in rate.items()),
    )
    suite.report.target("One cell", rate[1]["updates_per_second"], "at least", 1e11)


def kernels(suite: Suite) -> None:
    report, side, tuned = suite.report, suite.pick(256, 32), headline(suite)
    names = suite.pick(KERNELS, ["stream:2x2", "relay:2x2", "tile"])
    report.paragraph(
        f"The tuner chose {kernel_rates(suite)[0]['kernel']} for a full batch. `Difference` is "
        "from the CPU."
    )
    report.table(["Kernel", "Rate", "Times the tuner's", "Difference"])
    differences = []
    for kernel in names:
        try:
            result = stepping.measure(suite, "gpu", gpu_kernel=kernel, size=side, plain=True)[0]
            difference = difference_from_cpu(suite, kernel, side, time=ODD_STEPS)
        except NotMeasuredError as error:
            report.row(kernel, f"not measured: {error}", "", "")
            continue
        rate = result["updates_per_second"]
        report.keep(kernel, {"result": result, "difference": difference})
        report.row(kernel, rate, rate / tuned, difference)
        differences.append(difference)
    if differences:
        report.target("Largest difference", float(np.max(differences)), "at most", TOLERANCE)
    if lacking := len(names) - len(differences):
        raise NotMeasuredError(f"{lacking} of the {len(names)} kernels gave no result")


if __name__ == "__main__":
    parser = command_line(__doc__, limit=560)
    parser.add_argument("--peer-device", default="cuda", choices=["cuda", "cpu"], help="for peers")
    sections = [rates, few_cells, agreement, bits, pearson, sweep, peers, kernels]
    run_sections("gpu", parser, sections)
