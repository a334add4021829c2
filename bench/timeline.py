"""Where the wall time of a tune goes, seen from outside it."""

import contextlib
import os
import threading
import time
from pathlib import Path
from typing import Self

INTERVAL_S = 0.02


class Timeline(threading.Thread):
    """Watches a command that is run inside the `with`, on an otherwise quiet machine.

    winnow's compilers are its only niced processes, so the kernel's count of niced time says when
    they ran.
    """

    def __init__(self, store: Path) -> None:
        super().__init__()
        self.store = store
        self.done = threading.Event()
        self.samples: list[tuple[float, int, int]] = []  # Seconds, niced ticks and idle ticks.
        self.peak_mb = 0.0  # Of the store's coordinator and worker.

    def __enter__(self) -> Self:
        self.begun = time.perf_counter()
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.wall_s = time.perf_counter() - self.begun
        self.done.set()
        self.join()

    def run(self) -> None:
        while not self.samples or not self.done.wait(INTERVAL_S):
            _, _, niced, _, idle = Path("/proc/stat").read_text().split(maxsplit=5)[:5]
            self.samples.append((time.perf_counter() - self.begun, int(niced), int(idle)))
            with contextlib.suppress(OSError, IndexError):  # It has not begun, or has ended.
                status = Path("/proc", (self.store / "server.pid").read_text(), "status")
                self.peak_mb = int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6

    def figures(self) -> dict[str, float]:
        """The time before the first compiler and after the last, and the idle time between."""
        _, first, _ = self.samples[0]
        _, last, _ = self.samples[-1]
        start = max(sample for sample in self.samples if sample[1] == first)
        end = min(sample for sample in self.samples if sample[1] == last)
        idle_s = (end[2] - start[2]) / os.sysconf("SC_CLK_TCK") / (os.cpu_count() or 1)
        return {
            "wall_s": self.wall_s,
            "before_s": start[0],
            "idle_s": idle_s,
            "after_s": self.wall_s - end[0],
            "peak_mb": self.peak_mb,
        }
