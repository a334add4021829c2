#!/usr/bin/python3
"""Times every command, reader and writer on a small input and on one ten times the weekly size.

Prints a Markdown table. Exits with status 1 if a case fails, or if a command or an export format
has no case. A missed target is marked in the table. It needs what `./dev test` installs and builds.
"""

import argparse
import importlib
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from frame import CASES, Bench, Case, Cost, Failed, Skipped

HERE = Path(__file__).resolve().parent
COLUMNS = ["Case", "Small input", "Time", "Large input", "Time", "CPU", "Memory", "Target"]
# A quick case is repeated, for a median.
MOST_ROUNDS = 5
ENOUGH_SECONDS = 1.0


def measure(case: Case, size: int, options: argparse.Namespace) -> Cost:
    costs: list[Cost] = []
    start = time.monotonic()
    while not costs or (len(costs) < options.rounds and time.monotonic() - start < ENOUGH_SECONDS):
        with tempfile.TemporaryDirectory(dir=options.work) as here:
            bench = Bench(options.winnow, options.build, options.work / "inputs", Path(here))
            case.body(bench, size)
        if bench.cost is None:
            raise Failed("it timed nothing")
        costs.append(bench.cost)
    return sorted(costs)[len(costs) // 2]


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def cells(case: Case, options: argparse.Namespace) -> list[str]:
    """CPU time and memory are those of the last size."""
    sizes = [(case.small, case.small_target)]
    if case.large and case.large * options.scale > case.small:
        sizes.append((round(case.large * options.scale), case.large_target))
    row = []
    for size, target in sizes:
        cost = measure(case, size, options)
        missed = " **missed**" if target and cost.seconds > target else ""
        row += [f"{size:,} {case.unit}" if case.unit else "", duration(cost.seconds) + missed]
    row += [""] * (4 - len(row))
    named = zip(["small", "large"], sizes, strict=False)
    targets = [f"{name}: {duration(target)}" for name, (_, target) in named if target]
    cpu = duration(cost.cpu_seconds) if cost.cpu_seconds else ""
    return [*row, cpu, f"{cost.megabytes:.0f} MB" if cost.megabytes else "", "; ".join(targets)]


def uncovered(winnow: Path) -> list[str]:
    def listed(pattern: str, *command: str) -> list[str]:
        text = subprocess.check_output([winnow, *command, "--help"], text=True)
        return re.findall(pattern, text, re.MULTILINE) or sys.exit(f"no list in:\n{text}")

    wanted = listed(r"^  ([a-z][a-z-]*)  ")
    wanted += [f"export:{name}" for name in listed(r"^ {8,}([a-z][a-z0-9-]*): ", "export")]
    return [name for name in wanted if not any(name in case.covers for case in CASES)]


def print_table(cases: list[Case], options: argparse.Namespace) -> bool:
    """False if a case failed."""
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|", flush=True)
    passed = True
    for case in cases:
        try:
            print(f"| {' | '.join([case.name, *cells(case, options)])} |", flush=True)
        except Skipped as reason:
            print(f"skipped {case.name}: {reason}", file=sys.stderr)
        except Failed as failure:
            print(f"FAILED {case.name}: {failure}", file=sys.stderr)
            passed = False
    return passed


def main() -> int:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--winnow", type=path, default=HERE.parent / "build/winnow")
    parser.add_argument("--build", type=path, help="where helpers and stand-ins were built")
    parser.add_argument("--work", type=path, help="keep the inputs here, for the next run")
    parser.add_argument("--only", metavar="PATTERN", help="of a case's name, or its module's")
    parser.add_argument("--scale", type=float, default=1, help="of large inputs; 0 skips them")
    parser.add_argument("--rounds", type=int, default=MOST_ROUNDS, help="at most, of a quick case")
    options = parser.parse_args()
    options.build = options.build or options.winnow.parent
    for module in sorted(HERE.glob("cases/*.py")):
        importlib.import_module(f"cases.{module.stem}")
    only = re.compile(options.only or "")
    cases = [case for case in CASES if only.search(case.name) or only.search(case.body.__module__)]
    if not cases:
        parser.error("no case matches")
    with tempfile.TemporaryDirectory() as scratch:
        options.work = options.work or Path(scratch)
        options.work.mkdir(parents=True, exist_ok=True)
        passed = print_table(cases, options)
    missing = [] if options.only else uncovered(options.winnow)
    if missing:
        print(f"no case covers: {' '.join(missing)}", file=sys.stderr)
    return int(bool(missing) or not passed)


if __name__ == "__main__":
    sys.exit(main())
