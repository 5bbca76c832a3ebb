"""The time to a labelled map, and its labels, beside those of an earlier build in the same run.

python benches/maps.py --earlier PATH/TO/feedkill [--keep DIR] [SECTION ...]
"""

import argparse
import resource
import subprocess
import tempfile
import tomllib
from pathlib import Path

import polars as pl

from binary import BINARY, CHECKOUT, spelt

CONFIDENT = 0.9
SCHNAKENBERG = [
    *("--equation=u=lap(u) + a - u + u^2*v", "--equation=v=20*lap(v) + b - u^2*v"),
    *("--set=a=0.02:0.3:0.04", "--set=b=0.6:2:0.2"),
]


def unseen_cases() -> dict[str, list[str]]:
    def flags(case: dict[str, object]) -> list[str]:
        words = []
        for key, value in case.items():
            if isinstance(value, list):
                words += [f"--{key.removesuffix('s')}={item}" for item in value]
            elif key != "pattern":
                words += spelt(f"--{key}", value)
        return words

    cases = tomllib.loads((CHECKOUT / "data/unseen.toml").read_text())
    return {name: flags(case) for name, case in cases.items()}


SECTIONS = {
    "brusselator": {"brusselator": ["--model=brusselator", "--set=a=2:6:0.5", "--set=b=4:16:1"]},
    "schnakenberg": {"schnakenberg": SCHNAKENBERG},
    "unseen": unseen_cases(),
}


def sweep(binary: Path, flags: list[str], out: Path) -> tuple[float, pl.DataFrame]:
    """Returns the processor seconds of the whole command, and its table."""
    note = out.with_suffix(".seconds")
    if not note.exists():
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [binary, "sweep", *flags, "--no-figures", "--backend=cpu", "--out", out]
        subprocess.run(command, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        note.write_text(str(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime))
    return float(note.read_text()), pl.read_parquet(out / "cells.parquet")


def compare(name: str, earlier: Path, kept: Path, scratch: Path) -> None:
    totals, confident, same = [0.0, 0.0], 0, 0
    for case, flags in SECTIONS[name].items():
        before, old = sweep(earlier, flags, kept / case)
        now, new = sweep(BINARY, flags, scratch / case)
        totals = [totals[0] + before, totals[1] + now]
        print(f"  {case}: {before:.2f} s before, and {now:.2f} s now ({before / now:.1f} times)")
        both = old.join(new, on="cell", suffix="_now").filter(pl.col("confidence") >= CONFIDENT)
        others = both.filter(pl.col("pattern").ne_missing(pl.col("pattern_now")))
        confident, same = confident + len(both), same + len(both) - len(others)
        for row in others.iter_rows(named=True):
            print(
                f"    cell {row['cell']}: {row['pattern']} before, and now {row['pattern_now']} "
                f"({row['confidence_now']:.2f}) at t = {row['t_end_now']:.4g}, "
                f"where it was {row['t_end']:.4g}"
            )
    print(
        f"{name}: {totals[0]:.1f} s before, and {totals[1]:.2f} s now, which is "
        f"{totals[0] / totals[1]:.1f} times as fast. {same} of {confident} confident labels are kept."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(SECTIONS))
    parser.add_argument("--earlier", type=Path, required=True, help="the other binary")
    parser.add_argument("--keep", type=Path, help="keep its runs here, and reuse any that are")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        kept = arguments.keep or Path(scratch) / "earlier"
        kept.mkdir(parents=True, exist_ok=True)
        for name in arguments.sections:
            compare(name, arguments.earlier, kept, Path(scratch))


if __name__ == "__main__":
    main()
