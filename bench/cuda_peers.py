"""The CUDA peers of headline.py, and its re-timing. Each runs in a process of its own.

Reads a task as JSON from stdin, and prints its result as JSON. Needs CuPy and cuda-bindings.
"""

# The GPU's packages are not installed where types are checked.
# mypy: disable-error-code="import"

import json
import math
import multiprocessing
import os
import random
import statistics
import sys
import time
import tomllib
from collections.abc import Callable
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

Config = dict[str, int]
Task = dict[str, Any]  # shapes, configs and, to be re-timed, winners


class Kernel:
    """The kernel of a job file, on one shape."""

    def __init__(self, directory: Path, shape: dict[str, Any]) -> None:
        job = tomllib.loads((directory / "job.toml").read_text())
        self.table, self.shape, self.constraints = job["kernel"], shape, job["constraints"]
        self.name = self.table["name"]
        self.source = (directory / self.table["source"]).read_text()
        self.options = [f"-D{name}={shape[name]}" for name in self.table.get("defines", [])]
        values = [(argument, self.make(argument)) for argument in self.table["arguments"]]
        self.arguments = [value for argument, value in values if "symbol_only" not in argument]
        self.constants = {a["symbol"]: value for a, value in values if "symbol" in a}

    def evaluate(self, expression: object, config: Config) -> int:
        return int(eval(str(expression), {"ceil": math.ceil}, self.shape | config))

    def make(self, argument: dict[str, Any]) -> Any:
        dtype = np.dtype(argument["type"])
        if "value" in argument:
            return dtype.type(self.evaluate(argument["value"], {}))
        noise = np.random.default_rng(1).random(self.evaluate(argument["size"], {}), dtype)
        low, high = argument.get("low", 0), argument.get("high", 1)
        return noise * (high - low) + low

    def sizes(self, key: str, config: Config) -> tuple[int, ...]:
        return tuple(self.evaluate(axis, config) for axis in self.table[key])


def compile_config(source: str, options: list[str], config: Config) -> tuple[bytes, float]:
    """The cubin and its CPU seconds, from NVRTC as it comes."""
    from cuda.bindings import nvrtc

    start = time.process_time()
    text = "".join(f"#define {name} {value}\n" for name, value in config.items()) + source
    _, program = nvrtc.nvrtcCreateProgram(text.encode(), b"kernel.cu", 0, [], [])
    (error,) = nvrtc.nvrtcCompileProgram(program, len(options), [o.encode() for o in options])
    if int(error) != 0:
        raise RuntimeError(f"{config} does not compile: {error!r}")
    cubin = b" " * nvrtc.nvrtcGetCUBINSize(program)[1]
    nvrtc.nvrtcGetCUBIN(program, cubin)
    nvrtc.nvrtcDestroyProgram(program)
    return cubin, time.process_time() - start


class Gpu:
    """Configs, compiled on all cores, and their buffers."""

    def __init__(self, kernel: Kernel, configs: list[Config]) -> None:
        self.kernel = kernel
        # The pool forks before this process starts the driver.
        with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
            import cupy

            self.cupy = cupy
            options = [f"-arch=sm_{cupy.cuda.Device().compute_capability}", *self.kernel.options]
            build = partial(compile_config, kernel.source, options)
            built = pool.map(build, configs, chunksize=1)
        self.compile_cpu_s = sum(seconds for _, seconds in built)
        self.programs = [(config, cubin) for config, (cubin, _) in zip(configs, built, strict=True)]
        self.arguments = tuple(cupy.asarray(a) if a.ndim else a for a in self.kernel.arguments)
        cupy.cuda.Device().synchronize()
        self.stream = cupy.cuda.Stream(non_blocking=True)

    def load(self, config: Config, cubin: bytes) -> Callable[[], None]:
        """What launches the config once."""
        cuda, kernel = self.cupy.cuda, self.kernel
        module = cuda.function.Module()
        module.load(cubin)
        for name, values in kernel.constants.items():
            address = module.get_global_var(name)
            cuda.runtime.memcpy(
                address, values.ctypes.data, values.nbytes, cuda.runtime.memcpyHostToDevice
            )
        grid, block = kernel.sizes("grid", config), kernel.sizes("block", config)
        function = module.get_function(kernel.name)
        return partial(function, grid, block, self.arguments, stream=self.stream)

    def time_ms(self, launch: Callable[[], None], count: int = 1) -> list[float]:
        """Launches it `count` times, each between two events."""
        events = [(self.cupy.cuda.Event(), self.cupy.cuda.Event()) for _ in range(count)]
        for start, stop in events:
            start.record(self.stream)
            launch()
            stop.record(self.stream)
        self.stream.synchronize()
        return [self.cupy.cuda.get_elapsed_time(start, stop) for start, stop in events]

    def batch(self, launch: Callable[[], None], count: int) -> Callable[[], None]:
        """What launches it `count` times with no help from the host."""
        self.stream.begin_capture()
        for _ in range(count):
            launch()
        return partial(self.stream.end_capture().launch, self.stream)


def kernel_tuner(kernel: Kernel, task: Task) -> list[Config]:
    """Brute force with its defaults, and without verification, which would slow it down."""
    # It imports PyTorch wherever that is installed, which takes seconds and is of no use here.
    sys.modules["torch"] = None  # type: ignore[assignment]
    from kernel_tuner import tune_kernel

    configs = task["configs"]
    parameters = {name: sorted({config[name] for config in configs}) for name in configs[0]}
    results, _ = tune_kernel(
        kernel.name,
        kernel.source,
        partial(kernel.sizes, "grid"),
        kernel.arguments,
        parameters,
        restrictions=kernel.constraints,
        block_size_names=kernel.table["block"],
        grid_div_x=[],
        grid_div_y=[],
        grid_div_z=[],
        cmem_args=kernel.constants or None,
        compiler_options=["--std=c++17", *kernel.options],
        lang="NVCUDA",  # A little faster than its CuPy backend.
        strategy="brute_force",
        quiet=True,
    )
    timed = [result for result in results if isinstance(result.get("time"), float)]
    if len(timed) != len(configs):
        raise RuntimeError(f"Kernel Tuner timed {len(timed)} configs, not {len(configs)}")
    best = min(timed, key=itemgetter("time"))
    return [{name: int(best[name]) for name in parameters}]


def rocmlir(kernel: Kernel, task: Task) -> list[Config]:
    """Compiles in parallel, then gives each config 25 ms of warm-up and 100 ms of timing."""
    gpu = Gpu(kernel, task["configs"])

    def run_for(launch: Callable[[], None], seconds: float) -> list[float]:
        end = time.perf_counter() + seconds
        samples = gpu.time_ms(launch)
        while (left := end - time.perf_counter()) > 0:
            # In batches that cannot overshoot, counting 50 microseconds for Python on each launch.
            samples += gpu.time_ms(launch, max(1, int(left * 1e3 / (samples[-1] + 0.05))))
        return samples

    times = []
    for config, cubin in gpu.programs:
        launch = gpu.load(config, cubin)
        run_for(launch, 0.025)
        times.append(statistics.median(run_for(launch, 0.100)))
    return [task["configs"][times.index(min(times))]]


def floor(kernel: Kernel, task: Task) -> dict[str, float]:
    """The CPU time of all compiles, and the device time of one launch of each config."""
    gpu = Gpu(kernel, task["configs"])
    launches_ms = sum(gpu.time_ms(gpu.load(*program))[0] for program in gpu.programs)
    return {"compile_cpu_s": gpu.compile_cpu_s, "launches_s": launches_ms / 1e3}


def retime(kernel: Kernel, task: Task) -> list[float]:
    """The median time of each winner over rounds in shuffled order, after as many to warm up."""
    rounds = 100
    winners = task["winners"]
    distinct = [config for i, config in enumerate(winners) if config not in winners[:i]]
    gpu = Gpu(kernel, distinct)
    launches = [gpu.load(*program) for program in gpu.programs]
    count = math.ceil(2.0 / min(gpu.time_ms(launches[0], 10)))
    batches = [gpu.batch(launch, count) for launch in launches]
    samples: list[list[float]] = [[] for _ in batches]
    order = random.Random(1)
    for _ in range(2 * rounds):
        for i in order.sample(range(len(batches)), len(batches)):
            # The second is queued while the first runs, so it never waits for the host.
            samples[i].append(gpu.time_ms(batches[i], 2)[1])
    times = [statistics.median(own[rounds:]) / count * 1e6 for own in samples]
    return [times[distinct.index(config)] for config in winners]


if __name__ == "__main__":
    work = {"kernel-tuner": kernel_tuner, "rocmlir": rocmlir, "floor": floor, "retime": retime}
    given = json.load(sys.stdin)
    print(json.dumps(work[sys.argv[1]](Kernel(Path(sys.argv[2]), given["shapes"][0]), given)))
