"""Asks a finished screen or fit for its report or a figure, without writing into its directory.

Their commands draw only into the directory of their results, so they are run again on a copy.
"""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ._command import scratch
from ._delivery import Plotted, deliver
from ._input import as_path
from ._keywords import StrPath
from ._request import Request

_LEFT_OUT = shutil.ignore_patterns("figures", "kept", "parts", ".lock")


@contextmanager
def reported(
    request: Request, directory: Path, options: Mapping[str, object]
) -> Iterator[dict[str, Any]]:
    """Yields what the command prints as JSON. Its figures last until the block ends."""
    with scratch() as folder:
        copy = folder / "results"
        shutil.copytree(directory, copy, ignore=_LEFT_OUT, copy_function=_link_or_copy)
        yield json.loads(request.run({**request.running, **options, "json": True, "out": copy}))


def redraw(
    request: Request,
    directory: Path,
    figure: str | None,
    keywords: Mapping[str, Any],
    out: StrPath | None,
    ax: object = None,
) -> Plotted:
    """Delivers the figure of this name, or else the last one."""

    def draw(format: str, options: dict[str, Any]) -> tuple[str, bytes]:
        with reported(request, directory, options | {"format": format}) as report:
            files = {Path(it).stem: Path(it) for it in report["figures"]}
            if not files:
                raise ValueError(f"the {request.command} in {directory} has nothing to draw")
            name = list(files)[-1] if figure is None else figure
            if name not in files:
                raise ValueError(
                    f'figure: this {request.command} has no "{name}"; give {" or ".join(files)}'
                )
            return name, files[name].read_bytes()

    return deliver(draw, figure, keywords, None if out is None else as_path("out", out), ax)


def _link_or_copy(source: str, target: str) -> None:
    # A table may be very large, and the command never changes one in place.
    if source.endswith((".parquet", ".parquet.copy")):
        with suppress(OSError):
            Path(target).symlink_to(source)
            return
    shutil.copyfile(source, target)
