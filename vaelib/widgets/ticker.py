"""The animation loop, which leaves the kernel free to hear Pause between frames."""

import asyncio
import time
from collections.abc import Callable
from typing import ClassVar

FRAME_SECONDS = 1 / 22
BREATH_SECONDS = 0.005  # Even when frames run late, the kernel gets this long to read messages.


class Ticker:
    """Calls `tick` at a steady pace from `start` until `stop`. One ticker runs at a time.

    Making or starting a ticker calls `pause` on the one that is running, so running a panel's cell
    again leaves nothing behind. Without `background`, or with no event loop, `start` blocks.
    """

    _running: ClassVar["Ticker | None"] = None

    def __init__(self, tick: Callable[[], None], pause: Callable[[], None], background: bool):
        self._tick, self._pause = tick, pause
        self._turn = 0
        # Keep the cell's event loop: a click may be handled on a thread with another, or none.
        self._events = _event_loop() if background else None
        self._take_over()

    @property
    def running(self) -> bool:
        return Ticker._running is self

    def start(self) -> None:
        if self.running:
            return
        self._take_over()
        Ticker._running = self
        self._turn += 1
        if self._events is not None:
            self._events.call_soon_threadsafe(self._play, self._events, self._turn)
            return
        try:
            while self.running:
                time.sleep(self._frame())
        finally:
            self.stop()

    def stop(self) -> None:
        if self.running:
            Ticker._running = None

    def _play(self, events: asyncio.AbstractEventLoop, turn: int) -> None:
        # A quick Pause and Start begins a new turn while the old one's last call is still due.
        if self.running and turn == self._turn:
            events.call_later(self._frame(), self._play, events, turn)

    def _frame(self) -> float:
        """Make one frame, and return how long to wait before the next."""
        began = time.perf_counter()
        try:
            self._tick()
        except BaseException:
            self.stop()
            raise
        return max(BREATH_SECONDS, FRAME_SECONDS - (time.perf_counter() - began))

    @staticmethod
    def _take_over() -> None:
        if Ticker._running is not None:
            Ticker._running._pause()


def _event_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
