"""Finds the version of this package."""

import tomllib
from contextlib import suppress
from importlib import metadata
from pathlib import Path


def version() -> str:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version("feedkill")
    # In a source folder this file is python/feedkill/_version.py.
    with suppress(OSError, LookupError, ValueError):
        cargo = Path(__file__).resolve().parents[2] / "Cargo.toml"
        package = tomllib.loads(cargo.read_text(encoding="utf-8"))["package"]
        if package["name"] == "feedkill":
            return str(package["version"])
    return "0+unknown"
