"""Finds the starts and the parameters that a sweep takes from its keywords and from other specs.

A file that cannot be read is passed over, since the command explains what is wrong with it.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from ._command import call
from ._contents import MANIFEST
from ._flags import TABLES, is_model_name
from ._record import read_checked

#: This has a spec's keys, and the folder from which its relative paths start.
Spec: TypeAlias = tuple[dict[str, Any], Path]


def in_force(keys: dict[str, Any], file: Path | None, extended: Path | None) -> list[Spec]:
    """Returns the keywords, and then the specs that they override, in order of precedence."""
    specs = [(keys, Path())]
    if file is not None:
        specs.append(_read(file, Path.read_bytes))
    if extended is not None:
        specs.append(_read(extended / MANIFEST, read_checked))
    return specs


def start_paths(specs: list[Spec]) -> list[Path]:
    """Returns the starts of the first spec that has any, and treats each as a path."""
    for keys, folder in specs:
        if starts := keys.get("start"):
            return [folder / str(it) for it in (starts if isinstance(starts, list) else [starts])]
    return []


def possible_parameters(specs: list[Spec]) -> set[str]:
    """Returns every word of the models and expressions, with those of a run that is the start."""
    starts = (str(start).rpartition(":") for start in start_paths(specs))
    runs = [Path(run, MANIFEST) for run, _, cell in starts if run and cell.isdigit()]
    texts = []
    for keys, folder in (*specs, *(_read(run, read_checked) for run in runs)):
        tables = [keys.get(key, "") for key in ("model", "shape", "growth", *TABLES)]
        with suppress(OSError, ValueError):
            if is_model_name(model := tables[0]):
                tables[0] = model and call(["models", model])
            elif isinstance(model, str):
                tables[0] = (folder / model).read_text(encoding="utf-8", errors="replace")
        texts.append(json.dumps(tables, ensure_ascii=False))
    return set(re.findall(r"\w+", re.sub(r"\\[nt]", " ", " ".join(texts))))


def _read(path: Path, read: Callable[[Path], bytes]) -> Spec:
    with suppress(OSError, ValueError):
        match json.loads(read(path)):
            case {"spec": dict(keys)} | dict(keys):
                return keys, path.parent
    return {}, path.parent
