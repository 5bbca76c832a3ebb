"""Holds a call of ``sweep`` as plain data, which any Dask worker can turn into arguments."""

import errno
import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from . import _model
from ._command import scratch
from ._contents import MANIFEST
from ._flags import assignments, flags, is_table, texts
from ._input import as_path, by_name, converting
from ._keywords import FigureKeywords, RunningKeywords, StrPath
from ._points import as_json
from ._record import read_checked
from ._stored_starts import check_intact


class _Spec(NamedTuple):
    keys: Mapping[str, Any]
    #: The spec's relative paths start from this folder.
    folder: Path


@dataclass(frozen=True)
class Request:
    spec_file: Path | None
    keys: dict[str, Any]
    points_json: str | None
    running: dict[str, object]
    figures: dict[str, object]

    @classmethod
    def of(
        cls, spec_file: StrPath | None, keywords: Mapping[str, Any], extended: Path | None
    ) -> Self:
        given = {name: value for name, value in keywords.items() if value is not None}
        running, figures = (
            {name: given.pop(name) for name in group.__annotations__ if name in given}
            for group in (RunningKeywords, FigureKeywords)
        )
        points, points_json = given.pop("points", None), None
        file = None if spec_file is None else as_path("spec", spec_file).absolute()
        keys = {}
        for name, value in given.items():
            with converting(name, value):
                keys[name] = _key(name, value)
        specs = [_Spec(keys, Path()), *_inherited_specs(file, extended)]
        check_intact(_start_paths(specs))
        if isinstance(points, str | os.PathLike):
            keys["points"] = str(Path(points).absolute())
        elif points is not None:
            parameters = _possible_parameters(specs)
            with converting("points", points):
                points_json = as_json(points, parameters)
        if file is None and isinstance(keys.get("no_early_stop"), bool):
            # This is the one flag whose key in a spec has another name.
            keys["early_stop"] = not keys.pop("no_early_stop")
        if file and (off := [name for name, value in keys.items() if value is False]):
            raise ValueError(
                f"{off[0]}=False cannot override a spec file, because no flag turns a switch off; "
                "leave it out, or give the spec's keys as keywords in place of the file"
            )
        return cls(file, keys, points_json, running, figures)

    @contextmanager
    def command(self, **more: object) -> Iterator[list[str]]:
        """Yields the arguments, with ``more`` flags. The files they name last for the block."""
        with scratch() as folder:
            keys = dict(self.keys)
            if self.points_json is not None:
                points = folder / "points.json"
                points.write_text(self.points_json, encoding="utf-8")
                keys["points"] = str(points)
            if self.spec_file is None:
                # A file can hold axes that are too long for a command line.
                spec = folder / "keywords"
                spec.write_text(json.dumps(keys), encoding="utf-8")
                yield ["sweep", str(spec), *flags(more)]
            else:
                # They go as flags, because the command knows which keys of the file each replaces.
                overrides = _model.flags_with_model(keys | more, folder)
                try:
                    yield ["sweep", str(self.spec_file), *overrides]
                except OSError as error:
                    if error.errno != errno.E2BIG:
                        raise
                    raise ValueError(
                        "the keywords that override a spec file are too long for a command line; "
                        'write an axis as a range like "0:1:0.001", put it in the file, '
                        "or give the spec's keys as keywords in place of the file"
                    ) from error


def _key(name: str, value: Any) -> Any:
    if name == "model":
        return _model.source(value)
    if isinstance(value, bool | np.bool_):
        return bool(value)
    # As a list, an item may hold a comma.
    if name in ("start", "track"):
        return assignments(name, value)
    if is_table(name, value):
        if name == "set":
            axes = by_name(name, value).items()
            return {key: _values(axis) for key, axis in axes if axis is not None}
        return _model.plain_table(name, value)
    return _values(value)


def _values(value: object) -> str | list[str]:
    items = texts(value)
    return items[0] if len(items) == 1 else items


def _inherited_specs(spec_file: Path | None, extended: Path | None) -> list[_Spec]:
    """Returns the specs that the keywords override. The first takes precedence over the second."""
    specs = [] if spec_file is None else [_spec_in(spec_file.parent, spec_file.read_bytes)]
    return specs if extended is None else [*specs, _spec_of_run(extended)]


def _spec_of_run(run: Path) -> _Spec:
    return _spec_in(run, lambda: read_checked(run, MANIFEST))


def _spec_in(folder: Path, read: Callable[[], bytes]) -> _Spec:
    # The command explains a file that cannot be read.
    with suppress(OSError, ValueError):
        match json.loads(read()):
            case {"spec": dict(keys)} | dict(keys):
                return _Spec(keys, folder)
    return _Spec({}, folder)


def _start_paths(specs: list[_Spec]) -> list[Path]:
    """Returns the starts of the first spec that has any, and treats each as a path."""
    for keys, folder in specs:
        if starts := keys.get("start"):
            return [folder / str(it) for it in (starts if isinstance(starts, list) else [starts])]
    return []


def _possible_parameters(specs: list[_Spec]) -> set[str]:
    """A model comes from the keywords, the spec file, or a run that is extended or is the start."""
    starts = (str(start).rpartition(":") for start in _start_paths(specs))
    runs = [_spec_of_run(Path(run)) for run, _, cell in starts if run and cell.isdigit()]
    return {word for spec in (*specs, *runs) for word in _model.words(*spec)}
