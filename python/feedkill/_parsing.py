"""Parses the manifests and the tables of a directory, with errors that name the file."""

import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from ._record import Damaged, read_checked

# Without its manifest, the command cannot tell that a directory holds the work that is asked for.
_MANIFEST_CURE = "restore it, or run the command that made it again with another directory as out"


def read_manifest(root: Path, name: str, newest: int, keys: Collection[str]) -> dict[str, Any]:
    """Reads a manifest, which must have these ``keys`` and a format of at most ``newest``."""
    # The version comes first, since the files of a later format might look damaged.
    manifest = None
    with suppress(OSError, ValueError):
        manifest = json.loads((root / name).read_bytes())
    _refuse_later_format(root / name, manifest, newest)
    data = read_checked(root, name, _MANIFEST_CURE)
    try:
        manifest = json.loads(data)
    except ValueError as error:
        fault = f"cannot be read as JSON ({error})"
        raise Damaged.at(root / name, fault, _MANIFEST_CURE) from error
    _refuse_later_format(root / name, manifest, newest)
    for key in keys:
        if not isinstance(manifest, dict) or key not in manifest:
            raise Damaged.at(root / name, f'has no "{key}"', _MANIFEST_CURE)
    return dict(manifest)


def read_table(root: Path, name: str) -> pl.DataFrame:
    data = read_checked(root, name)
    try:
        return pl.read_parquet(data)
    # A table that is not on record reaches polars unchecked, and a panic is no Exception.
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise Damaged.at(root / name, f"cannot be read as a table ({error})") from error


def _refuse_later_format(path: Path, manifest: object, newest: int) -> None:
    match manifest:
        case {"format_version": int(version)} if version > newest:
            raise ValueError(
                f"{path} has format version {version}, "
                f"and this release reads up to {newest}; upgrade feedkill"
            )
