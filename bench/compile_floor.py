#!/usr/bin/env python3
"""What each way of driving NVRTC costs, in CPU milliseconds for one config. Needs no GPU.

Each way has a process of its own, and they take turns at the same eight configs. A figure adds up
the least time that each program took. A star marks code that differs from plain NVRTC's.
"""

import contextlib
import ctypes
import hashlib
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
TILES = {"THREADS_X": [16, 32], "THREADS_Y": [4, 8, 16], "WORK_X": [1, 2, 4], "WORK_Y": [2, 4, 8]}
ROWS = {"LANES": [8, 32, 128], "ROWS": [8], "VECTOR": [1, 4], "UNROLL": [1, 4], "SHUFFLE": [0, 1]}
# The example, what goes in front of it, and its parameters.
KERNELS = {
    "gemm": ("gemm", "", {**TILES, "DEPTH": [8, 16], "PAD": [0, 4]}),
    "reduction": ("reduction", "", ROWS),
    "with cuda_fp16.h": ("reduction", "#include <cuda_fp16.h>\n", ROWS),
}
# As in backends/kernel/rtc_toolchain.cc.
MALLOC = (
    "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x2000000:glibc.malloc.mmap_threshold=0x2000000:"
    "glibc.malloc.trim_threshold=0x10000000:glibc.malloc.tcache_count=4096"
)
# Options, malloc's settings, and configs in each program.
WAYS: dict[str, tuple[list[str], str, int]] = {
    "plain": ([], "", 1),
    "--minimal": (["--minimal"], "", 1),
    "and malloc settings": (["--minimal"], MALLOC, 1),
    "and --pch": (["--minimal", "--pch"], MALLOC, 1),
    "or 8 to a program": (["--minimal"], MALLOC, 8),
}


def compile_text(nvrtc: ctypes.CDLL, text: str, options: list[str]) -> bytes:
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), text.encode(), b"kernel.cu", 0, None, None)
    words = (ctypes.c_char_p * len(options))(*map(str.encode, options))
    if error := nvrtc.nvrtcCompileProgram(program, len(options), words):
        sys.exit(f"NVRTC gave error {error}")
    nvrtc.nvrtcGetCUBINSize(program, ctypes.byref(size))
    cubin = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetCUBIN(program, cubin)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return cubin.raw


def serve(kernel: str, way: str) -> None:
    """Makes a pass for each line read, and prints the figure so far and the code's hash."""
    (example, header, parameters), (options, _, batch) = KERNELS[kernel], WAYS[way]
    source = (EXAMPLES / example / f"{example}.cu").read_text()
    pick = random.Random(1).choice
    texts = [
        "".join(f"#undef {n}\n#define {n} {pick(v)}\n" for n, v in parameters.items()) + source
        for _ in range(8)
    ]
    if batch > 1:
        texts = ["".join(f"namespace config{i} {{\n{text}}}\n" for i, text in enumerate(texts))]
        texts[0] = texts[0].replace('extern "C"', "")
    toolkit = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    nvrtc = ctypes.CDLL(f"{toolkit}/lib64/libnvrtc.so")
    options = ["-arch=sm_90", f"-I{toolkit}/include", *options]
    # The header comes before the defines, which is the best case for precompiling it.
    header += "static_assert(true);\n"
    least = [math.inf] * len(texts)
    for _ in sys.stdin:
        code = hashlib.sha256()
        for i, text in enumerate(texts):
            start = time.process_time()
            code.update(compile_text(nvrtc, header + text, options))
            least[i] = min(least[i], time.process_time() - start)
        print(sum(least) / 8 * 1e3, code.hexdigest(), flush=True)


def measure(kernel: str) -> list[str]:
    """A figure for each way."""
    with tempfile.TemporaryDirectory() as directory, contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(
                subprocess.Popen(
                    [sys.executable, os.path.abspath(__file__), kernel, way],
                    env={**os.environ, "CUDA_CACHE_DISABLE": "1", "GLIBC_TUNABLES": malloc},
                    cwd=directory,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
            for way, (_, malloc, _) in WAYS.items()
        ]
        for _ in range(5):
            answers = []
            for server in servers:
                assert server.stdin and server.stdout
                print(file=server.stdin, flush=True)
                answers.append(server.stdout.readline().split())
    return [f"{float(ms):.1f}{' ' if code == answers[0][1] else '*'}" for ms, code in answers]


def main() -> None:
    columns = [[kernel, *measure(kernel)] for kernel in KERNELS]
    for way, *figures in zip(["", *WAYS], *columns, strict=True):
        print(f"{way:20}" + "".join(f"{figure:>18}" for figure in figures))


if __name__ == "__main__":
    if len(sys.argv) == 3:
        serve(*sys.argv[1:])
    else:
        main()
