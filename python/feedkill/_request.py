"""A call of ``sweep`` as plain text, which any machine can turn into the command's arguments."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ._flags import flags, texts
from ._keywords import FigureKeywords, RunningKeywords, StrPath
from ._points import as_json


@dataclass(frozen=True)
class Request:
    spec_file: Path | None
    keys: dict[str, object]
    points_json: str | None
    running: dict[str, object]
    figures: dict[str, object]

    @classmethod
    def of(cls, spec_file: StrPath | None, keywords: Mapping[str, Any]) -> Self:
        given = {name: value for name, value in keywords.items() if value is not None}
        running, figures = (
            {name: given.pop(name) for name in group.__annotations__ if name in given}
            for group in (RunningKeywords, FigureKeywords)
        )
        points_json = None
        if isinstance(given.get("points"), str | os.PathLike):
            given["points"] = Path(given["points"]).absolute()
        elif "points" in given:
            points_json = as_json(given.pop("points"))
        keys = {name: _key(value) for name, value in given.items()}
        # This flag is no switch: it takes true or false.
        if isinstance(scale_start := keys.get("scale_start"), bool):
            keys["scale_start"] = json.dumps(scale_start)
        if spec_file is None:
            return cls(None, keys, points_json, running, figures)
        if off := [name for name, value in keys.items() if value is False]:
            raise ValueError(
                f"{off[0]}=False cannot override a spec file, because no flag turns a switch off; "
                "leave it out, or give the spec's keys as keywords in place of the file"
            )
        return cls(Path(spec_file).absolute(), keys, points_json, running, figures)

    @contextmanager
    def command(self, **more: object) -> Iterator[list[str]]:
        """The arguments that run this sweep with ``more`` flags. They last as long as the block."""
        with tempfile.TemporaryDirectory(prefix="feedkill-") as folder:
            keys = dict(self.keys)
            if self.points_json is not None:
                points = Path(folder, "points.json")
                points.write_text(self.points_json, encoding="utf-8")
                keys["points"] = str(points)
            if self.spec_file is None:
                # A file has room for axes that a command line has not.
                spec = Path(folder, "keywords")
                spec.write_text(json.dumps(keys), encoding="utf-8")
                yield ["sweep", str(spec), *flags(more)]
            else:
                yield ["sweep", str(self.spec_file), *flags(keys | more)]


def _key(value: object) -> object:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    items = texts(value)
    return items[0] if len(items) == 1 else items
