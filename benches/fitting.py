"""How often the intervals of `feedkill fit` hold the truth, on photographs of simulated fields."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter

from suite import Suite, command_line, run_sections


@dataclass(frozen=True)
class Problem:
    model: str
    #: The ends of each range, and whether it is logarithmic. The first parameter sets the pattern.
    ranges: dict[str, tuple[float, float, bool]]
    fixed: dict[str, float] = field(default_factory=dict)

    def flags(self) -> dict[str, object]:
        each = self.ranges.items()
        return self.fixed | {
            name: f"{'log:' * is_log}{low}:{high}" for name, (low, high, is_log) in each
        }

    def value(self, name: str, share: float) -> float:
        low, high, is_log = self.ranges[name]
        return float(low * (high / low) ** share if is_log else low + (high - low) * share)

    def share(self, name: str, value: float) -> float:
        low, high, is_log = self.ranges[name]
        return float(
            np.log(value / low) / np.log(high / low) if is_log else (value - low) / (high - low)
        )


PROBLEMS = [
    Problem(
        "gierer-meinhardt", {"K": (0.01, 0.3, False), "Dv": (40, 200, True)}, {"a": 0.01, "c": 1.2}
    ),
    Problem("brusselator", {"b": (6.5, 16, False), "Dv": (14, 32, True)}),
    Problem("swift-hohenberg", {"g": (-1.2, 1.2, False), "r": (0.1, 0.6, False)}),
]


def photograph(u: NDArray[np.float64], path: Path, random: np.random.Generator) -> float:
    """Crops, blurs, lights and compresses a field. Returns the share of its width that is kept."""
    side = len(u)
    shares = np.roll((u - u.min()) / np.ptp(u), random.integers(side, size=2), (0, 1))
    height, width = (side * random.uniform(0.6, 0.9, 2)).astype(int)
    zoom = random.uniform(300, 600) / width
    size = (round(zoom * width), round(zoom * height))
    large = Image.fromarray(np.float32(shares[:height, :width])).resize(
        size, Image.Resampling.BICUBIC
    )
    blurred = gaussian_filter(np.asarray(large), random.uniform(0.002, 0.008) * zoom * side)
    y, x = np.mgrid[-1 : 1 : size[1] * 1j, -1 : 1 : size[0] * 1j]
    tilt = random.uniform(-0.12, 0.12, 2)
    light = (1 + tilt[0] * x + tilt[1] * y) * (1 - random.uniform(0.05, 0.15) * (x**2 + y**2))
    seen = 0.8 * light * (0.2 + 0.8 * blurred) + random.normal(0, 0.01, blurred.shape)
    Image.fromarray(np.uint8(255 * seen.clip(0, 1))).save(
        path, quality=int(random.integers(60, 90))
    )
    return float(width / side)


def intervals(suite: Suite) -> None:
    report, options = suite.report, suite.options
    random, held, widths = np.random.default_rng(options.seed), [], []
    report.table(["Model", "Pattern", "Parameter", "Truth", "Best", "Low", "High", "Width", "Held"])
    for problem in PROBLEMS:
        done = 0
        while done < suite.pick(options.pictures, 1):
            truth = {
                name: problem.value(name, random.uniform(0.03, 0.97)) for name in problem.ranges
            }
            run = suite.feedkill.sweep(
                model=problem.model, set=problem.fixed | truth, seed=random.integers(1, 10**6)
            )
            row = run.table().row(0, named=True)
            if row["pattern"] in ("uniform", "unclassified", "localised"):
                continue
            picture = run.path.parent / "picture.jpg"
            kept = photograph(run.field(0)[0], picture, random)
            flags = {
                "model": problem.model,
                "set": problem.flags(),
                "json": True,
                "no_figures": True,
            }
            flags |= {"picture_width": kept * row["length"]} if options.with_width else {}
            found = json.loads(
                suite.feedkill("fit", picture, out=run.path.parent / "fit", **flags).stdout
            )
            verdicts = []
            for name, it in found["parameters"].items():
                width = problem.share(name, it["high"]) - problem.share(name, it["low"])
                verdicts.append((it["low"] <= truth[name] <= it["high"], width))
                numbers = (truth[name], it["best"], it["low"], it["high"], width)
                pattern = row["pattern"] + ("" if found["resembles"] else ", not found")
                pattern += ", inverted" * found["inverted"] + f", as {found['species']}"
                report.row(
                    problem.model, pattern, name, *(f"{it:.3g}" for it in numbers), verdicts[-1][0]
                )
            held.append([it[0] for it in verdicts])
            widths.append([it[1] for it in verdicts])
            done += 1
    report.keep("intervals", {"held": held, "widths": widths})
    for index, what in enumerate(("the parameter that sets the pattern", "the other parameter")):
        count = sum(it[index] for it in held)
        report.target(
            f"Of {len(held)} intervals of {what}, those that hold the truth",
            count,
            "at least",
            len(held) * 5 / 6,
        )
    first, second = (median(it[index] for it in widths) for index in (0, 1))
    report.target("The median width of the first, as a share of its range", first, "at most", 1 / 3)
    report.paragraph(f"The median width of the other is {second:.2f}.")


def cost(suite: Suite) -> None:
    """A fit beside a map of 300 cells over the same ranges, in processor seconds."""
    random = np.random.default_rng(suite.options.seed)
    suite.report.table(["Model", "Fit", "Map of 300 cells"])
    ratios = []
    for problem in PROBLEMS:
        whole = suite.feedkill.sweep(
            model=problem.model, set=problem.flags(), sample=suite.pick(300, 30)
        )
        patterned = whole.table()["pattern"].is_in(["spots", "holes", "stripes"]).arg_true()
        picture = whole.path.parent / "picture.jpg"
        photograph(whole.field(patterned[len(patterned) // 2])[0], picture, random)
        flags = {"model": problem.model, "set": problem.flags(), "no_figures": True}
        fit = suite.feedkill("fit", picture, out=whole.path.parent / "fit", **flags)
        suite.report.row(problem.model, fit.processor_seconds, whole.process.processor_seconds)
        ratios.append(fit.processor_seconds / whole.process.processor_seconds)
    suite.report.target("The greatest ratio", max(ratios), "at most", 1)


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--seed", type=int, default=2, help="of the truths and the photographs")
    parser.add_argument("--pictures", type=int, default=10, help="for each model")
    parser.add_argument(
        "--with-width", action="store_true", help="tell each fit its picture's width"
    )
    run_sections("fitting", parser, [intervals, cost])
