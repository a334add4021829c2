"""Publishing, fetching and comparing a DB of rocMLIR rows on six chips."""

import random
import shutil
from functools import partial

from frame import Bench, case, count_in, expect

CHIPS = [
    ("gfx908", 120),
    ("gfx90a", 104),
    ("gfx942", 304),
    ("gfx950", 256),
    ("gfx1100", 48),
    ("gfx1201", 32),
]
FORCE = ["--allow-unverified", "--allow-uncompared"]
db_case = partial(case, small=120, large=14_000 * len(CHIPS), unit="rows")


def tsv(rows: int, week: int) -> str:
    """One row in a hundred differs from week to week."""
    draw, lines = random.Random(1), []
    for row in range(rows):
        chip, units = CHIPS[row % len(CHIPS)]
        shape = f"-g 1 -m {64 + row // len(CHIPS)} -n 512 -k 512"
        key = f"-t f16 -out_datatype f16 -transA false -transB false {shape}"
        config = f"v3:{32 << draw.randrange(3)},64,{4 + week * (row % 100 == 0)},32,32,4,1,1,2,1,1"
        figures = f"{draw.uniform(10, 100):.2f}\tfull\tabc\t2027-01-{week + 1:02}T00:00:00Z\t1.0"
        lines.append(f"{chip}\t{units}\t1\t{key}\t{config}\t{figures}\n")
    return "".join(lines)


def two_versions(bench: Bench, rows: int) -> None:
    for week in range(2):
        bench.run("publish", "db", bench.write(f"{week}.tsv", tsv(rows, week)), *FORCE)
        bench.run("fetch", "db", "--out", f"{week}.json")


def store(bench: Bench, rows: int) -> list[object]:
    return ["--store", bench.input(two_versions, rows) / ".winnow"]


@db_case("`publish` a TSV file", covers=["publish"])
def publish(bench: Bench, rows: int) -> None:
    said = bench.time("publish", "db", bench.input(two_versions, rows) / "0.tsv", *FORCE, "--json")
    expect("rows", said.json()["rows"], rows)


@db_case("`publish` 12 rows over a version")
def overlay(bench: Bench, rows: int) -> None:
    shutil.copytree(bench.input(two_versions, rows) / ".winnow", bench.here / ".winnow")
    said = bench.time("publish", "db", bench.write("few.tsv", tsv(12, 2)), *FORCE, "--json")
    expect("rows", said.json()["rows"], rows)


@db_case("`fetch` as JSON", covers=["fetch"])
def fetch_json(bench: Bench, rows: int) -> None:
    bench.time("fetch", "db", "--out", "db.json", *store(bench, rows))
    expect("rows", count_in(bench.here / "db.json", '"winner"'), rows)


@db_case("`fetch` as six TSV files")
def fetch_tsv(bench: Bench, rows: int) -> None:
    bench.time("fetch", "db", "--out", "{chip}.tsv", *store(bench, rows))
    expect("rows", sum(count_in(path, "v3:") for path in bench.here.glob("*.tsv")), rows)


@db_case("`versions`", covers=["versions"])
def versions(bench: Bench, rows: int) -> None:
    listed = bench.time("versions", "db", "--json", *store(bench, rows)).json()["versions"]
    expect("rows", [version["rows"] for version in listed], [rows, rows])


def diff(bench: Bench, rows: int, old: object, new: object) -> None:
    said = bench.time("diff", old, new, "--json", *store(bench, rows)).json()
    expect("changed rows", said["counts"]["changed"], len(range(0, rows, 100)))


@db_case("`diff` two versions", covers=["diff"])
def diff_versions(bench: Bench, rows: int) -> None:
    diff(bench, rows, "db@1", "db@2")


@db_case("`diff` two TSV files")
def diff_tsv(bench: Bench, rows: int) -> None:
    made = bench.input(two_versions, rows)
    diff(bench, rows, made / "0.tsv", made / "1.tsv")


@db_case("`diff` two JSON files")
def diff_json(bench: Bench, rows: int) -> None:
    made = bench.input(two_versions, rows)
    diff(bench, rows, made / "0.json", made / "1.json")
