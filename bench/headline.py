#!/usr/bin/env python3
"""Tunes GPU kernels from cold caches with winnow and with its peers, on an NVIDIA GPU.

Needs CuPy, cuda-bindings, Kernel Tuner, PyTorch and Triton. Whole processes are timed, and the
winners are then timed against each other. Figures go to stderr as they come, and a Markdown table
to stdout at the end. The exit status is 1 if a target is missed.
"""

import argparse
import csv
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any

from timeline import Timeline

BENCH = Path(__file__).resolve().parent
JOBS = [BENCH / "kernels" / name for name in ("stencil", "attention")]
CORES = len(os.sched_getaffinity(0))
MOST_OVER_FLOOR = 1.25
MOST_OVER_WINNER = 1.01
MOST_MEGABYTES = 200

Record = dict[str, Any]


@dataclass(frozen=True)
class Peer:
    backend: str
    least_speed_up: float
    all_shapes: bool = False
    flush: bool = False  # It empties the L2 cache before each launch, so against it winnow does.


PEERS = {
    "kernel-tuner": Peer("kernel", 10),
    "rocmlir": Peer("kernel", 2),
    "autotune": Peer("triton", 10, flush=True),
    "tune-gemm": Peer("triton", 2, all_shapes=True),
}


def run_cold(command: list[Any], given: object = None) -> tuple[str, Timeline]:
    """The output of a command that finds no cache, and how its time went."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        environment = os.environ | {
            "CUDA_CACHE_DISABLE": "1",
            "CUPY_CACHE_DIR": directory,
            "TRITON_CACHE_DIR": directory,
            "WINNOW_PYTHON": sys.executable,
        }
        with Timeline(Path(directory, ".winnow")) as timeline:
            output = subprocess.check_output(
                command, input=json.dumps(given), text=True, cwd=directory, env=environment
            )
    return output, timeline


def note(subject: str, figures: object) -> None:
    shown = json.loads(json.dumps(figures), parse_float=lambda text: float(f"{float(text):.4g}"))
    print(f"{subject}: {json.dumps(shown)}", file=sys.stderr, flush=True)


def tune(winnow: Path, job: Path, *flags: Any) -> Record:
    output, timeline = run_cold([winnow, "tune", job, "--json", *flags])
    result = json.loads(output)
    winners = [problem["winner"] for problem in result["problems"]]
    if result["reused"] or not all(winner["verified"] for winner in winners):
        raise RuntimeError(f"a winner is unverified, or the run was not cold: {result}")
    run = {
        **timeline.figures(),
        "compile_s": result["seconds"]["compile"] / CORES,
        "device_s": result["seconds"]["device"],
        "counts": {outcome: count for outcome, count in result["counts"].items() if count},
        "winners": [winner["config"] for winner in winners],
        "times_ns": [winner["time_ns"] for winner in winners],
    }
    note(f"{job.parent.name}: winnow", run)
    return run


def write_sheet(path: Path, rows: list[Record]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


class Race:
    """A copy of a job, cut to what a peer can do, and winnow's cold runs of it."""

    def __init__(self, source: Path, directory: Path, peer: Peer, flags: argparse.Namespace):
        self.flags, self.backend = flags, peer.backend
        self.directory = Path(shutil.copytree(source, directory / source.name))
        self.job = self.directory / "job.toml"
        text = self.job.read_text()
        shapes = tomllib.loads(text)["problems"]
        if isinstance(shapes, str):
            with (source / shapes).open() as file:
                shapes = [{k: int(v) for k, v in row.items()} for row in csv.DictReader(file)]
        shapes = shapes[: None if peer.all_shapes else 1]
        write_sheet(self.directory / "shapes.csv", shapes)
        text = re.sub(r"^\[\[problems]]\n(\w.*\n)*|^problems = .*\n", "", text, flags=re.M)
        if peer.flush:
            text = text.replace(f"[{self.backend}]", f"[{self.backend}]\nflush_data_cache = true")
        self.job.write_text('problems = "shapes.csv"\n' + text)

        listing = run_cold([flags.winnow, "space", self.job])[0]
        lines = [json.loads(line) for line in listing.splitlines()]
        configs = [line.get("config", line) for line in lines[: len(lines) // len(shapes)]]
        if flags.configs:
            configs = random.Random(0).sample(configs, flags.configs)
            write_sheet(self.directory / "cases.csv", configs)
            self.job.write_text('cases = "cases.csv"\n' + self.job.read_text())
        self.task = {"shapes": shapes, "configs": configs, "flush": peer.flush}
        self.title = f"{source.name}, {len(shapes)} × {len(configs)}"

    def own(self) -> Record:
        export = "tuned.py" if self.backend == "triton" else "tuned.json"
        return tune(self.flags.winnow, self.job, "--out", self.directory / export)

    def other(self, method: str, **more: object) -> tuple[Any, float]:
        script = BENCH / ("triton_peers.py" if self.backend == "triton" else "cuda_peers.py")
        command = [sys.executable, script, method, self.directory]
        output, timeline = run_cold(command, self.task | more)
        result = json.loads(output.splitlines()[-1])
        note(f"{self.directory.name}: {method}", {"wall_s": timeline.wall_s, "result": result})
        return result, timeline.wall_s


class Table:
    """Rows of a figure, what it is held against, and their ratio."""

    def __init__(self) -> None:
        self.lines = ["| Job | Figure | winnow | Beside it | Ratio | Target |", "|---" * 6 + "|"]
        self.missed = False

    def add(self, *cells: str, ratio: float, least: float = 0, most: float = 0) -> None:
        met = ratio <= most if most else ratio >= least
        self.missed |= not met
        target = f"≤ {most:g}" if most else f"≥ {least:g}" if least else ""
        target += "" if met else ", missed"
        self.lines.append(f"| {' | '.join(cells)} | {ratio:.3f} | {target} |")
        print(self.lines[-1], file=sys.stderr, flush=True)


def judge_alone(race: Race, runs: list[Record], table: Table) -> Record:
    """Holds winnow's runs against the floor and each other, and returns the median one."""
    run = sorted(runs, key=itemgetter("wall_s"))[len(runs) // 2]
    floors = {"its compile time ÷ cores": run["compile_s"]}
    if race.backend == "kernel":
        plain = race.other("floor")[0]
        floors["the floor with plain NVRTC"] = max(
            plain["compile_cpu_s"] / CORES, plain["launches_s"]
        )
    for name, seconds in floors.items():
        cells = race.title, f"Over {name}", f"{run['wall_s']:.2f} s", f"{seconds:.2f} s"
        most = MOST_OVER_FLOOR if race.backend == "kernel" else 0
        table.add(*cells, ratio=run["wall_s"] / seconds, most=most)
    cells = race.title, "Memory", f"{run['peak_mb']:.0f} MB", f"{MOST_MEGABYTES} MB"
    table.add(*cells, ratio=run["peak_mb"] / MOST_MEGABYTES, most=1)
    if race.backend == "kernel" and len(runs) > 1:
        times = race.other("retime", winners=[one["winners"][0] for one in runs])[0]
        figure = f"Slowest and fastest of {len(runs)} runs' winners"
        cells = race.title, figure, f"{max(times) / 1e3:.1f} µs", f"{min(times) / 1e3:.1f} µs"
        table.add(*cells, ratio=max(times) / min(times), most=MOST_OVER_WINNER)
    return run


def judge_against(race: Race, run: Record, name: str, table: Table) -> None:
    theirs, wall_s = race.other(name)
    cells = race.title, f"Sooner than {name}", f"{run['wall_s']:.2f} s", f"{wall_s:.1f} s"
    table.add(*cells, ratio=wall_s / run["wall_s"], least=PEERS[name].least_speed_up)
    if race.backend == "kernel":
        pairs = [race.other("retime", winners=run["winners"] + theirs)[0]]
    else:
        pairs = race.other("retime", winners=theirs)[0]
    # Two timings of one config differ only by noise.
    ratios = [
        1 if own == other else ours_ns / theirs_ns
        for own, other, (ours_ns, theirs_ns) in zip(run["winners"], theirs, pairs, strict=True)
    ]
    worst = ratios.index(max(ratios))
    times = (f"{ns / 1e3:.1f} µs" for ns in pairs[worst])
    table.add(race.title, f"Winner over {name}'s", *times, ratio=max(ratios), most=MOST_OVER_WINNER)
    if race.backend == "triton":
        both = zip(pairs, run["times_ns"], strict=True)
        ratio, *at_worst = max((ns / said, ns, said) for (ns, _), said in both)
        times = (f"{ns / 1e3:.1f} µs" for ns in at_worst)
        table.add(race.title, "From Python, over what it said", *times, ratio=ratio, most=1.03)


def races_of(source: Path, flags: argparse.Namespace) -> Iterator[list[str]]:
    """The job's peers, those together that take the same cut of it."""
    job = tomllib.loads((source / "job.toml").read_text())
    names = [name for name in flags.peers if PEERS[name].backend in job]
    for cut in dict.fromkeys((PEERS[name].all_shapes, PEERS[name].flush) for name in names):
        yield [name for name in names if (PEERS[name].all_shapes, PEERS[name].flush) == cut]


def check_salted(winnow: Path) -> None:
    run = tune(winnow, BENCH / "kernels" / "salted" / "job.toml")
    expected = {"ok": 4, "run_error": 1, "timeout": 1, "wrong_result": 1}
    if run["winners"] != [{"PASSES": 1, "SALT": "NONE"}] or run["counts"] != expected:
        raise RuntimeError(f"expected one pass without salt to win, and {expected}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", type=Path, default=JOBS, help="folders with a job.toml")
    parser.add_argument("--winnow", type=Path, default=BENCH.parent / "build" / "winnow")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--runs", type=int, default=5, help="of winnow, on a CUDA job")
    parser.add_argument("--configs", type=int, help="only a random sample of so many")
    parser.add_argument("--alone", action="store_true", help="run no peer")
    flags = parser.parse_args()
    flags.winnow = flags.winnow.resolve()

    # Whoever went first would otherwise pay for reading the libraries from the disk.
    warm = "import cupy, torch, triton.runtime.cache as c; c.triton_key(); torch.zeros(1).cuda()"
    subprocess.run([sys.executable, "-c", warm], check=True)
    check_salted(flags.winnow)
    table = Table()
    for source in flags.jobs:
        for names in races_of(source, flags):
            with tempfile.TemporaryDirectory() as directory:
                race = Race(source.resolve(), Path(directory), PEERS[names[0]], flags)
                try:
                    count = flags.runs if race.backend == "kernel" else 1
                    run = judge_alone(race, [race.own() for _ in range(count)], table)
                    for name in [] if flags.alone else names:
                        judge_against(race, run, name, table)
                except subprocess.CalledProcessError as error:
                    note(f"{race.title}: failed", [str(error), error.output[-2000:]])
                    table.missed = True
    print("\n".join(table.lines))
    return int(table.missed)


if __name__ == "__main__":
    sys.exit(main())
