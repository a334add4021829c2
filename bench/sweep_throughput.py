#!/usr/bin/env python3
"""Times many cases of `true` through winnow sweep, parallel --joblog and xargs -P, in one run."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The least that winnow's throughput may be, as a multiple of each peer's.
TARGETS = {"xargs": 0.9, "parallel": 4.0}


@dataclass(frozen=True)
class Setup:
    winnow: Path
    program: str  # By its path, so that no shell can use its own `true`.
    cases: int
    slots: int


def timed(command: list[str], directory: Path, given: str = "") -> tuple[float, str]:
    """Wall seconds from start to exit, and stdout."""
    # The environment of a winnow case: a larger one, or another locale, would slow the peers.
    environment = {"PATH": os.environ["PATH"], "HOME": str(directory), "LANG": "C.UTF-8"}
    start = time.perf_counter()
    done = subprocess.run(
        command,
        cwd=directory,
        env=environment,
        input=given,
        capture_output=True,
        text=True,
        check=False,
    )
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"{command[0]} exited with status {done.returncode}:\n{done.stderr[-2000:]}")
    return seconds, done.stdout


def numbers(setup: Setup) -> str:
    return "".join(f"{case}\n" for case in range(setup.cases))


def run_winnow(setup: Setup, directory: Path) -> float:
    (directory / "job.toml").write_text(
        f'name = "true"\n[parameters]\nN = "range({setup.cases})"\n'
        f"[command]\nrun = {json.dumps([setup.program, '{N}'])}\n"
    )
    flags = ["--store", "store", "--slots", str(setup.slots), "--json"]
    seconds, output = timed([str(setup.winnow), "sweep", "job.toml", *flags], directory)
    passed = json.loads(output)["counts"]["ok"]
    if passed != setup.cases:
        sys.exit(f"winnow recorded {passed} of {setup.cases} cases")
    return seconds


def run_xargs(setup: Setup, directory: Path) -> float:
    command = ["xargs", "-P", str(setup.slots), "-n", "1", setup.program]
    return timed(command, directory, numbers(setup))[0]


def run_parallel(setup: Setup, directory: Path) -> float:
    command = ["parallel", "-j", str(setup.slots), "--joblog", "log", setup.program]
    seconds = timed(command, directory, numbers(setup))[0]
    logged = len((directory / "log").read_text().splitlines()) - 1
    if logged != setup.cases:
        sys.exit(f"parallel logged {logged} of {setup.cases} cases")
    return seconds


def measure(setup: Setup, rounds: dict[str, int], place: Path) -> dict[str, list[float]]:
    """The tools take turns, so that a change in the machine's load falls on all of them."""
    runners: dict[str, Callable[[Setup, Path], float]] = {
        "winnow": run_winnow,
        "xargs": run_xargs,
        "parallel": run_parallel,
    }
    seconds: dict[str, list[float]] = {}
    for turn in range(max(rounds.values())):
        for name in (name for name in runners if turn < rounds[name]):
            with tempfile.TemporaryDirectory(dir=place, ignore_cleanup_errors=True) as directory:
                seconds.setdefault(name, []).append(runners[name](setup, Path(directory)))
            print(f"{name}: {seconds[name][-1]:.2f} s", file=sys.stderr)
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--winnow", type=Path, default=ROOT / "build/winnow")
    parser.add_argument("--cases", type=int, default=20_000)
    parser.add_argument("--slots", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=3, help="of winnow and of xargs")
    parser.add_argument("--parallel-rounds", type=int, default=1, help="0 leaves parallel out")
    parser.add_argument(
        "--dir", type=Path, default=ROOT / "build", help="on the disk that results are synced to"
    )
    options = parser.parse_args()
    if min(options.cases, options.slots, options.rounds) < 1:
        parser.error("--cases, --slots and --rounds must be at least 1")
    rounds = dict.fromkeys(["winnow", "xargs"], options.rounds)
    rounds["parallel"] = options.parallel_rounds
    for tool in [options.winnow, *(peer for peer in TARGETS if rounds[peer] > 0)]:
        if shutil.which(tool) is None:
            parser.error(f"{tool} is missing; build or install it")

    program = shutil.which("true") or "/bin/true"
    setup = Setup(options.winnow.resolve(), program, options.cases, options.slots)
    seconds = measure(setup, rounds, options.dir)
    rates = {name: setup.cases / statistics.median(times) for name, times in seconds.items()}
    ratios = {peer: rates["winnow"] / rates[peer] for peer in TARGETS if peer in rates}
    met = all(ratio >= TARGETS[peer] for peer, ratio in ratios.items())
    report = {
        "cases": setup.cases,
        "slots": setup.slots,
        "seconds": seconds,
        "cases_per_second": rates,
        "winnow_over": ratios,
        "targets": TARGETS,
        "met": met,
    }
    print(json.dumps(report, indent=2))
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
