"""The weekly cycle on the stand-ins for rocMLIR's tools."""

from conftest import lines_of
from rocmlir import MI300X, Build
from test_rocmlir_driver import job as rocmlir_job

HEADER = (
    "# arch\tnumCUs\tnumChiplets\ttestVector\tperfConfig\tTFlops\ttuningSpace\tcommitId\ttimestamp"
    "\tdurationSec"
)
CONV = "convfp16 -F 1 -f NCHW -I NCHW -O NCHW -n 1 -c 64 -H 28 -W 28 -k 64 -y 3 -x 3 -p 1 -q 1"
CONV += " -u 1 -v 1 -l 1 -j 1 -m conv -g 1 -t 1"


def gemm(m):
    return f"-t f16 -out_datatype f16 -transA false -transB false -g 1 -m {m} -n 512 -k 512"


def rows(winnow, name):
    return [line.split("\t") for line in lines_of(winnow.directory / name)[1:]]


def week(winnow, build, sizes=(256, 512)):
    winnow.write("gemms", "\n".join(map(gemm, sizes)))
    winnow.write("convs", CONV)
    parts = [("gemm", "full", ""), ("conv", "full", ""), ("gemm", "quick", "-quick")]
    text = "".join(
        f'[[parts]]\nname = "{op}-{space}"\ndb_suffix = "{suffix}"\n[parts.rocmlir]\nop = "{op}"\n'
        f'configs_file = "{op}s"\nspace = "{space}"\nbuild_dir = "{build.path}"\n'
        for op, space, suffix in parts
    )
    return winnow.write("weekly.toml", 'arch = ["gfx942", "gfx1201"]\n' + text)


def test_operations_spaces_and_chips_go_into_two_dbs_that_noise_leaves_alone(winnow):
    build = Build(winnow, gpus=f"{MI300X},gfx1201", noise=0.01)
    build.space({"a": 50000, "b": 50100, "c": 50200, "d": 90000})
    job = week(winnow, build)
    first = winnow.json("tune", job, "--publish", "mlir")
    assert [(one["db"], one["rows"]) for one in first["published"]] == [
        ("mlir", 6), ("mlir-quick", 4),
    ]  # fmt: skip
    build.rebuild()
    winnow.run("tune", job, "--publish", "mlir", "--seed", 5)
    winnow.run("diff", "mlir@1", "mlir@2", "--exit-code")
    assert "Stale since job" in winnow.run("why", "weekly/gemm-full/gfx942").out

    build.rebuild()
    build.plant(config="d", problem=["gfx942", "-m 256"], time_ns=47500)
    winnow.run("tune", job, "--publish", "mlir", "--part", "gemm-full")
    (changed,) = [r for r in winnow.json("diff", "mlir@2", "mlir")["rows"] if r["change"] != "kept"]
    assert changed["new"]["config"] == {"perf_config": "d"} and "faster by" in changed["reason"]

    winnow.run("fetch", "mlir", "--out", "db_{chip}.tsv")
    assert lines_of(winnow.directory / "db_gfx942.tsv")[0] == HEADER
    assert {(row[3], row[4]) for row in rows(winnow, "db_gfx942.tsv")} >= {(gemm(256), "d")}
    assert [row[6] for row in rows(winnow, "db_gfx1201.tsv")] == ["full"] * 3
    assert all(float(row[9]) > 0 for row in rows(winnow, "db_gfx1201.tsv"))
    migraphx = winnow.run("fetch", "mlir-quick", "--format", "migraphx", "--device", "gfx942").out
    assert len(migraphx.splitlines()) == 2
    winnow.run("fetch", "mlir", "--out", "db.debug", status=2)


def test_an_imported_tsv_comes_back_as_it_was_and_holds_the_incumbents(winnow):
    build = Build(winnow, gpus=MI300X)
    build.space({"a": 50000, "b": 50400, "c": 70000})
    kept = [
        [MI300X, "304", "8", gemm(64), "c", "1.7", "full", "abc", "2025-01-01T00:00:00Z", "41.7"],
        [MI300X, "304", "8", "x/y.mlir", "q", "1.5", "quick", "def", "2025-02-02T00:00:00Z", "3.0"],
    ]
    tuned = [[MI300X, "304", "8", gemm(m), config] for m, config in [(256, "b"), (512, "c")]]
    winnow.write(
        "old.tsv",
        "\r\n".join(["Week 1\t\t", HEADER] + ["\t".join(row) for row in kept + tuned] + [""]),
    )
    assert "--allow-unverified" in winnow.run("publish", "mlir", "old.tsv", status=2).err
    winnow.run("publish", "mlir", "old.tsv", "--allow-unverified")
    assert "tuned on 2025-01-01" in winnow.run("fetch", "mlir", "--max-age", "14d", status=2).err

    job = week(winnow, build)
    winnow.run("tune", job, "--publish", "mlir", "--part", "gemm-full", "--arch", "gfx942")
    winnow.run("fetch", "mlir", "--out", "new.tsv")
    fetched = rows(winnow, "new.tsv")
    assert fetched[:2] == kept
    assert [row[3:5] for row in fetched[2:]] == [[gemm(256), "b"], [gemm(512), "a"]]
    assert "faster by 40" in winnow.run("diff", "old.tsv", "mlir").out
    assert "no evidence" in winnow.run("diff", "old.tsv", "new.tsv").out
    winnow.write("torn.tsv", "\t".join(kept[0]) + "\ngfx942\t304\n")
    assert "torn.tsv:2" in winnow.run("diff", "old.tsv", "torn.tsv", status=2).err


def test_an_older_layout_comes_back_with_no_invented_counts_or_dates(winnow):
    winnow.write("old.tsv", f"{MI300X}\t304\t{gemm(64)}\ta\t1.5\ngfx908\t{gemm(64)}\tb\n")
    winnow.run("publish", "mlir", "old.tsv", "--allow-unverified")
    winnow.run("fetch", "mlir", "--out", "{chip}.tsv")
    assert rows(winnow, "gfx942.tsv") == [
        [MI300X, "304", "8", gemm(64), "a", "1.5", "", "unknown", "", "0.0"]
    ]
    assert rows(winnow, "gfx908.tsv") == [["gfx908", gemm(64), "b"]]
    arguments = ["fetch", "mlir", "--format", "migraphx", "--device", "gfx908"]
    assert "by CU count" in winnow.run(*arguments, status=2).err


def test_a_row_that_was_cut_short_does_not_become_a_whole_one(winnow):
    build = Build(winnow, gpus=MI300X, configs={"fast": 1000, "slow": 9000})
    winnow.run("tune", rocmlir_job(winnow, build, (64, 128)), "--out", "db.tsv")
    db = winnow.directory / "db.tsv"
    db.write_text(db.read_text().rpartition("v4:")[0] + "v4:6")
    winnow.run("tune", rocmlir_job(winnow, build, (64,)), "--out", db)
    _, cut, row = db.read_text().splitlines()
    assert cut.startswith("# gfx942") and cut.endswith("\tv4:6") and row.startswith("gfx942")
