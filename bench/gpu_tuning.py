#!/usr/bin/env python3
"""Tunes the GPU examples from cold caches with winnow and with its peers, on an NVIDIA GPU.

Needs CuPy, cuda-bindings and Kernel Tuner. Prints each figure as it comes, and exits with status 1
if a target is missed. An example with several problems is compared on its first.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
from functools import partial
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
EXAMPLES = ["gemm", "convolution", "reduction"]
SECTIONS = {
    "winnow": "one cold run and its memory",
    "floor": "compile CPU time over cores, or one launch of each config if that is longer",
    "kernel-tuner": "brute force; the winners are then timed interleaved",
    "rocmlir": "parallel compiles, then 125 ms for each config; likewise",
    "repeat": "five cold runs, with their winners timed interleaved",
    "salted": "a job with a faulting, a hanging and a wrong-but-fastest config",
}
CORES = len(os.sched_getaffinity(0))

Record = dict[str, Any]


class Report:
    """Figures by subject, saved after each one so that a run that is cut short keeps them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.figures: dict[str, Record] = {}
        self.missed = False

    def note(self, subject: str, name: str, value: object) -> None:
        self.figures.setdefault(subject, {})[name] = value
        self.path.write_text(json.dumps(self.figures, indent=1) + "\n")
        shown = json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 3))
        print(f"{subject}: {name}: {json.dumps(shown)}", flush=True)

    def hold(self, subject: str, name: str, value: float, most: float) -> None:
        self.missed |= value > most
        self.note(subject, name, {"value": value, "at_most": most, "met": value <= most})


def cold_environment(directory: str) -> dict[str, str]:
    caches = {"CUDA_CACHE_DISABLE": "1", "CUPY_CACHE_IN_MEMORY": "1", "CUPY_CACHE_DIR": directory}
    return {**os.environ, **caches}


def read_proc(pid: int, name: str) -> str:
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:  # It has just ended.
        return ""


class MemoryWatch(threading.Thread):
    """The peak resident memory of the coordinator and worker that a winnow command starts."""

    def __init__(self, command: int) -> None:
        super().__init__()
        self.command = command
        self.done = threading.Event()
        self.peak_mb: float | None = None

    def find_server(self) -> int | None:
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            is_child = f"\nPPid:\t{self.command}\n" in read_proc(pid, "status")
            if is_child and "--as-helper" not in read_proc(pid, "cmdline"):
                return pid
        return None

    def run(self) -> None:
        server = None
        while not self.done.wait(0.02):
            server = server or self.find_server()
            for line in read_proc(server, "status").splitlines() if server else []:
                if line.startswith("VmHWM:"):
                    self.peak_mb = int(line.split()[1]) * 1024 / 1e6


def tune(winnow: Path, job: Path, *flags: str) -> Record:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        command = [str(winnow), "tune", str(job), "--store", f"{directory}/store", "--json", *flags]
        start = time.perf_counter()
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, env=cold_environment(directory)
        ) as process:
            watch = MemoryWatch(process.pid)
            watch.start()
            output, _ = process.communicate()
        wall_s = time.perf_counter() - start
        watch.done.set()
        watch.join()
    if process.returncode != 0:
        raise RuntimeError(f"winnow exited with status {process.returncode}: {output[-1000:]!r}")
    result = json.loads(output)
    winner = result["problems"][0]["winner"]
    if not winner["verified"] or result["reused"]:
        raise RuntimeError(f"the winner is unverified, or the run was not cold: {result}")
    return {
        "wall_s": wall_s,
        "compile_cpu_s": result["seconds"]["compile"],
        "device_s": result["seconds"]["device"],
        "peak_mb": watch.peak_mb,
        "counts": {outcome: count for outcome, count in result["counts"].items() if count},
        "winner": winner["config"],
        "time_ns": winner["time_ns"],
    }


class Example:
    def __init__(self, name: str, options: argparse.Namespace, report: Report) -> None:
        self.name, self.report, self.winnow = name, report, options.winnow
        self.job = BENCH.parent / "examples" / name / "job.toml"
        job = tomllib.loads(self.job.read_text())
        problem = job["problems"][0]
        self.flags = ["--problem", problem["name"]]
        listing = subprocess.check_output([self.winnow, "space", self.job], text=True)
        lines = [json.loads(line) for line in listing.splitlines()]
        rows = [tuple(line.get("config", line)[p] for p in job["parameters"]) for line in lines]
        self.configs = [
            dict(zip(job["parameters"], row, strict=True)) for row in dict.fromkeys(rows)
        ]
        self.task = {
            "example": name,
            "source": str(self.job.with_name(job["kernel"]["source"])),
            "variables": problem,
            "constraints": job["constraints"],
            "kernel_tuner_backend": options.kernel_tuner_backend,
        }
        self.runs: list[Record] = []
        report.note(name, "configs", len(self.configs))

    def cold_run(self, number: int = 0) -> Record:
        while len(self.runs) <= number:
            run = tune(self.winnow, self.job, *self.flags)
            self.report.note(self.name, f"winnow run {len(self.runs) + 1}", run)
            if run["counts"] != {"ok": len(self.configs)}:
                raise RuntimeError(f"winnow did not time all {len(self.configs)} configs")
            self.runs.append(run)
        return self.runs[number]

    def peer(self, method: str, configs: list[Record]) -> Record:
        with tempfile.TemporaryDirectory() as directory:
            task, result = Path(directory, "task.json"), Path(directory, "result.json")
            task.write_text(json.dumps({**self.task, "configs": configs}))
            command = [sys.executable, str(BENCH / "gpu_peers.py"), method, str(task), str(result)]
            start = time.perf_counter()
            subprocess.run(command, check=True, env=cold_environment(directory))
            return {"wall_s": time.perf_counter() - start, **json.loads(result.read_text())}

    def retime(self, label: str, configs: list[Record]) -> list[float]:
        distinct = [config for i, config in enumerate(configs) if config not in configs[:i]]
        measured = self.peer("retime", distinct)["times_ns"]
        times: list[float] = [measured[distinct.index(config)] for config in configs]
        self.report.note(self.name, f"{label}, interleaved, in ns", times)
        return times

    def against(self, method: str, most: float) -> None:
        own, peer = self.cold_run(), self.peer(method, self.configs)
        self.report.note(self.name, method, peer)
        self.report.hold(self.name, f"wall over {method}'s", own["wall_s"] / peer["wall_s"], most)
        ours, theirs = self.retime(f"our winner and {method}'s", [own["winner"], peer["winner"]])
        self.report.hold(self.name, f"winner over {method}'s", ours / theirs, 1.01)

    def floor(self) -> None:
        own, plain = self.cold_run(), self.peer("floor", self.configs)
        for label, compile_cpu_s in [
            ("floor with plain NVRTC", plain["compile_cpu_s"]),
            ("floor with winnow's compiles", own["compile_cpu_s"]),
        ]:
            parts = {"compile_s": compile_cpu_s / CORES, "launches_s": plain["launches_s"]}
            self.report.note(self.name, label, parts)
            ratio = own["wall_s"] / max(parts.values())
            self.report.hold(self.name, f"wall over {label}", ratio, 1.25)

    def run(self, section: str) -> None:
        if section == "winnow":
            if (peak_mb := self.cold_run()["peak_mb"]) is None:
                raise RuntimeError("the coordinator's process was not found")
            self.report.hold(self.name, "coordinator and worker, in MB", peak_mb, 200)
        elif section == "floor":
            self.floor()
        elif section == "kernel-tuner":
            self.against("kernel_tuner", 0.1)
        elif section == "rocmlir":
            self.against("rocmlir", 0.5)
        elif section == "repeat":
            times = self.retime("five winners", [self.cold_run(i)["winner"] for i in range(5)])
            self.report.hold(self.name, "slowest over fastest", max(times) / min(times), 1.01)


def salted(winnow: Path, report: Report) -> None:
    run = tune(winnow, BENCH / "salted" / "job.toml")
    report.note("salted", "winnow", run)
    expected = {"ok": 4, "run_error": 1, "timeout": 1, "wrong_result": 1}
    if run["winner"] != {"PASSES": 1, "SALT": "NONE"} or run["counts"] != expected:
        raise RuntimeError(f"expected one pass without salt to win, and {expected}")
    report.note("salted", "right winner and outcomes", True)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="sections:\n" + "\n".join(f"  {name:14}{text}" for name, text in SECTIONS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--winnow", type=Path, default=BENCH.parent / "build" / "winnow")
    parser.add_argument("--examples", nargs="+", choices=EXAMPLES, default=EXAMPLES)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--kernel-tuner-backend", choices=["CUPY", "NVCUDA"], default="NVCUDA")
    parser.add_argument("--out", type=Path, default=Path("gpu_tuning.json"))
    options = parser.parse_args()

    report = Report(options.out)
    report.note("machine", "cores", CORES)
    examples = [Example(name, options, report) for name in options.examples]
    for section in options.sections:
        steps = {example.name: partial(example.run, section) for example in examples}
        if section == "salted":
            steps = {section: partial(salted, options.winnow, report)}
        for subject, step in steps.items():
            try:
                step()
            except (RuntimeError, subprocess.CalledProcessError) as error:
                report.missed = True
                report.note(subject, f"{section} failed", str(error))
    return int(report.missed)


if __name__ == "__main__":
    sys.exit(main())
