"""Parses the manifests and the tables of a directory, with errors that name the file."""

import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from ._command import decoded
from ._record import Damaged, read_checked

# Without its manifest, the command cannot tell that a directory holds the work that is asked for.
_MANIFEST_CURE = "restore it, or run the command that made it again with another directory as out"


def read_manifest(path: Path, newest: int, keys: Collection[str]) -> dict[str, Any]:
    """Reads a manifest, which must have these ``keys`` and a format of at most ``newest``."""
    # The version comes first, since the files of a later format might look damaged.
    with suppress(OSError):
        _refuse_later_format(path, path.read_bytes(), newest)
    data = read_checked(path, _MANIFEST_CURE)
    _refuse_later_format(path, data, newest)
    try:
        manifest = json.loads(data)
    except ValueError as error:
        raise Damaged.at(path, f"cannot be read as JSON ({error})", _MANIFEST_CURE) from error
    for key in keys:
        if not isinstance(manifest, dict) or key not in manifest:
            raise Damaged.at(path, f'has no "{key}"', _MANIFEST_CURE)
    return dict(manifest)


def read_table(path: Path) -> pl.DataFrame:
    data = read_checked(path)
    try:
        return pl.read_parquet(data)
    # A table that is not on record reaches polars unchecked, and a panic is no Exception.
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise Damaged.at(path, f"cannot be read as a table ({error})") from error


def _refuse_later_format(path: Path, data: bytes, newest: int) -> None:
    match decoded(data):
        case {"format_version": int(version)} if version > newest:
            raise ValueError(
                f"{path} has format version {version}, "
                f"and this release reads up to {newest}; upgrade feedkill"
            )
