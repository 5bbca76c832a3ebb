"""Reads the record of what feedkill wrote into a directory, and checks files against it.

A record is a log of JSON lines in the folder ``.feedkill``. Each line has a path, a fingerprint
of that file, and a checksum of its own. A later line for a path replaces an earlier one.
"""

import hashlib
import json
import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from ._warnings import warn

PRIVATE = ".feedkill"
RESULTS = "results.jsonl"
#: A directory of results has one of these manifests.
OWNERS = ("run.json", "continuation.json", "screen.json")
CHANGED = "has been edited or damaged since feedkill wrote it"
CURE = "restore it, or run the command that made it again, which mends it"
#: An entry of a shard's index has an offset and a length, each of 64 bits.
ENTRY_BYTES = 16
_CHECKSUM_KEY = b',"(checksum)":"'
_CHECKSUM_DIGITS = 16
_RETRY_SECONDS = (0.02, 0.1)

#: A fingerprint recognises a file. Its ``kind`` is ``whole``, ``shard`` or ``journal``.
Fingerprint: TypeAlias = dict[str, Any]
_T = TypeVar("_T")


class Damaged(ValueError):
    """A stored file is missing, or is not as feedkill wrote it."""

    @classmethod
    def at(cls, path: Path, fault: str | None = None, cure: str = CURE) -> "Damaged":
        return cls(f"{path} {fault or _fault(path)}; {cure}")


class Record:
    """Holds a record as it was when it was read. A record that does not exist is empty."""

    def __init__(self, root: Path, name: str = RESULTS) -> None:
        self.root, self.path = root, root / PRIVATE / name
        self._load()

    def _load(self) -> None:
        self.files: dict[str, Fingerprint] = {}
        lines = (_bytes_of(self.path) or b"").splitlines()
        intact = [json.loads(line) for line in lines if _passes_checksum(line)]
        self._line_count, self.is_damaged = 0, len(intact) < len(lines)
        for line in intact:
            del line["(checksum)"]
            self._remember(line.pop("path"), line)

    def _remember(self, name: str, fingerprint: Fingerprint) -> None:
        """Adds one line of the log. An empty fingerprint means that the file was removed."""
        self._line_count += 1
        # A line can name no file outside its directory.
        if "kind" in fingerprint and not Path(name).anchor and ".." not in Path(name).parts:
            self.files[name] = fingerprint
        else:
            self.files.pop(name, None)

    def recognises(self, name: str) -> bool:
        """Tells whether the file is on record and unchanged.

        A shard is known by its size and its index, since each of its chunks has a checksum. One
        that is still being appended to has neither on record, and is not recognised.
        """
        with suppress(OSError), (self.root / name).open("rb") as file:
            match self.files.get(name):
                case {"kind": "whole", "sha256": digests}:
                    return file_sha256(self.root / name) in digests
                case {"kind": "shard", "span": span, "closed": dict(closed)}:
                    index = _sha256(file.read(ENTRY_BYTES * math.prod(span)))
                    size = os.fstat(file.fileno()).st_size
                    return (size, index) == (closed["size"], closed["index_sha256"])
                case {"kind": "journal"}:
                    return all(_passes_checksum(line.rstrip(b"\n")) for line in file)
        return False


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def record_line(name: str, fingerprint: Fingerprint) -> bytes:
    body = json.dumps({"path": name, **fingerprint}).encode().removesuffix(b"}")
    return body + _ending(body) + b"\n"


def holds(path: Path) -> bool:
    """Tells whether the file exists or should exist. After ``rm -r DIR/*``, none should."""
    if path.exists():
        return True
    files = Record(path.parent).files
    visible = (path.parent / it for it in files if not it.startswith(PRIVATE))
    return path.name in files and any(it.exists() for it in visible)


def read_checked(path: Path, cure: str = CURE) -> bytes:
    """Reads a manifest or a table and checks its SHA-256. If that fails, it tries the spare copy.

    A file that is not on record, such as a table that was copied alone, is read as it is.
    """
    root, copy = path.parent, f"{PRIVATE}/{path.name}.copy"

    def read_original() -> bytes:
        # The bytes come first: a running sweep puts a new version on record before it appears.
        data, fingerprint = _bytes_of(path), Record(root).files.get(path.name)
        if data is None or (fingerprint and not _has_digest(data, fingerprint)):
            raise Damaged.at(path, cure=cure)
        return data

    try:
        return with_retries(read_original)
    except Damaged:
        data = _bytes_of(root / copy)
        if data is None or not _has_digest(data, Record(root).files.get(copy, {})):
            raise
    warn(f"{path} {_fault(path)}, so feedkill reads its own copy instead")
    return data


def with_retries(read: Callable[[], _T]) -> _T:
    """Retries a read, since a file and its record briefly disagree while a sweep replaces it."""
    for seconds in _RETRY_SECONDS:
        with suppress(Damaged):
            return read()
        time.sleep(seconds)
    return read()


def _fault(path: Path) -> str:
    return CHANGED if path.exists() else "is missing"


def _bytes_of(path: Path) -> bytes | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        return path.read_bytes()
    return None


def _has_digest(data: bytes, fingerprint: Fingerprint) -> bool:
    return _sha256(data) in fingerprint.get("sha256", ())


def _ending(body: bytes) -> bytes:
    return _CHECKSUM_KEY + _sha256(body)[:_CHECKSUM_DIGITS].encode() + b'"}'


def _passes_checksum(line: bytes) -> bool:
    body = line.rpartition(_CHECKSUM_KEY)[0]
    return line == body + _ending(body)
