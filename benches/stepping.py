"""The rates of `feedkill bench`, each against the headline."""

import json
from typing import Any

from binary import Flags
from suite import Suite

Measurement = dict[str, Any]


def measure(suite: Suite, backend: str, **flags: Any) -> list[Measurement]:
    """The first is the headline: the best kernel on Pearson's mesh."""
    small: Flags = suite.pick({}, {"size": [32, 48], "cells": 2, "seconds": 0.01})
    process = suite.feedkill("bench", json=True, backend=backend, **(small | flags))
    return list(json.loads(process.stdout)["results"])


def report_cliffs(suite: Suite, results: list[Measurement]) -> None:
    def share(result: Measurement) -> float:
        return float(result["updates_per_second"] / results[0]["updates_per_second"])

    def case(result: Measurement) -> str:
        return "{size}, {stencil}-point, {case}".format(**result)

    suite.report.keep("rates", results)
    suite.report.table(["Case", "Kernel", "Cells", "Threads", "Rate", "Share of the first"])
    for result in results:
        hardware = result["kernel"], result["cells"], result["threads"] or ""
        suite.report.row(case(result), *hardware, result["updates_per_second"], share(result))
    # Rows for older instruction sets or more threads are other hardware, not other problems.
    others = [
        result
        for result in results
        if case(result) != case(results[0]) and result["threads"] == results[0]["threads"]
    ]
    worst = min(others, key=share)
    suite.report.target(
        f"Share kept by the worst case ({case(worst)})", share(worst), "at least", 0.5
    )
