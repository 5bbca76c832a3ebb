"""Shows progress in terminals and notebooks."""

import sys
from collections.abc import Hashable
from typing import Literal, NoReturn, TypeAlias

from tqdm import tqdm

from ._command import Message

_LAYOUT = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
_REDRAW_SECONDS = 0.5
_BRIEF_SECONDS = 1.0

Shown: TypeAlias = bool | Literal["auto", "none"]


class Progress:
    """Shows one bar at a time, as text: a widget would need a notebook extension."""

    def __init__(self, shown: Shown, *, is_brief: bool = False) -> None:
        """With ``is_brief``, messages are hidden and the bar appears only after a second."""
        if not isinstance(shown, Hashable) or shown not in (True, False, "auto", "none"):
            raise ValueError(f'progress: {shown!r} is unknown; give True, False, "auto" or "none"')
        self._shown = shown not in (False, "none")
        self._is_brief = is_brief
        self._stage = ""
        self._share = 0.0
        self._bar: tqdm[NoReturn] | None = None

    def listen(self, message: Message) -> None:
        """Shows a note or a report of progress from the command."""
        if "share" in message:
            unit = "sets" if message["stage"] == "screen" else "cells"
            note = f"{message['finished']}/{message['cells']} {unit}"
            self.show(message["stage"], message["share"], note)
        elif self._shown and not self._is_brief:
            tqdm.write(message["text"], file=sys.stderr)

    def show(self, stage: str, share: float, note: str) -> None:
        # Every round of refinement has the same name.
        if self._bar is None or stage != self._stage or share < self._share == 1:
            self.close()
            self._stage, self._share = stage, 0.0
            self._bar = tqdm(
                desc=stage,
                total=1,
                bar_format=_LAYOUT,
                mininterval=_REDRAW_SECONDS,
                miniters=0,
                smoothing=0,
                delay=_BRIEF_SECONDS if self._is_brief else 0,
                disable=not self._shown,
            )
        self._share = share
        self._bar.n = share
        self._bar.set_postfix_str(note, refresh=False)
        self._bar.update(0)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
