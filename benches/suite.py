"""The command line that the benchmarks share: named sections, run into one report."""

import logging
import platform
import sys
import time
from argparse import ArgumentDefaultsHelpFormatter, ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from binary import BINARY, CHECKOUT, Feedkill
from report import Report
from stopwatch import NotMeasuredError

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Suite:
    feedkill: Feedkill
    report: Report
    options: Namespace

    def pick(self, full: T, quick: T) -> T:
        return quick if self.options.quick else full


Section = Callable[[Suite], None]


def command_line(description: str | None, limit: float = 86_400) -> ArgumentParser:
    parser = ArgumentParser(description=description, formatter_class=ArgumentDefaultsHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to check the script")
    parser.add_argument(
        "--out", type=Path, default=CHECKOUT / "out/benches", help="for the report and raw JSON"
    )
    parser.add_argument("--limit", type=float, default=limit, help="seconds for the whole run")
    return parser


def run_sections(name: str, parser: ArgumentParser, sections: Sequence[Section]) -> None:
    """A section that fails is reported, the others still run, and the exit status is 1."""
    known = {section.__name__: section for section in sections}
    parser.add_argument("sections", nargs="*", default=list(known), help="which to run")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(known):
        parser.error(f"no section is called {unknown.pop()}; choose from {', '.join(known)}")
    if not BINARY.is_file():
        parser.error(f"{BINARY} is missing; run `cargo build --release`, or set FEEDKILL_BIN")

    started, failed = time.monotonic(), False
    with TemporaryDirectory(prefix="feedkill-bench-") as scratch:
        feedkill = Feedkill(Path(scratch), started + options.limit)
        suite = Suite(feedkill, Report(options.out, name), options)
        introduce(suite, name)
        for title in options.sections:
            suite.report.paragraph(f"## {title}")
            try:
                known[title](suite)
            except Exception as error:
                if not isinstance(error, NotMeasuredError):
                    logging.getLogger(name).exception("the section %s broke", title)
                suite.report.not_measured(f"The rest of `{title}`", error)
                failed = True
    suite.report.paragraph(f"All this took {time.monotonic() - started:.0f} s.")
    sys.exit(int(failed))


def introduce(suite: Suite, name: str) -> None:
    version, devices = (suite.feedkill(word).stdout.strip() for word in ("--version", "devices"))
    setting = f"{version}, {time.strftime('%Y-%m-%d')}, {platform.system()} {platform.machine()}"
    suite.report.line(f"# Benchmark: {name}")
    suite.report.paragraph(f"{setting}. Rates are updates (one mesh point, one step) a second.")
    suite.report.paragraph(f"```\n{devices}\n```")
    suite.report.keep(
        "setting", {"what": setting, "devices": devices, "quick": suite.options.quick}
    )
    if suite.options.quick:
        suite.report.paragraph("**A quick check of the script: no figure or verdict counts.**")
