"""`winnow tune-gemm`, with real Triton compiles and the HIP stand-in."""

import json
import re
import signal
import subprocess

import pytest
from conftest import BUILD, ROOT, lines_of, wait_until

TRITON = ROOT / ".tools/triton/bin"
SIZE = ["-m", 64, "-n", 96, "-k", 64]
TINY = ["--space", "BM=32", "BN=32", "BK=32", "nW=1,2", "GM=1,2", "mfma=16", "kP=1"]
ONE = ["--space", "BM=32", "BN=32", "BK=32", "nW=1", "GM=1", "SK=1", "mfma=16", "kP=1"]
ROW = "- {'M': 512, 'N': 256, 'K': 128, 'rowMajorA': 'T', 'rowMajorB': 'N'}\n"


def configured(m=64, warps=1, split=1):
    """A row as older files have it: with 0 stages, kpack early, and no hint."""
    return (
        f"- {{'M': {m}, 'N': 96, 'K': 64, 'rowMajorA': 'T', 'rowMajorB': 'N', 'BLOCK_SIZE_M': 32, "
        f"'BLOCK_SIZE_N': 32, 'BLOCK_SIZE_K': 32, 'GROUP_SIZE_M': 1, 'SPLIT_K': {split}, "
        f"'num_warps': {warps}, 'num_stages': 0, 'waves_per_eu': 0, 'kpack': 1, "
        "'matrix_instr_nonkdim': 16}\n"
    )


def need_triton():
    if not TRITON.exists():
        pytest.skip("Triton is not installed")


@pytest.fixture
def gpu(winnow):
    need_triton()
    winnow.use_stand_in_gpus("gfx942")
    winnow.env["WINNOW_PYTHON"] = str(TRITON / "python")
    winnow.env["STAND_IN_HIP_LOG"] = str(winnow.directory / "calls")
    winnow.env["HOME"] = str(winnow.directory)
    return winnow


def launches(winnow):
    return [line for line in lines_of(winnow.directory / "calls") if "launch matmul" in line]


def dry_run(winnow, text, *flags, arch="gfx942", status=0):
    (winnow.directory / "s.yaml").write_bytes(text.encode())
    command = ["tune-gemm", "--gemm_size_file", "s.yaml", "--dry-run", "--arch", arch]
    return winnow.run(*command, *flags, status=status)


@pytest.mark.parametrize(
    "arch, dtype, counts",
    [
        ("gfx942", "fp16", [648, 672, 6224, 5112, 4200, 880, 0]),
        ("gfx1201", "bf16", [648, 672, 6224, 5112, 4200, 880, 0]),
        ("gfx950", "fp16", [1096, 1152, 7520, 6128, 4800, 1000, 0]),
        ("gfx942", "fp8", [1008, 1056, 7176, 5856, 4600, 960, 0]),
    ],
)
def test_pruning_leaves_the_script_s_counts_and_none_is_an_error(winnow, arch, dtype, counts):
    sizes = [(4864, 4096, 8256), (8192,) * 3, (1024,) * 3, (512,) * 3]
    sizes += [(32, 16384, 53248), (1, 8192, 28672), (2050, 2048, 2048)]
    text = "".join(
        f"- {{M: {m}, N: {n}, K: {k}, rowMajorA: T, rowMajorB: N}}\n" for m, n, k in sizes
    )
    run = dry_run(winnow, text, "-dtype_a", dtype, f"-dtype_b={dtype}", arch=arch, status=2)
    assert run.out.splitlines() == [
        f"SIZE: {m} {n} {k} TN nConfigs: {count}"
        for (m, n, k), count in zip(sizes, counts, strict=True)
    ]
    assert "s.yaml:7: no config is left" in run.err and "BLOCK_SIZE_M must divide M" in run.err


def test_on_nvidia_the_amd_options_have_one_value(winnow):
    space = ["--space", "BM=64", "BN=64", "BK=64", "nW=4", "GM=1"]
    assert dry_run(winnow, ROW, *space).out.endswith("nConfigs: 4\n")
    assert dry_run(winnow, ROW, *space, arch="sm_90").out.endswith("nConfigs: 1\n")


@pytest.mark.parametrize(
    "text",
    [
        ROW.replace(": ", ":\u00a0"),
        "\ufeff# sizes\r\n\r\n" + ROW.replace("\n", "\r\n"),
        "---\n- m: 512\n  n: '256'\n  k: 128.0\n  rowmajora: T\n  rowmajorb: F\n-\n",
        ROW.replace("}", ", 'SPLIT_K': 'ignored'} # TFLOPS: 1.00 time(us): 2.00"),
        "- {<<: [{M: 1, N: 256}, {<<: {K: 128}, N: 1}], M: 512, rowMajorA: T, rowMajorB: N}",
    ],
)
def test_a_size_file_may_be_written_in_other_ways(winnow, text):
    assert dry_run(winnow, text).out == dry_run(winnow, ROW).out


@pytest.mark.parametrize(
    "text, complaint",
    [
        ("# nothing\n", "s.yaml has no sizes"),
        (ROW + ROW.replace("'K': 128, ", ""), "s.yaml:2: 'K' is missing"),
        (ROW.replace("512", "4,096"), "s.yaml:1: '096' has no value"),
        (ROW.replace("512", "0512"), "M: it is '0512'"),
        (ROW.replace("512", "-1"), "M: it is '-1'"),
        (ROW.replace("'T'", "'t'"), "write 'T' for row-major"),
        (ROW.replace("'N': 256", "'M': 256"), "'M' is given twice"),
        (ROW[:-9], "this is not YAML"),
        ("[" * 100_000, "this is not YAML"),
        ("M,N,K\n1,2,3\n", "s.yaml:1: this is not a size"),
        ("- &row {<<: *row}", "it merges over 16 maps"),
        ("[" + "a," * 800_000, "more than 20000 sizes need"),
        ('"a" ' * 50_000, "too many documents"),
    ],
    ids=range(13),
)
def test_a_bad_size_file_is_refused_with_its_line(winnow, text, complaint):
    assert complaint in dry_run(winnow, text, status=2).err


@pytest.mark.parametrize(
    "flags, status, complaint",
    [
        (["--gemm_size_file", "absent.yaml", *SIZE], 2, "absent.yaml: there is no such file"),
        (["-m", 64], 2, "all of -m, -n and -k"),
        ([*SIZE, "--ngpus", 1, "--gpu_ids", 0], 64, "not both"),
        ([*SIZE, "-dtype_c", "fp64"], 1, "unknown type 'fp64'"),
        ([*SIZE, "--benchmark"], 2, "needs a config for each size"),
        ([*SIZE, "--space", "BLOCK_M=4"], 2, "BLOCK_SIZE_M"),
        ([*SIZE, "--gpu_ids", "0,2"], 2, "there is no GPU 2"),
        ([*SIZE, "--ngpus", 2], 2, "one kind at a time"),
        ([*SIZE, "--arch", "gfx950"], 2, "GPU 0 is a gfx942"),
        ([*SIZE, "--access", "a.json"], 2, "name the chip"),
        ([*SIZE, "--kernel", "absent.py"], 2, "absent.py"),
        ([*SIZE, "--o", "absent/out.yaml"], 2, "absent/out.yaml"),
    ],
)
def test_bad_flags_end_it_before_any_work(winnow, flags, status, complaint):
    winnow.use_stand_in_gpus("gfx942,gfx950")
    assert complaint in winnow.run("tune-gemm", *flags, status=status).err
    assert not (winnow.directory / ".winnow").exists()


def test_a_link_under_the_script_s_name_takes_its_flags(winnow):
    link = winnow.directory / "tune_gemm.py"
    link.symlink_to(BUILD / "winnow")
    flags = "-m 512 -n 512 -k 512 -col_a --jobs 8 --keep --no_warmup --num_threads 4 --iters 9"
    command = [link, *flags.split(), "--dry-run", "--arch", "gfx942"]
    assert subprocess.check_output(command, text=True) == "SIZE: 512 512 512 NT nConfigs: 5112\n"


def test_tuning_appends_rows_that_a_benchmark_then_reads(gpu):
    cached = gpu.write(".triton/cache/mine", "kept")
    out = gpu.write("tuned.yaml", "# no line end")
    run = gpu.run("tune-gemm", *SIZE, "-col_b", *TINY, "--compare", "--o", out)
    printed = re.fullmatch(
        r"Tuning 1 gemm sizes starts at: .*\nSIZE: 64 96 64 TN nConfigs: 4\n"
        r"TFLOPS: (\S+); time\(us\): (\S+)\n"
        r"best_config: BM32_BN32_BK32_GM(\d)_SK1_nW(\d)_nS2_EU0_kP1_mfma16_schedNONE\nCorrect✅\n"
        r"Tuning ends at: .*\nTotal tuning time \(h:m:s\): 0:\d\d:\d\d\.\d{6}\n",
        run.out,
    )
    tflops, us, group, warps = printed.groups()
    assert float(us) == pytest.approx(min(r["time_ns"] for r in gpu.results()) / 1000, abs=0.02)
    assert float(tflops) == pytest.approx(2 * 64 * 96 * 64 / float(us) / 1e6, abs=0.01)
    assert lines_of(out) == [
        "# no line end",
        "- {'M': 64, 'N': 96, 'K': 64, 'rowMajorA': 'T', 'rowMajorB': 'N', 'BLOCK_SIZE_M': 32, "
        f"'BLOCK_SIZE_N': 32, 'BLOCK_SIZE_K': 32, 'GROUP_SIZE_M': {group}, 'SPLIT_K': 1, "
        f"'num_warps': {warps}, 'num_stages': 2, 'waves_per_eu': 0, 'matrix_instr_nonkdim': 16, "
        f"'kpack': 1, 'schedule_hint': 'none'}} # TFLOPS: {tflops} time(us): {us}",
    ]
    assert list((gpu.directory / ".triton").rglob("*")) == [cached.parent, cached]

    for _ in range(2):
        run = gpu.run("tune-gemm", "--gemm_size_file", out, "--benchmark")
    assert run.out.splitlines()[0] == "Benchmarking gemm with fp16 inputs"
    assert run.out.splitlines()[2].split() == ["TN", "64", "96", "64", tflops, us]
    rows = ["trans,M,N,K,TFLOPS,us", f"TN,64,96,64,{tflops},{us}"]
    assert lines_of(gpu.directory / "output/benchmarking_results.csv") == rows * 2


def test_ctrl_c_keeps_the_finished_sizes_and_resuming_adds_the_rest(gpu):
    hold = gpu.write("hold", "")
    source = (ROOT / "backends/triton/gemm/winnow_matmul.py").read_text()
    source = source.replace("    top = tile_m", "    pause(EVEN_K)\n    top = tile_m")
    pause = f"""
import os, time
@triton.constexpr_function
def pause(even):
    wait(even)
def wait(even):
    while not even and os.path.exists({str(hold)!r}):
        time.sleep(0.05)
wait.__triton_builtin__ = True
"""
    gpu.write("mine.py", source + pause)
    gpu.write("s.yaml", ROW + ROW.replace("128", "100"))
    command = ["tune-gemm", "--gemm_size_file", "s.yaml", *ONE, "--kernel", "mine.py"]
    command += ["--num_threads", 2, "--o", out := gpu.directory / "tuned.yaml"]
    process = gpu.start(*command)
    assert "is running" in process.stderr.readline()
    wait_until(lambda: any(p.get("winner") for p in gpu.json("status", "last")["problems"]))
    process.send_signal(signal.SIGINT)
    assert "the same command resumes it" in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert re.findall(r"'K': (\d+)", out.read_text()) == ["128"]
    hold.unlink()
    gpu.run(*command)
    assert re.findall(r"'K': (\d+)", out.read_text()) == ["128", "100"]


def test_a_wrong_result_changes_the_winner_and_the_status(gpu):
    gpu.env["STAND_IN_HIP_SPOIL"] = "128:2"
    run = gpu.run("tune-gemm", *SIZE, *TINY, status=1)
    assert re.search(r"invalid config\(wrong result\): \S+_nW2_\S+: c_ptr\[0\] is 85", run.out)
    assert "gave a wrong result" in run.err
    [out] = (gpu.directory / "output").glob("tuning_results_*.yaml")
    assert "'num_warps': 1" in out.read_text()


def test_a_result_within_the_absolute_tolerance_is_right(gpu):
    gpu.env["STAND_IN_HIP_SPOIL"] = "128:2:16"  # 0.0005 where 0 is expected.
    run = gpu.run("tune-gemm", *SIZE, *TINY, "--compare")
    assert "Correct✅" in run.out
    [out] = (gpu.directory / "output").glob("tuning_results_*.yaml")
    assert "'num_warps': 2" in out.read_text()


def test_each_row_s_own_config_is_checked_or_timed(gpu):
    gpu.env["STAND_IN_HIP_SPOIL"] = "128:2"
    rows = [configured(split=2), configured(warps=2), configured(m=32), configured(split=2)]
    flags = ["tune-gemm", "--gemm_size_file", gpu.write("rows.yaml", "".join(rows))]
    run = gpu.run(*flags, "--compare_wo_tuning", status=1)
    assert [line for line in run.out.splitlines() if line.startswith("SIZE")] == [
        "SIZE M: 64, N: 96, K: 64, trans: TN Correct✅",
        "SIZE M: 64, N: 96, K: 64, trans: TN Incorrect❌",
        "SIZE M: 32, N: 96, K: 64, trans: TN Correct✅",
        "SIZE M: 64, N: 96, K: 64, trans: TN Correct✅",
    ]
    assert {line.split(" ", 3)[3] for line in launches(gpu)} == {"6x2 64", "6x1 128", "3x1 64"}
    assert not (gpu.directory / "output").exists()

    gpu.run(*flags, "--benchmark", "--o", "times.csv", status=1)
    timed = [line.split(",")[1] for line in lines_of(gpu.directory / "times.csv")]
    assert timed == ["M", "64", "32", "64"]


@pytest.mark.parametrize(
    "arch, a, b, chiplets",
    [("gfx942", "fp8e4b8", "fp8e5b16", 8), ("gfx1201", "fp8e4nv", "fp8e5", 1)],
)
def test_the_user_s_kernel_gets_the_chip_s_types_and_the_script_s_arguments(
    gpu, arch, a, b, chiplets
):
    gpu.env["STAND_IN_HIP_GPUS"] = arch
    gpu.write("lib/expected.py", "TILES = 6")
    gpu.write(
        "lib/mine.py",
        f"""
        import triton
        import triton.language as tl
        from expected import TILES as tiles

        TILES = tl.constexpr(tiles)

        @triton.jit
        def matmul_mine(a_ptr, b_ptr, c_ptr, bias_ptr, M, N, K, stride_am: tl.constexpr,
                        stride_ak: tl.constexpr, stride_bk: tl.constexpr, stride_bn: tl.constexpr,
                        stride_cm: tl.constexpr, stride_cn, stride_bias, BLOCK_SIZE_M: tl.constexpr,
                        BLOCK_SIZE_N: tl.constexpr, BLOCK_SIZE_K: tl.constexpr,
                        SPLIT_K: tl.constexpr, GROUP_SIZE_M: tl.constexpr, BIAS: tl.constexpr,
                        EVEN_K: tl.constexpr, GRID_MN: tl.constexpr, NUM_XCDS: tl.constexpr):
            tl.static_assert(a_ptr.dtype.element_ty.is_{a}())
            tl.static_assert(b_ptr.dtype.element_ty.is_{b}())
            tl.static_assert(bias_ptr.dtype == b_ptr.dtype)
            tl.static_assert((stride_am, stride_ak, stride_bk, stride_bn) == (1, 64, 96, 1))
            tl.static_assert((stride_cm, GRID_MN, NUM_XCDS) == (96, TILES, {chiplets}))
            tl.static_assert(BIAS and not EVEN_K)
        """,
    )
    flags = "-m 64 -n 96 -k 40 -col_a -dtype_a fp8 -dtype_b bf8 --bias_vector"
    run = gpu.run("tune-gemm", *flags.split(), *ONE, "--kernel", "lib/mine.py:matmul_mine")
    assert "best_config" in run.out


@pytest.mark.parametrize(
    "arch, flags",
    [
        ("gfx950", "-dtype_a fp8 -dtype_b bf8 -dtype_c bf16 --init_type trig_float --bias_vector"),
        ("gfx942", "-dtype_a int8 -dtype_b int8 -dtype_c int32 --init_type hpl"),
        ("gfx1201", "-dtype_a bf16 -dtype_b bf16 -dtype_c fp32 --init_type zeros"),
    ],
)
def test_our_kernel_compiles_for_other_chips_and_types(gpu, arch, flags):
    gpu.env["STAND_IN_HIP_GPUS"] = arch
    summary = gpu.json("tune-gemm", *SIZE, *ONE, *flags.split())
    assert summary["problems"][0]["winner"]["verified"]


def test_only_the_chosen_gpu_runs_with_cold_caches_and_then_under_the_profiler(gpu):
    gpu.env["STAND_IN_HIP_GPUS"] = "gfx950,gfx942"
    profiler = gpu.write("profile", '#!/bin/sh\nSTAND_IN_HIP_LOG=trace exec "$@"')
    profiler.chmod(0o755)
    flags = ["--gpu_ids", 1, "--icache_flush", "--rotating_tensor", 1, "--iters", 2]
    gpu.run("tune-gemm", *SIZE, *ONE, *flags, "--profiler", profiler)
    calls = lines_of(gpu.directory / "calls")
    assert {line.split()[0] for line in calls} == {"2"}
    assert calls.count("2 flush instructions") > 0.9 * len(launches(gpu))
    exported = json.loads(gpu.run("export", "last", "--format", "json").out)
    assert "buffers rotating through 1048576 bytes" in json.dumps(exported)

    directory = gpu.run("artifacts", "last").out.split("\t")[0]
    launch = "2 launch matmul_kernel 6x1 64"
    assert lines_of(gpu.directory / directory / "trace") == ["2 load", launch, launch, "2 unload"]


def test_both_kernels_give_numpy_s_product_in_triton_s_interpreter():
    need_triton()
    command = [TRITON / "python", "-B", ROOT / "test/e2e/gemm_on_cpu.py"]
    out = subprocess.check_output([*command, ROOT / "backends/triton/gemm"], text=True)
    assert out == "right\n" * 6
