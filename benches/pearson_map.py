"""The whole of `feedkill pearson`, figures included."""

import re
from typing import Any

from binary import Flags, Run, mesh
from stopwatch import NotMeasuredError
from suite import Suite


def reproduce(suite: Suite, most_seconds: float, **hardware: Any) -> Run:
    small: Flags = suite.pick({}, {"quick": True, "time": 100, **mesh(32)})
    run = suite.feedkill.run("pearson", **hardware, **small)
    report, process = suite.report, run.process
    report.keep("pearson", run.raw())
    score = re.search(r"Figure 3: (\d+)/\d+ accepted, (\d+)/", process.stdout)
    if score is None:
        raise NotMeasuredError("`feedkill pearson` printed no score")
    accepted, own = map(int, score.groups())
    sweeping = run.manifest["timings"]["wall_seconds"]
    report.table(
        ["Seconds", "Of which the sweep", "Rate", "Peak MiB", "Accepted", "Pearson's own label"],
        [[process.seconds, sweeping, run.rate, process.peak_mib, accepted, own]],
    )
    report.target("Seconds for `feedkill pearson`", process.seconds, "under", most_seconds)
    report.target("Points of Figure 3 accepted, of 63", accepted, "at least", 60)
    return run
