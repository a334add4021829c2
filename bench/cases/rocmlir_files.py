"""Reading and writing rocMLIR's files: problem lists, DBs, .debug, tables, CSVs and IR trees."""

import json
import random
from functools import partial

from frame import Bench, case, count_in, expect

from cases.rocmlir_runs import GEMM, TUNE, list_gemms, pretend_build

weekly_case = partial(case, small=14, large=14_000, unit="problems")
DEBUG_HEADER = "DataType Chip numCU TransA TransB G M K N PerfConfig LDSBankConflict TFlops"
CONV = "-f NCHW -I NCHW -O NCHW -c 64 -H 56 -W 56 -k 64 -y 3 -x 3 -p 1 -q 1 -u 1 -v 1 -l 1 -j 1"


@weekly_case("`tuning-runner --dry-run` on a list of convolutions")
def problem_list(bench: Bench, problems: int) -> None:
    pretend_build(bench)
    bench.write("list", "".join(f"convfp16 -F 1 {CONV} -g 1 -n {n + 1}\n" for n in range(problems)))
    said = bench.time("tuning-runner", "--op", "conv", "-c", "list", "--dry-run")
    expect("problems", count_in(said.out), problems)


@weekly_case("`tuning-runner --status` on a DB of ten runs and a state file")
def resuming(bench: Bench, problems: int) -> None:
    pretend_build(bench)
    list_gemms(bench, problems + 1)
    keys = [f"{GEMM}{64 + m}" for m in range(problems)]
    rest = "v4:64,64,8,32,32,16,8,1,1,2,0,0,1,1\t94.5\tfull\tunknown\t2027-01-01T00:00:00Z\t1.0"
    bench.write("db.tsv", 10 * "".join(f"gfx942\t304\t8\t{key}\t{rest}\n" for key in keys[::2]))
    states = {"gfx942/304/8/full": dict.fromkeys(keys[1::2], "failed")}
    bench.write("db.tsv.state", json.dumps({"contexts": states}, indent=2))
    said = bench.time(*TUNE, "--status")
    expect("one is pending", count_in(said.err, f" 1/{problems + 1} config"), 1)


def debug_file(bench: Bench, megabytes: int, samples: int) -> None:
    """A config's speed is partly its own and partly the problem's."""
    draw = random.Random(1)
    own = [draw.random() ** 3 for _ in range(min(5000, 500 * megabytes))]
    tail = f"\t[{', '.join(['0.012483'] * samples)}]" if samples else ""
    shapes = [
        [
            f"v4:{number},64,8,32,32,16,8,1,1,2,0,0,1,1\tNaN\t"
            f"{speed * draw.uniform(70, 100)}{tail}\n"
            for number, speed in enumerate(own)
        ]
        for _ in range(2 if samples else 60)
    ]
    with (bench.here / "db.debug").open("w") as file:
        file.write(DEBUG_HEADER.replace(" ", "\t") + ("\tMeasurementsMs\n" if samples else "\n"))
        problem = 0
        while file.tell() < megabytes * 10**6:
            problem += 1
            start = f"f16\tgfx942\t304\tFalse\tFalse\t1\t{problem}\t768\t2304\t"
            file.write(start + start.join(draw.choice(shapes)))


def quick_list(bench: Bench, megabytes: int, samples: int) -> None:
    debug = bench.input(debug_file, megabytes, samples) / "db.debug"
    flags = ["--op", "gemm", "--update", "--inc-file", "table.inc", "--json"]
    (made,) = bench.time("quick-tuning-gen", debug, *flags).json()
    expect("uncovered problems", made["uncovered"], 0)
    expect("configs in the table", count_in(bench.here / "table.inc", "v4:"), len(made["configs"]))


debug_case = partial(case, small=1, large=1_000, unit="MB", large_target=5)


@debug_case("`quick-tuning-gen --update`", covers=["quick-tuning-gen"])
def without_samples(bench: Bench, megabytes: int) -> None:
    quick_list(bench, megabytes, 0)


@debug_case("`quick-tuning-gen --update`, 200 samples a row")
def with_samples(bench: Bench, megabytes: int) -> None:
    quick_list(bench, megabytes, 200)


@case("`quick-tuning-gen --alias`", small=10, large=3_000, unit="lists")
def alias(bench: Bench, lists: int) -> None:
    entries = "".join(f'{{"gfx{n}_gemm_f16", {{P::list{n}, P::size{n}}}}},\n' for n in range(lists))
    table = bench.write("table.inc", f"#ifdef Accel_LOOKUP_TABLE_GEN\n{entries}#endif\n")
    bench.time("quick-tuning-gen", "--alias", "bf16", "f16", "--inc-file", table)
    expect("aliases", count_in(table, "_bf16"), lists)


def two_nights(bench: Bench, problems: int) -> None:
    draw = random.Random(1)
    header = (
        "DataType,OutDataType,Chip,numCU,TransA,TransB,G,M,K,N,LDSBankConflict,MLIR TFlops,"
        "hipBLASLt TFlops (no MLIR Kernels),PerfConfig,Tuned MLIR TFlops,MLIR/hipBLASLt,"
        "Tuned/hipBLASLt,Tuned/Untuned\n"
    )
    for night, folder in enumerate(("csv/oldData", "csv")):
        rows = []
        for m in range(problems):
            own, theirs, best = (draw.uniform(20, 100) for _ in range(3))
            rows.append(
                f"f16,f16,gfx942,304,False,True,1,{m + 1},768,512,NaN,{own},{theirs},"
                f'"v4:{m % 40},64,8",{best},{own / theirs},{best / theirs},{best / own}\n'
            )
        bench.write(f"{folder}/gfx942_mlir_vs_hipblaslt_perf.csv", header + "".join(rows))
        bench.write(f"{folder}/perf-run-date", f"2027-01-0{night + 1}\n")


@weekly_case("`report` of two nights' CSV files")
def report(bench: Bench, problems: int) -> None:
    bench.time("report", "--csv", bench.input(two_nights, problems) / "csv")
    history = bench.here / "gfx942_mlir_vs_hipblaslt_perf_history.csv"
    expect("lines of history", count_in(history), 1 + 2 * problems)


def ir_tree(bench: Bench, functions: int) -> None:
    """One pass on a module, and then five on each of its functions."""

    def dump(path: str, when: str, name: str, ir: str) -> None:
        heading = f"// -----// IR Dump {when} Pass ({name}) //----- //"
        bench.write(f"tree/builtin_module_top/{path}_{name}.mlir", f"{heading}\n{ir}\n")

    bodies = [f"func.func @f{n}() {{\n{'  op' * 400}\n}}" for n in range(functions)]
    for number, when in enumerate(("Before", "After")):
        dump(str(number), when, "symbol-dce", "\n".join(["module @top {", *bodies, "}"]))
    for n, body in enumerate(bodies):
        for number in range(10):
            when = ("Before", "After")[number % 2]
            dump(f"func_func_f{n}/1_{number}", when, f"pass{number // 2}", body)


@case("`ir` of a tree", covers=["ir"], small=2, large=8_000, unit="functions")
def ir(bench: Bench, functions: int) -> None:
    passes = bench.time("ir", bench.input(ir_tree, functions) / "tree", "--json").json()["passes"]
    expect("passes", len(passes), 1 + 5 * functions)
    expect("the last", passes[-1]["operation"], f"builtin_module_top/func_func_f{functions - 1}")
