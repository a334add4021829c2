"""What gpu_tuning.py holds winnow against, on an NVIDIA GPU. Needs CuPy and cuda-bindings.

Usage: gpu_peers.py METHOD TASK.json RESULT.json

Each method runs in a process of its own, so that it starts cold and leaves the GPU free.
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
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

Config = dict[str, int]
Task = dict[str, Any]  # example, source, variables, constraints, configs, kernel_tuner_backend


@dataclass
class Kernel:
    """An example's job, in Kernel Tuner's terms."""

    name: str
    size: tuple[int, int]
    block: list[str]
    tile_x: list[str]
    tile_y: list[str]
    arguments: list[Any]
    constants: dict[str, Any] = field(default_factory=dict)
    options: list[str] = field(default_factory=list)


def describe(task: Task) -> Kernel:
    generator = np.random.default_rng(1)
    shape = task["variables"]

    def noise(count: int) -> Any:
        return generator.random(count, np.float32) * 2 - 1

    def scalars(*names: str) -> list[Any]:
        return [np.int32(shape[name]) for name in names]

    tiled = ["THREADS_X", "THREADS_Y"], ["THREADS_X", "WORK_X"], ["THREADS_Y", "WORK_Y"]
    if task["example"] == "gemm":
        m, n, k = shape["M"], shape["N"], shape["K"]
        buffers = [np.zeros(m * n, np.float32), noise(m * k), noise(k * n)]
        return Kernel("gemm", (n, m), *tiled, buffers + scalars("M", "N", "K"))
    if task["example"] == "convolution":
        width, height, side = shape["WIDTH"], shape["HEIGHT"], shape["FILTER"]
        image = noise((width + side - 1) * (height + side - 1))
        arguments = [np.zeros(width * height, np.float32), image, *scalars("WIDTH", "HEIGHT")]
        weights = {"weights": noise(side * side)}
        return Kernel("convolve", (width, height), *tiled, arguments, weights, [f"-DFILTER={side}"])
    buffers = [np.zeros(shape["M"], np.float32), noise(shape["M"] * shape["N"])]
    arguments = buffers + scalars("M", "N")
    return Kernel("sum_rows", (shape["M"], 1), ["LANES", "ROWS"], ["ROWS"], ["ROWS"], arguments)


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
    """A task's configs, compiled on all cores, and its buffers."""

    def __init__(self, task: Task) -> None:
        self.kernel = describe(task)
        # The pool forks before this process starts the driver.
        with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
            import cupy

            self.cupy = cupy
            options = [f"-arch=sm_{cupy.cuda.Device().compute_capability}", *self.kernel.options]
            build = partial(compile_config, Path(task["source"]).read_text(), options)
            built = pool.map(build, task["configs"], chunksize=1)
        self.compile_cpu_s = sum(seconds for _, seconds in built)
        self.programs = [
            (config, cubin) for config, (cubin, _) in zip(task["configs"], built, strict=True)
        ]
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
        tiles = [math.prod(config[n] for n in names) for names in (kernel.tile_x, kernel.tile_y)]
        grid = tuple(math.ceil(size / tile) for size, tile in zip(kernel.size, tiles, strict=True))
        block = tuple(config[name] for name in kernel.block)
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


def kernel_tuner(task: Task) -> dict[str, Any]:
    """Brute force with its defaults, and without verification, which would slow it down."""
    # It imports PyTorch wherever that is installed, which takes seconds and is of no use here.
    sys.modules["torch"] = None  # type: ignore[assignment]
    from kernel_tuner import tune_kernel

    kernel, configs = describe(task), task["configs"]
    parameters = {name: sorted({config[name] for config in configs}) for name in configs[0]}
    results, _ = tune_kernel(
        kernel.name,
        Path(task["source"]).read_text(),
        kernel.size,
        kernel.arguments,
        parameters,
        restrictions=task["constraints"],
        block_size_names=kernel.block,
        grid_div_x=kernel.tile_x,
        grid_div_y=kernel.tile_y,
        cmem_args=kernel.constants or None,
        compiler_options=["--std=c++17", *kernel.options],
        lang=task["kernel_tuner_backend"],
        strategy="brute_force",
        quiet=True,
    )
    timed = [result for result in results if isinstance(result.get("time"), float)]
    if len(timed) != len(configs):
        raise RuntimeError(f"Kernel Tuner timed {len(timed)} configs, not {len(configs)}")
    best = min(timed, key=itemgetter("time"))
    return {
        "winner": {name: int(best[name]) for name in parameters},
        "time_ns": float(best["time"]) * 1e6,
        "compile_s": sum(result["compile_time"] for result in timed) / 1e3,
    }


def rocmlir(task: Task) -> dict[str, Any]:
    """Compiles in parallel, then gives each config 25 ms of warm-up and 100 ms of timing."""
    gpu = Gpu(task)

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
    return {"winner": task["configs"][times.index(min(times))], "time_ns": min(times) * 1e6}


def floor(task: Task) -> dict[str, Any]:
    """The CPU time of all compiles, and the device time of one launch of each config."""
    gpu = Gpu(task)
    launches_ms = sum(gpu.time_ms(gpu.load(*program))[0] for program in gpu.programs)
    return {"compile_cpu_s": gpu.compile_cpu_s, "launches_s": launches_ms / 1e3}


def retime(task: Task) -> dict[str, Any]:
    """The median time of each config over rounds in shuffled order, after as many to warm up."""
    rounds = 100
    gpu = Gpu(task)
    launches = [gpu.load(*program) for program in gpu.programs]
    count = math.ceil(2.0 / min(gpu.time_ms(launches[0], 10)))
    batches = [gpu.batch(launch, count) for launch in launches]
    samples: list[list[float]] = [[] for _ in batches]
    order = random.Random(1)
    for _ in range(2 * rounds):
        for i in order.sample(range(len(batches)), len(batches)):
            # The second is queued while the first runs, so it never waits for the host.
            samples[i].append(gpu.time_ms(batches[i], 2)[1])
    return {"times_ns": [statistics.median(own[rounds:]) / count * 1e6 for own in samples]}


if __name__ == "__main__":
    methods = {method.__name__: method for method in (kernel_tuner, rocmlir, floor, retime)}
    result = methods[sys.argv[1]](json.loads(Path(sys.argv[2]).read_text()))
    Path(sys.argv[3]).write_text(json.dumps(result))
