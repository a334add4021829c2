"""What a module of bench/cases/ is written with. bench/everything.py runs the cases."""

import contextlib
import hashlib
import inspect
import json
import os
import resource
import select
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Concatenate, ParamSpec

from local_cluster import Process, cpu_seconds, peak_megabytes

Arguments = ParamSpec("Arguments")
SAMPLE_SECONDS = 0.01


class Failed(Exception):
    """A command failed, or its answer was wrong."""


class Skipped(Exception):
    """This machine lacks what the case needs."""


def expect(what: str, got: object, wanted: object) -> None:
    if got != wanted:
        raise Failed(f"{what}: {got!r} instead of {wanted!r}")


def count_in(path: Path, text: str = "\n") -> int:
    """How often `text` is in a file of any size; by default, its lines."""
    needle, found = text.encode(), 0
    with path.open("rb") as file:
        while block := file.read(1 << 20) + file.readline():
            found += block.count(needle)
    return found


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    cpu_seconds: float = 0
    megabytes: float = 0


@dataclass(frozen=True)
class Output:
    """What a command printed. The next command overwrites it."""

    out: Path
    err: Path

    def text(self) -> str:
        return self.out.read_text()

    def json(self) -> Any:
        return json.loads(self.out.read_bytes())


class Bench:
    """One run of a case, in an empty directory that is removed afterwards."""

    def __init__(self, winnow: Path, build: Path, inputs: Path, here: Path) -> None:
        self.winnow = winnow
        self.build = build
        self.here = here
        self.env = {name: value for name, value in os.environ.items() if name != "WINNOW_ACCESS"}
        self.cost: Cost | None = None
        self._inputs = inputs

    def input(
        self,
        make: Callable[Concatenate["Bench", Arguments], None],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Path:
        """The directory that `make` filled as its `here`, kept until its module changes."""
        key = repr((Path(inspect.getfile(make)).read_text(), arguments, keywords)).encode()
        kept = self._inputs / f"{make.__name__}-{hashlib.sha256(key).hexdigest()[:12]}"
        complete = kept.with_suffix(".complete")
        if not (complete.exists() and kept.exists()):
            complete.unlink(missing_ok=True)
            shutil.rmtree(kept, ignore_errors=True)
            kept.mkdir(parents=True)
            make(Bench(self.winnow, self.build, self._inputs, kept), *arguments, **keywords)
            complete.touch()
        return kept

    def write(self, name: str, text: str) -> Path:
        path = self.here / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def run(self, *arguments: object, status: int = 0, program: Path | None = None) -> Output:
        """Runs winnow, or `program`, and fails unless it exits with `status`."""
        return self._run([program or self.winnow, *arguments], status)[0]

    def time(self, *arguments: object, status: int = 0, program: Path | None = None) -> Output:
        """As `run`, and what the command cost is the case's cost."""
        output, self.cost = self._run([program or self.winnow, *arguments], status)
        return output

    @contextlib.contextmanager
    def timing(self, *daemons: Process) -> Iterator[None]:
        """The case's cost is this block's time, with what `daemons` and any `time` in it used."""
        self.cost = None
        cpu, start = sum(map(cpu_seconds, daemons)), time.perf_counter()
        yield
        seconds, own = time.perf_counter() - start, self.cost or Cost(0)
        self.cost = Cost(
            seconds,
            own.cpu_seconds + sum(map(cpu_seconds, daemons)) - cpu,
            own.megabytes + sum(map(peak_megabytes, daemons)),
        )

    def _run(self, command: Sequence[object], status: int) -> tuple[Output, Cost]:
        words = [str(word) for word in command]
        output = Output(self.here / ".stdout", self.here / ".stderr")
        with output.out.open("w") as out, output.err.open("w") as err:
            start = time.perf_counter()
            process = subprocess.Popen(
                words, cwd=self.here, env=self.env, stdin=subprocess.DEVNULL, stdout=out, stderr=err
            )
        sampled = _peak_until_exit(process.pid)
        seconds = time.perf_counter() - start
        _, ending, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(ending)
        if process.returncode != status:
            said = output.err.read_text(errors="replace")[-2000:]
            raise Failed(f"{' '.join(words)} exited with status {process.returncode}\n{said}")
        # The kernel's figure is of the largest process, and never less than this one's own.
        inherited = used.ru_maxrss <= resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        peak = max(sampled, 0 if inherited else used.ru_maxrss) * 1024 / 1e6
        return output, Cost(seconds, used.ru_utime + used.ru_stime, peak)


def _peak_until_exit(pid: int) -> int:
    """The peaks of a command and of the embedded coordinator that it starts, added, in KiB."""
    peaks: dict[str, int] = {}
    pause = SAMPLE_SECONDS / 8
    with open(os.pidfd_open(pid)) as exited:
        while not select.select([exited], [], [], pause)[0]:
            pause = min(2 * pause, SAMPLE_SECONDS)
            younger = (name for name in os.listdir("/proc") if name.isdigit() and int(name) >= pid)
            for name in peaks if len(peaks) > 1 else younger:
                with contextlib.suppress(OSError, IndexError):  # It may be exiting.
                    status = _proc(name, "status")
                    is_child = f"\nPPid:\t{pid}\n" in status
                    if name == str(pid) or (is_child and "\0serve\0" in _proc(name, "cmdline")):
                        peaks[name] = int(status.split("VmHWM:")[1].split()[0])
    return sum(peaks.values())


def _proc(pid: str, name: str) -> str:
    return Path("/proc", pid, name).read_text(errors="replace")


Body = Callable[[Bench, int], None]


@dataclass(frozen=True)
class Case:
    name: str
    body: Body
    covers: Sequence[str]
    small: int
    large: int | None
    unit: str
    small_target: float | None
    large_target: float | None


CASES: list[Case] = []


def case(
    name: str,
    *,
    covers: Sequence[str] = (),
    small: int = 1,
    large: int | None = None,
    unit: str = "",
    small_target: float | None = None,
    large_target: float | None = None,
) -> Callable[[Body], Body]:
    """Makes a row of the table. The body is called with each size, and checks the answer.

    `covers` lists commands, and export formats as `export:NAME`. `large` is ten times the weekly
    size, in `unit`s; a case without one has no input that grows. Targets are in seconds.
    """

    def register(body: Body) -> Body:
        CASES.append(Case(name, body, covers, small, large, unit, small_target, large_target))
        return body

    return register
