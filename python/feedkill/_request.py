"""Holds a call of a command as plain data, which this process or any Dask worker can run."""

import errno
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _specs, _starts
from ._arrays import length_of
from ._command import File, Listener, call
from ._flags import flags, spec_keys
from ._input import as_path, converting
from ._keywords import FigureKeywords, Hits, RunningKeywords, StrPath
from ._points import as_rows
from ._stored_starts import check_intact, removing_unused


@dataclass(frozen=True)
class Request:
    command: str
    #: These arguments say what the work is, and the flags below say how to run and draw it.
    arguments: list[str | File]
    running: dict[str, object]
    figures: dict[str, object]

    def run(self, options: Mapping[str, object], listen: Listener | None = None) -> str:
        """Runs the command with ``options`` as further flags, and returns what it prints."""
        progress = flags({"progress": "json" if listen else None})
        try:
            return call([self.command, *self.arguments, *flags(options), *progress], listen)
        except OSError as error:
            if error.errno != errno.E2BIG:
                raise
            if self.command != "sweep":
                raise ValueError(
                    f"the values of this {self.command} are too long for a command line; "
                    'write a grid as a range like "0:1:0.001"'
                ) from error
            raise ValueError(
                "the keywords that override a spec file are too long for a command line; "
                'write an axis as a range like "0:1:0.001", put it in the file, '
                "or give the spec's keys as keywords in place of the file"
            ) from error


@contextmanager
def requested(
    spec: StrPath | None, out: Path, keywords: Mapping[str, Any], *, extend: bool = False
) -> Iterator[Request]:
    """Yields the request, after saving any starts that were in memory into ``out``."""
    file = None if spec is None else as_path("spec", spec).absolute()
    given, running, figures = _grouped(keywords)
    if file is None and not extend:
        if "length" not in given:
            given["length"] = length_of(given.get("start"))
        if isinstance(given.get("points"), Hits) and not {"model", "equation"} & given.keys():
            given = given["points"]._model_keywords() | given
    with _with_named_starts(given, out) as given:
        yield Request("sweep", _arguments(file, given, out if extend else None), running, figures)


@contextmanager
def requested_by_flags(
    command: str, operands: list[str | File], out: Path, keywords: Mapping[str, Any]
) -> Iterator[Request]:
    """Does the same for a command that reads no spec, and takes each keyword as a flag."""
    given, running, figures = _grouped(keywords)
    if "length" not in given:
        given["length"] = length_of(given.get("start"))
    with _with_named_starts(given, out) as given:
        check_intact(map(Path, given.get("start", ())))
        yield Request(command, [*operands, *flags(given)], running, figures)


def _grouped(keywords: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    """Separates the keywords that say what the work is, how to run it, and how to draw it."""
    given = {name: value for name, value in keywords.items() if value is not None}
    running, figures = (
        {name: given.pop(name) for name in group.__annotations__ if name in given}
        for group in (RunningKeywords, FigureKeywords)
    )
    return given, running, figures


@contextmanager
def _with_named_starts(given: dict[str, Any], out: Path) -> Iterator[dict[str, Any]]:
    if "start" not in given:
        yield given
        return
    with removing_unused(out):
        yield given | {"start": _starts.names(given["start"], None if "shard" in given else out)}


def _arguments(file: Path | None, given: dict[str, Any], extended: Path | None) -> list[str | File]:
    keys, points = spec_keys(given | {"points": None}), given.get("points")
    specs = _specs.in_force(keys, file, extended)
    check_intact(_specs.start_paths(specs))
    rows = None
    if isinstance(points, Hits):
        points = points._hits_file()
    if isinstance(points, str | os.PathLike):
        keys["points"] = str(Path(points).absolute())
    elif points is not None:
        with converting("points", points):
            rows = as_rows(points, _specs.possible_parameters(specs))
    if file is None:
        if isinstance(keys.get("no_early_stop"), bool):
            # This is the one flag whose key in a spec has another name.
            keys["early_stop"] = not keys.pop("no_early_stop")
        # A file can hold axes that are too long for a command line.
        return [File("keywords", json.dumps({"points": rows} | keys).encode())]
    if off := [name for name, value in keys.items() if value is False]:
        raise ValueError(
            f"{off[0]}=False cannot override a spec file, because no flag turns a switch off; "
            "leave it out, or give the spec's keys as keywords in place of the file"
        )
    if rows is not None:
        keys["points"] = File("points.json", json.dumps(rows).encode())
    # They go as flags, because the command knows which keys of the file each replaces.
    return [str(file), *flags(keys)]
