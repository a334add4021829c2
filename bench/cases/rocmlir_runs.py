"""The commands that replace rocMLIR's scripts, on stand-ins for its tools that never sleep.

The stand-ins' processes are in the figures, and set how large these cases can be.
"""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

from frame import Bench, Skipped, case, count_in, expect

GEMM = "-t f16 -out_datatype f16 -transA false -transB false -g 1 -n 512 -k 768 -m "
CONFIGS = 3_500  # Of a weekly problem.
TUNE = ["tuning-runner", "--op", "gemm", "-c", "configs", "-o", "db.tsv", "-q"]


def pretend_build(bench: Bench, dialect: str = "R", **settings: object) -> Any:
    """Makes `build` in the case's directory, where the commands find it."""
    if not (bench.build / "test/rocmlir_stand_in/rocmlir_stand_in").exists():
        raise Skipped("the tests' stand-ins are not built")
    os.environ["WINNOW_BUILD"] = str(bench.build)
    sys.path.append(str(Path(__file__).resolve().parents[2] / "test/e2e"))
    from conftest import Winnow
    from rocmlir import Build

    winnow = Winnow(bench.here)
    winnow.env = bench.env
    build = Build(winnow, dialect, name="build", **settings)
    bench.env["ROCM_PATH"] = str(build.rocm)
    return build


def list_gemms(bench: Bench, problems: int) -> None:
    bench.write("configs", "".join(f"{GEMM}{64 + m}\n" for m in range(problems)))


def prepare_tune(bench: Bench, candidates: int) -> int:
    """Returns the number of problems."""
    problems = max(candidates // CONFIGS, 1)
    space = range(candidates // problems)
    times = {f"v4:{i},64,8,32,32,16,8,1,1,2,0,0,1,1": 4e5 + 4e4 * (i * 37 % 3511) for i in space}
    pretend_build(bench).space(times)
    list_gemms(bench, problems)
    return problems


@case("`tuning-runner`", covers=["tuning-runner"], small=50, large=200_000, unit="candidates")
def tune(bench: Bench, candidates: int) -> None:
    problems = prepare_tune(bench, candidates)
    bench.time(*TUNE, "--debug-quick-tune-data")
    expect("winners", count_in(bench.here / "db.tsv", "v4:0,"), problems)


@case("`tuning-runner` on spaces of one config", small=2, large=350, unit="problems")
def tune_many(bench: Bench, problems: int) -> None:
    pretend_build(bench, full=1)
    list_gemms(bench, problems)
    bench.time(*TUNE)
    expect("winners", count_in(bench.here / "db.tsv", "v4:"), problems)


def tuned(bench: Bench, candidates: int) -> None:
    prepare_tune(bench, candidates)
    bench.run(*TUNE, "--debug")
    shutil.rmtree(bench.here / "build")


def exporting(name: str, lines: str) -> None:
    """Adds the case of a format, which has as many configs as the runner's file `lines`."""

    @case(
        f"`export --format {name}`",
        covers=[f"export:{name}"],
        small=50,
        large=200_000,
        unit="candidates",
    )
    def export(bench: Bench, candidates: int) -> None:
        made = bench.input(tuned, candidates)
        said = bench.time("export", "last", "--format", name, "--store", made / ".winnow")
        expect("rows", count_in(said.out, "v4:"), count_in(made / lines, "v4:"))


for winners in ("rocmlir", "migraphx", "migraphx-chiplets"):
    exporting(winners, "db.tsv")
for everything in ("rocmlir-debug", "rocmlir-samples"):
    exporting(everything, "db.tsv.debug")


@case("`quick-tuning-gen --job`", small=50, large=200_000, unit="candidates")
def quick_lists(bench: Bench, candidates: int) -> None:
    store = bench.input(tuned, candidates) / ".winnow"
    said = bench.time("quick-tuning-gen", "--op", "gemm", "--job", "last", "--store", store)
    expect("the fastest config", count_in(said.out, "v4:0,"), 1)


@case("`perf-runner --batch-all`", covers=["perf-runner"], small=1, large=50, unit="problems")
def perf_runner(bench: Bench, problems: int) -> None:
    pretend_build(bench)
    list_gemms(bench, problems)
    bench.time("perf-runner", "--op", "gemm", "--batch-all", "-c", "configs")
    expect("lines", count_in(bench.here / "gfx942_mlir_vs_hipblaslt_perf.csv"), 1 + problems)


@case("`parameter-sweeps`", covers=["parameter-sweeps"], small=8, large=1_000, unit="cases")
def parameter_sweeps(bench: Bench, cases: int) -> None:
    pretend_build(bench, "T+")
    said = bench.time("parameter-sweeps", "gemm", "--seed", 1, "--samples", cases, "-j", 4)
    expect("passed", count_in(said.out, "PASS: "), cases)


@case("`attention-sweeps`", covers=["attention-sweeps"], small=4, large=500, unit="cases")
def attention_sweeps(bench: Bench, cases: int) -> None:
    pretend_build(bench)
    said = bench.time("attention-sweeps", "--seed", 1, "--samples", cases, "-j", 4)
    expect("enough passed", count_in(said.out, "PASS: ") >= cases, True)


@case("`attention-sweeps --dry-run`", small=1_000, large=100_000, unit="draws")
def draws(bench: Bench, samples: int) -> None:
    flags = ["--arch", "gfx942", "--seed", 1, "--samples", samples, "--dry-run", "--json"]
    expect("cases", bench.time("attention-sweeps", "attention", *flags).json()["configs"], samples)


@case("`doctor` on a build", covers=["doctor"])
def doctor(bench: Bench, _: int) -> None:
    pretend_build(bench, "T")
    checks = bench.time("doctor", "--json").json()["checks"]
    expect("verification", {c["name"]: c["verdict"] for c in checks}["verification"], "ok")
