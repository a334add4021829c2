"""Reading each kind of job, and listing and counting its space."""

import json
import random
from collections.abc import Iterator
from functools import partial

from frame import Bench, case, count_in, expect

TRUE = '[command]\nrun = ["true"]\n'
TILES = """
constraints = ["K % BK == 0", "4 <= BM * BN // (32 * num_warps) <= 128", "BM <= 2 * M"]
[parameters]
BM = [16, 32, 64, 128, 256]
BN = [16, 32, 64, 128, 256]
BK = [16, 32, 64, 128]
GROUP = [1, 2, 4, 8, 16]
num_warps = [1, 2, 4, 8]
num_stages = [2, 3, 4, 5]
"""
CALL = """
name = "k"
grid = ["ceil(M / BM)", "ceil(N / BN)"]
arguments = [
  { name = "a", type = "half", size = "M * K" },
  { name = "b", type = "half", size = "K * N" },
  { name = "c", type = "half", size = "M * N", access = "output" },
]
"""
problems_case = partial(case, small=14, large=14_000, unit="problems", small_target=0.1)
configs_case = partial(case, small=1000, large=50_000_000, unit="configs", small_target=0.1)


def product(bench: Bench, configs: int, constraints: list[str]) -> int:
    """Writes a job of about so many configs, and returns how many."""
    thousands = max(configs // 1000, 1)
    tens = "".join(f'{name} = "range(1, 11)"\n' for name in "bcd")
    head = f'constraints = {json.dumps(constraints)}\n[parameters]\na = "range({thousands})"\n'
    bench.write("job.toml", head + tens + TRUE)
    return 1000 * thousands


@configs_case("`space --count`, with a constraint on every parameter")
def count(bench: Bench, configs: int) -> None:
    raw = product(bench, configs, ["(a + b + c + d) % 2 == 0"])
    expect("configs", bench.time("space", "job.toml", "--count").json(), raw // 2)


@configs_case("`space --count`, with calls and lists")
def count_calls(bench: Bench, configs: int) -> None:
    raw = product(bench, configs, ["min(a + 20, d) / 2 < 2.5 and b in [1, 2, 4, 8, c + 10]"])
    expect("configs", bench.time("space", "job.toml", "--count").json(), raw * 16 // 100)


@configs_case("`space`", covers=["space"], large=20_000_000)
def listing(bench: Bench, configs: int) -> None:
    raw = product(bench, configs, [])
    expect("lines", count_in(bench.time("space", "job.toml").out), raw)


def shapes(problems: int) -> list[tuple[int, int, int]]:
    """All different. The tiles allow each the same number of configs."""
    picked = random.Random(1).sample(range(64**3), problems)
    return [(128 + n % 64 * 16, 16 + n // 64 % 64 * 16, 128 + n // 64**2 * 128) for n in picked]


def allowed(problems: int) -> int:
    sides = [16, 32, 64, 128, 256]
    tiles = [m * n // (32 * warps) for m in sides for n in sides for warps in (1, 2, 4, 8)]
    return problems * 80 * sum(4 <= tile <= 128 for tile in tiles)


def dry_run(bench: Bench, problems: int, text: str, configs: int) -> None:
    bench.write("shapes.csv", "M,N,K\n" + "".join(f"{m},{n},{k}\n" for m, n, k in shapes(problems)))
    said = bench.time("tune", bench.write("job.toml", text), "--dry-run", "--json").json()
    expect("size", (said["problems"], said["configs"]), (problems, configs))


@problems_case("`tune --dry-run`, a kernel")
def kernel(bench: Bench, problems: int) -> None:
    bench.write("k.cu", "")
    table = f'[kernel]\nsource = "k.cu"\nblock = ["64 * num_warps"]{CALL}'
    dry_run(bench, problems, f'problems = "shapes.csv"{TILES}{table}', allowed(problems))


@problems_case("`tune --dry-run`, a Triton kernel")
def triton(bench: Bench, problems: int) -> None:
    bench.write("k.py", "")
    table = f'[triton]\nsource = "k.py"{CALL}'
    dry_run(bench, problems, f'problems = "shapes.csv"{TILES}{table}', allowed(problems))


@problems_case("`tune --dry-run`, a command, with the problems in the TOML file")
def command(bench: Bench, problems: int) -> None:
    tables = "".join(f"[[problems]]\nM = {m}\nN = {n}\nK = {k}\n" for m, n, k in shapes(problems))
    dry_run(bench, problems, TILES + tables + TRUE, allowed(problems))


@problems_case("`tune --dry-run`, a sample of 100 configs a problem")
def sample(bench: Bench, problems: int) -> None:
    dry_run(bench, problems, f'problems = "shapes.csv"\nsample = 100{TILES}{TRUE}', 100 * problems)


@problems_case("`tune --dry-run`, a file of 14 parts")
def parts(bench: Bench, problems: int) -> None:
    rows = [f"{m},{n},{k}\n" for m, n, k in shapes(max(problems, 14))]
    for part in range(14):
        bench.write(f"{part}.csv", "M,N,K\n" + "".join(rows[part::14]))
        bench.write(f"{part}.toml", f'problems = "{part}.csv"{TILES}{TRUE}')
    bench.write("all.toml", "".join(f'[[parts]]\njob = "{part}.toml"\n' for part in range(14)))
    said = bench.time("tune", "all.toml", "--dry-run", "--json").json()
    expect("configs", sum(part["configs"] for part in said["parts"]), allowed(len(rows)))


@configs_case("`tune --dry-run`, a T1 file")
def t1(bench: Bench, configs: int) -> None:
    hundreds = max(configs // 100, 1)
    values = {
        "block_size_x": "[32 * i for i in range(1, 11)]",
        "a": f"range({hundreds})",
        "b": "range(10)",
    }
    space = {
        "TuningParameters": [{"Name": name, "Values": text} for name, text in values.items()],
        "Conditions": [{"Expression": "(block_size_x + a + b) % 2 == 0"}],
    }
    source = bench.write("k.cu", "").name
    call = {"Language": "CUDA", "KernelName": "k", "KernelFile": source, "ProblemSize": [4096]}
    bench.write("t1.json", json.dumps({"ConfigurationSpace": space, "KernelSpecification": call}))
    said = bench.time("tune", "t1.json", "--dry-run", "--json").json()
    expect("configs", said["configs"], 50 * hundreds)


@problems_case("`tune-gemm --dry-run`", covers=["tune-gemm"], unit="sizes")
def tune_gemm(bench: Bench, sizes: int) -> None:
    row = "- {{'M': {}, 'N': {}, 'K': {}, 'rowMajorA': 'T', 'rowMajorB': 'N'}}\n"
    file = bench.write("sizes.yaml", "".join(row.format(*shape) for shape in shapes(sizes)))
    said = bench.time("tune-gemm", "--gemm_size_file", file, "--arch", "gfx942", "--dry-run")
    expect("sizes", count_in(said.out, "nConfigs"), sizes)


def rows_of(cases: int) -> Iterator[tuple[int, int, str, str]]:
    """All different, and in no order."""
    for case_number in range(cases):
        n = case_number * 48_271 % 2**25
        yield n % 4096, n // 4096 % 1024, ("f16", "bf16", "f32", "i8")[n >> 23], "NT"[n >> 22 & 1]


def sheet(bench: Bench, cases: int, form: str) -> None:
    row = "{},{},{},{}" if form == "csv" else '{{"M":{},"N":{},"type":"{}","trans":"{}"}}'
    head, between, tail = {
        "csv": ("M,N,type,trans\n", "\n", "\n"),
        "lines": ("", "\n", "\n"),
        "list": ("[", ",\n", "]"),
    }[form]
    with (bench.here / "cases").open("w") as file:
        file.write(head)
        file.writelines(between * (at > 0) + row.format(*r) for at, r in enumerate(rows_of(cases)))
        file.write(tail)
    bench.write("job.toml", f'cases = "cases"\n{TRUE}')


def read_sheet(bench: Bench, cases: int, form: str) -> None:
    job = bench.input(sheet, cases, form) / "job.toml"
    expect("cases", bench.time("sweep", job, "--dry-run", "--json").json()["configs"], cases)


@case("`sweep --dry-run`, cases in CSV", small=200, large=20_000_000, unit="cases")
def csv_cases(bench: Bench, cases: int) -> None:
    read_sheet(bench, cases, "csv")


# A sheet holds 512 MiB, which is fewer cases in JSON.
@case("`sweep --dry-run`, cases in JSON lines", small=200, large=10_000_000, unit="cases")
def json_lines_cases(bench: Bench, cases: int) -> None:
    read_sheet(bench, cases, "lines")


@case("`sweep --dry-run`, cases in a JSON list", small=200, large=2_000_000, unit="cases")
def json_list_cases(bench: Bench, cases: int) -> None:
    read_sheet(bench, cases, "list")
