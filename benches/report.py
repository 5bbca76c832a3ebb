"""A Markdown report, printed and saved line by line so that a broken run keeps what it found."""

import json
import operator
from collections.abc import Iterable
from pathlib import Path

COMPARISONS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}


class Report:
    def __init__(self, out: Path, name: str) -> None:
        out.mkdir(parents=True, exist_ok=True)
        self.markdown, self.json = out / f"{name}.md", out / f"{name}.json"
        self.markdown.write_text("")
        self.records: dict[str, object] = {}

    def line(self, text: str = "") -> None:
        print(text, flush=True)
        with self.markdown.open("a") as file:
            print(text, file=file)

    def paragraph(self, text: str) -> None:
        self.line(f"\n{text}")

    def row(self, *cells: object) -> None:
        self.line("| " + " | ".join(map(number, cells)) + " |")

    def table(self, header: list[str], rows: Iterable[Iterable[object]] = ()) -> None:
        self.line()
        for cells in (header, ["---"] * len(header), *rows):
            self.row(*cells)

    def target(self, what: str, value: float, comparison: str, bar: float) -> None:
        verdict = "Met" if COMPARISONS[comparison](value, bar) else "MISSED"
        self.paragraph(f"**{verdict}.** {what}: {number(value)} (target: {comparison} {bar:g}).")

    def not_measured(self, what: str, why: object) -> None:
        self.paragraph(f"**NOT MEASURED.** {what}: {why}")

    def keep(self, name: str, record: object) -> None:
        """Saves the raw figures behind a section."""
        self.records[name] = record
        self.json.write_text(json.dumps(self.records, indent=1) + "\n")


def number(cell: object) -> str:
    return f"{cell:.4g}" if isinstance(cell, float) else str(cell)
