"""A line on the terminal that shows long work going on."""

import sys
import threading
import time

from deformon.language import printable

_QUIET_SECONDS = 2.0
_BAR = 24


class Progress:
    """Inside `with`, shows the current stage once the work has taken two seconds.

    Calling it with (done, total) adds a bar, so it serves as the library's `progress` argument.
    """

    def __init__(self, stage: str) -> None:
        self.begin(stage)
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._show, daemon=True)

    def begin(self, stage: str) -> None:
        self._stage, self._bar = printable(stage)[:40], ""

    def __call__(self, done: int, total: int) -> None:
        self._bar = f" [{'#' * (_BAR * done // total):-<{_BAR}}] {done}/{total}"

    def __enter__(self) -> "Progress":
        if sys.stderr.isatty():
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        if self._thread.is_alive():
            self._thread.join()

    def _show(self) -> None:
        start, width = time.monotonic(), 0
        while not self._finished.wait(0.2 if width else _QUIET_SECONDS):
            line = f"{self._stage}{self._bar} {time.monotonic() - start:.0f} s"
            width = max(width, len(line))
            print(f"\r{line:{width}}", end="", file=sys.stderr, flush=True)
        if width:
            print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)
