#!/usr/bin/env python3
"""The Triton peers of headline.py, and its re-timing. Each runs in a process of its own.

Reads a task as JSON from stdin, and prints its result as JSON.
"""

import functools
import json
import math
import multiprocessing
import os
import runpy
import statistics
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import triton

Values = dict[str, Any]

WARM_UPS, TIMED = 20, 100
ROUNDS = 100


class Job:
    """Launches the kernel of a job file as a user's program would."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.table = tomllib.loads((directory / "job.toml").read_text())["triton"]
        self.kernel = runpy.run_path(str(directory / self.table["source"]))[self.table["name"]]
        self.axes = [compile(axis, "grid", "eval") for axis in self.table["grid"]]

    def grid(self, values: Values) -> list[int]:
        return [eval(axis, {"ceil": math.ceil}, values) for axis in self.axes]

    def arguments(self, shape: Values, mock: bool = False) -> Values:
        values = dict(shape)
        for tensor in self.table["arguments"]:
            dtype = getattr(torch, tensor["type"])
            if mock:
                values[tensor["name"]] = triton.MockTensor(dtype)
                continue
            empty = torch.empty(eval(tensor["size"], {}, shape), dtype=dtype, device="cuda")
            values[tensor["name"]] = empty.uniform_(tensor.get("low", 0), tensor.get("high", 1))
        return values


def autotune(job: Job, task: Values) -> list[Values]:
    configs = []
    for values in task["configs"]:
        options = {name: values[name] for name in ("num_warps", "num_stages") if name in values}
        constants = {name: value for name, value in values.items() if name not in options}
        configs.append(triton.Config(constants, **options))
    [shape] = task["shapes"]
    tuned = triton.autotune(configs, key=list(shape))(job.kernel)
    tuned[job.grid](**job.arguments(shape))
    torch.cuda.synchronize()
    return [task["configs"][configs.index(tuned.best_config)]]


def precompile(shape: Values, config: Values) -> None:
    JOB.kernel.warmup(grid=(1,), **JOB.arguments(shape, mock=True), **config)


def mean_ms(launch: Callable[[], object]) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    try:
        for index in range(WARM_UPS + TIMED):
            if index == WARM_UPS:
                start.record()
            launch()
    except triton.OutOfResources:
        return math.inf
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / TIMED


def tune_gemm(job: Job, task: Values) -> list[Values]:
    """Kinder than the script, which starts new processes for each problem and runs a profiler."""
    winners = []
    with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        for shape in task["shapes"]:
            pool.starmap(precompile, [(shape, config) for config in task["configs"]], chunksize=1)
            arguments = job.arguments(shape)
            times = [
                mean_ms(
                    functools.partial(job.kernel[job.grid(shape | config)], **arguments, **config)
                )
                for config in task["configs"]
            ]
            winners.append(task["configs"][times.index(min(times))])
    return winners


def retime(job: Job, task: Values) -> list[list[float]]:
    """Median durations in the profiler's trace: of winnow's export, and of the peer's winner."""
    ours = runpy.run_path(str(job.directory / "tuned.py"))["apply"](job.kernel)
    cache = torch.empty(256 << 20, dtype=torch.int8, device="cuda")
    results = []
    for shape, config in zip(task["shapes"], task["winners"], strict=True):
        arguments = job.arguments(shape)
        launches = {
            "winnow": functools.partial(ours[job.grid], **arguments),
            "peer": functools.partial(job.kernel[job.grid], **arguments, **config),
        }
        order = ["winnow", "peer", "peer", "winnow"] * (ROUNDS // 2)
        for launch in launches.values():
            launch()
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as trace:
            for name in order:
                launches[name]()
                if task["flush"]:
                    cache.zero_()
                launches[name]()
                torch.cuda.synchronize()
        events = [event for event in trace.events() if event.name == job.table["name"]]
        spans = sorted((event.time_range.start, event.time_range.elapsed_us()) for event in events)
        times: dict[str, list[float]] = {name: [] for name in launches}
        for name, (_, span_us) in zip(order, spans[1::2], strict=True):
            times[name].append(span_us * 1000)
        results.append([statistics.median(values) for values in times.values()])
    return results


if __name__ == "__main__":
    JOB = Job(Path(sys.argv[2]))
    work = {"autotune": autotune, "tune-gemm": tune_gemm, "retime": retime}[sys.argv[1]]
    print(json.dumps(work(JOB, json.load(sys.stdin))))
