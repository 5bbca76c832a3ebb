"""Describes the work that can be split into shards: a sweep or a screen."""

from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from ._command import scratch
from ._contents import MANIFEST
from ._record import OWNERS, holds
from ._request import Request
from ._run import Run
from ._screened import SCREEN, Screen

# A new checkpoint has the same size as the last, but its first bytes hold its time step.
_HEAD_BYTES = 4096
# No screen has as many blocks of sets as this has shards, so this shard is empty.
_EMPTY_SHARD = "999999/1000000"


@dataclass(frozen=True)
class Job(ABC):
    """A request with its directory. A shard lies in ``OUT/parts/round-NAME-of-COUNT/INDEX``."""

    request: Request
    out: Path
    #: ``feedkill merge`` needs these flags for the shards of one round.
    merge_flags: ClassVar[tuple[str, ...]] = ()
    #: An error gives this advice if workers keep dying before they have saved anything.
    remedy: ClassVar[str] = "give the workers more memory or a longer wall time"

    @abstractmethod
    def check(self, shards: list[Path]) -> None:
        """Refuses bad input, or other work in ``out`` or in these shards of an earlier call."""

    @abstractmethod
    def is_complete(self) -> bool:
        """Tells whether ``out`` needs no further round."""

    @abstractmethod
    def title(self, number: int) -> str:
        """Names a round on the progress bar."""

    @abstractmethod
    def saved_work(self, shard: Path) -> object:
        """Returns a hashable value that changes whenever the shard saves some work."""

    def shard_flags(self, shard: Path) -> dict[str, object]:
        return {"shard": f"{shard.name}/{shard.parent.name.rpartition('-')[2]}", "out": shard}


class SweepJob(Job):
    merge_flags = ("--round",)
    remedy = f"{Job.remedy}, or lower checkpoint_every"

    def check(self, shards: list[Path]) -> None:
        begun = [self.shard_flags(shard) for shard in shards if holds(shard / MANIFEST)]
        trial = {"dry_run": True, "backend": "cpu", "threads": 1, **self.request.figures}
        whole: dict[str, object] = {"out": self.out}
        for place in (whole, *begun[:1]):
            self.request.run(trial | place)

    def is_complete(self) -> bool:
        return holds(self.out / MANIFEST) and Run(self.out).complete

    def title(self, number: int) -> str:
        return f"round {number}"

    def saved_work(self, shard: Path) -> object:
        work: list[object] = [(shard / MANIFEST).exists() and not (shard / "unfinished").exists()]
        # The hidden files are still being written, and the others may go at any moment.
        with suppress(OSError):
            for path in sorted(shard.glob("unfinished/[!.]*")):
                with suppress(OSError), path.open("rb") as file:
                    if size := path.stat().st_size:
                        work.append((path, size, file.read(_HEAD_BYTES)))
        return tuple(work)

    def shard_flags(self, shard: Path) -> dict[str, object]:
        return super().shard_flags(shard) | {"round_of": self.out}


class ScreenJob(Job):
    def check(self, shards: list[Path]) -> None:
        with scratch() as folder:
            trial = {"shard": _EMPTY_SHARD, "out": folder / "screen"}
            self.request.run(self.request.running | self.request.figures | trial)
            spec = Screen(folder / "screen").spec
        for place in (self.out, *shards):
            if place.is_file() or any(holds(place / it) for it in OWNERS if it != SCREEN):
                raise ValueError(f"{self.out} already holds something else; choose another out")
            if holds(place / SCREEN) and Screen(place).spec != spec:
                raise ValueError(f"{self.out} holds a different screen; choose another out")
        if holds(self.out / SCREEN) and (own := Screen(self.out)).sets and not own.complete:
            raise ValueError(
                f"{self.out} holds this screen, begun on one machine; "
                "leave client out to finish it there, or choose another out"
            )

    def is_complete(self) -> bool:
        return holds(self.out / SCREEN) and Screen(self.out).complete

    def title(self, number: int) -> str:
        return "screen"

    def saved_work(self, shard: Path) -> object:
        with suppress(OSError, ValueError):
            return Screen(shard).sets
        return 0
