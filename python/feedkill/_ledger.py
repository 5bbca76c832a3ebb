"""Replaces and removes files by the same rule as the command, so that a user's work is safe.

A file is replaced or removed only if it is on record and unchanged. Any other file that is in the
way is moved into a folder named ``kept``, with a warning. No file is changed in place, since a copy
made with ``cp -al`` would change with it.
"""

import itertools
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ._record import CHANGED, OWNERS, Record, file_sha256, record_line
from ._warnings import warn

# Only the command writes to its record of results, so the package keeps a separate one.
_RECORD = "python.jsonl"
# Figures share a record with the command, so that either may replace what the other drew.
_FIGURE_RECORD = "figures.jsonl"
_KEPT = "kept"
_LOCK = ".lock"
#: Temporary files have names of this form, as the command's do.
TEMPORARY = ".feedkill-*.partial"
# The log is written afresh once it has this many lines beyond twice its number of files.
_SPARE_LINES = 256


class Ledger(Record):
    """A record that this package writes to. It lists the package's own files under ``root``."""

    def __init__(self, root: Path, name: str = _RECORD) -> None:
        super().__init__(root, name)

    def write(self, name: str, data: bytes) -> None:
        with temporary(self._base(name)) as new:
            new.write_bytes(data)
            self.install(new, name)

    def install(self, new: Path, name: str) -> None:
        """Renames ``new`` to ``name``, unless a file of that name has the same content."""
        path, digest = self.root / name, file_sha256(new)
        present = file_sha256(path) if path.is_file() else None
        if present == digest:
            return
        is_ours = present in self.files.get(name, {}).get("sha256", ())
        if is_ours:
            # Until the new version is in place, the old one must be recognised too.
            self._log(name, [digest, str(present)])
        else:
            self._move_to_kept(name)
            self._log(name, [digest])
        path.parent.mkdir(parents=True, exist_ok=True)
        new.replace(path)
        if is_ours:
            self._log(name, [digest])

    def vacate(self, name: str) -> None:
        """Frees the name: a file of ours is removed, and any other is moved away."""
        if not self.recognises(name):
            self._move_to_kept(name)
        self.remove(name)

    def remove(self, name: str) -> None:
        """Removes a file of ours. One that has been edited stays, and is no longer on record."""
        if name not in self.files:
            return
        if self.recognises(name):
            (self.root / name).unlink()
        _remove_empty_parents(self.root, self.root / name)
        self._log(name, [])
        if not self.files:
            # Another process may have added to the log.
            self._load()
            if not self.files:
                _remove_log(self)

    def _move_to_kept(self, name: str) -> None:
        path = self.root / name
        if os.path.lexists(path):
            why = CHANGED if name in self.files else "is not on feedkill's record of its own files"
            warn(f"{path} {why}, so that version is now {_set_aside(self._base(name), path)}")

    def _base(self, name: str) -> Path:
        """Returns the folder in which a file is prepared, and under which another is kept."""
        return (self.root / name).parent if self.path.name == _FIGURE_RECORD else self.root

    def _log(self, name: str, digests: list[str]) -> None:
        """Appends a line to the log. With no digests, it says that the file has been removed."""
        log = self.path
        log.parent.mkdir(exist_ok=True)
        is_shared = log.is_symlink() or (log.exists() and log.stat().st_nlink > 1)
        is_long = self._line_count > 2 * len(self.files) + _SPARE_LINES
        if is_shared or is_long or self.is_damaged:
            self._rewrite_log()
        fingerprint = {"kind": "whole", "sha256": digests} if digests else {}
        with log.open("ab") as file:
            file.write(record_line(name, fingerprint))
        self._remember(name, fingerprint)

    def _rewrite_log(self) -> None:
        # Another process may have added to it.
        self._load()
        with temporary(self.root) as new:
            new.write_bytes(b"".join(itertools.starmap(record_line, self.files.items())))
            if self.is_damaged:
                warn(f"{self.path} was damaged, and is now {_set_aside(self.root, self.path)}")
            new.replace(self.path)
        self._load()


def write_figure(path: Path, data: bytes) -> None:
    """A figure in the folder ``figures`` of a directory of results is recorded with that."""
    folder = path.parent
    has_owner = folder.name == "figures" and any((folder.parent / it).exists() for it in OWNERS)
    root = folder.parent if has_owner else folder
    Ledger(root, _FIGURE_RECORD).write(path.relative_to(root).as_posix(), data)


@contextmanager
def temporary(folder: Path) -> Iterator[Path]:
    """Yields an unused path in ``folder``, and afterwards removes any file that is left there."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / TEMPORARY.replace("*", uuid.uuid4().hex)
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


@contextmanager
def removing_if_empty(folder: Path) -> Iterator[None]:
    """Removes the folder if the block has made it and left it empty."""
    is_new = not folder.exists()
    try:
        yield
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()


def remove_run(root: Path) -> None:
    """Removes the results that the command wrote into ``root``, and the folder if that is all."""
    record = Record(root)
    for name in filter(record.recognises, record.files):
        (root / name).unlink()
        _remove_empty_parents(root, root / name)
    _remove_log(record)
    with suppress(OSError):
        if (root / _LOCK).stat().st_size == 0:
            (root / _LOCK).unlink()
    with suppress(OSError):
        root.rmdir()


def _remove_log(record: Record) -> None:
    if not record.is_damaged:
        record.path.unlink(missing_ok=True)
        _remove_empty_parents(record.root, record.path)


def _remove_empty_parents(root: Path, path: Path) -> None:
    with suppress(OSError):
        for folder in itertools.takewhile(lambda it: it != root, path.parents):
            folder.rmdir()


def _set_aside(root: Path, path: Path) -> Path:
    """Moves ``path`` to the same place under ``kept``, with a number if that name is taken."""
    plain = root / _KEPT / path.relative_to(root)
    numbered = (plain.with_stem(f"{plain.stem}-{number}") for number in itertools.count(2))
    free = next(it for it in itertools.chain([plain], numbered) if not os.path.lexists(it))
    free.parent.mkdir(parents=True, exist_ok=True)
    return path.rename(free)
