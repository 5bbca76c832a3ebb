"""Starts as names that the command understands from any working directory."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from ._run import MANIFEST

_ENDINGS = (".npy", ".npz", ".png", ".jpg", ".jpeg")


@contextmanager
def named(start: Any, out: Path, *, is_shard: bool) -> Iterator[list[str] | None]:
    """An array becomes a file in ``out``, where the same call finds it again to resume."""
    if start is None:
        yield None
        return
    with ExitStack() as files:
        names = []
        for item in _each(start):
            if isinstance(item, str | os.PathLike):
                name = os.fspath(item)
                is_path = name.lower().endswith(_ENDINGS) or ":" in name
                names.append(str(Path(name).absolute()) if is_path else name)
            elif is_shard:
                raise ValueError(
                    "start: shards can be merged only if they name the same file; "
                    "save the array with numpy.save, and give every shard its path"
                )
            else:
                names.append(str(files.enter_context(_stored(item, out))))
        yield names


def _each(start: Any) -> list[Any]:
    if isinstance(start, str) and not os.path.isfile(start):
        return [name.strip() for name in start.split(",")]
    # A list of two-dimensional arrays is the species of one start. Those of a solid are stacked.
    is_list = isinstance(start, list | tuple) and all(
        isinstance(item, str | os.PathLike) or np.ndim(item) in (3, 4) for item in start
    )
    return list(start) if is_list else [start]


@contextmanager
def _stored(field: Any, out: Path) -> Iterator[Path]:
    array = np.ascontiguousarray(field)
    if array.dtype != np.float64:
        array = array.astype(np.float32)
    # Named after its content, it can never replace the start of another sweep.
    digest = hashlib.sha256(repr(array.shape).encode() + array.tobytes()).hexdigest()
    path = out / f"start-{digest[:16]}.npy"
    if path.exists():
        yield path
        return
    is_new_folder = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}.npy")
    np.save(partial, array)
    partial.replace(path)
    try:
        yield path
    finally:
        # A sweep that was refused, or was a dry run, leaves nothing behind.
        manifest = out / MANIFEST
        if not (manifest.exists() and path.name in manifest.read_text(encoding="utf-8")):
            path.unlink()
            if is_new_folder:
                with suppress(OSError):
                    out.rmdir()
