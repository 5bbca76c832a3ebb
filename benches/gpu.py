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
#: A sweep steps this far between early-stop checks.
ROUND_STEPS = 1000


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
        rows.append([kernel or "default", side, stencil, boundary, dt, errors[-1]])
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


def kernels(suite: Suite) -> None:
    def streamed(shape: tuple[int, int]) -> float:
        return 1 - ROUND_STEPS % (2 * shape[0] * shape[1]) / ROUND_STEPS

    # Those that fill a sweep's rounds go first, in case the time runs out.
    shapes = sorted(product(range(4, 7), range(2, 9)), key=streamed, reverse=True)
    variants = {"tile": 0.0} | {
        "stream:{}x{}".format(*shape): streamed(shape) for shape in suite.pick(shapes, [(2, 2)])
    }
    report, side, default = suite.report, suite.pick(256, 32), headline(suite)
    report.paragraph(
        f"The default is {kernel_rates(suite)[0]['kernel']}. A streaming pass takes 2 x stages x "
        "subgroups steps, and the tile kernel takes what is left: `Streamed` is the share of a "
        f"sweep's {ROUND_STEPS}-step round that passes fill. `Difference` is from the CPU."
    )
    report.table(["Kernel", "Streamed", "Rate", "Times the default", "Slowest case", "Difference"])
    differences = []
    for kernel, share in variants.items():
        try:
            results = stepping.measure(suite, "gpu", gpu_kernel=kernel, size=side)
            difference = difference_from_cpu(suite, kernel, side, time=ODD_STEPS)
        except NotMeasuredError as error:
            report.row(kernel, share, f"not measured: {error}", "", "", "")
            continue
        found = [result["updates_per_second"] for result in results]
        report.keep(kernel, {"results": results, "difference": difference})
        report.row(kernel, share, found[0], found[0] / default, min(found), difference)
        differences.append(difference)
    if differences:
        report.target("Largest difference", float(np.max(differences)), "at most", TOLERANCE)
    if lacking := len(variants) - len(differences):
        raise NotMeasuredError(f"{lacking} of the {len(variants)} kernels gave no result")


if __name__ == "__main__":
    parser = command_line(__doc__, limit=560)
    parser.add_argument("--peer-device", default="cuda", choices=["cuda", "cpu"], help="for peers")
    run_sections("gpu", parser, [rates, agreement, bits, pearson, sweep, peers, kernels])
