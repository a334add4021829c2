"""`winnow tuning-runner` and rocMLIR jobs, against the stand-ins for rocMLIR's tools."""

import json
import os
import re
import shutil
import signal
import subprocess

import pytest
from conftest import BUILD, ROOT, lines_of, wait_until
from rocmlir import MI300X, Build

DATA = ROOT.parent / "shared/data/rocmlir"
HEADER = (
    "# arch\tnumCUs\tnumChiplets\ttestVector\tperfConfig\tTFlops\ttuningSpace\tcommitId"
    "\ttimestamp\tdurationSec"
)
SMALL = {"a": 9000, "b": 6000, "c": 20000}


def gemm(m, dialect="R"):
    trans_o = " -transO false" if dialect.startswith("T") else ""
    return f"-t f16 -out_datatype f16 -transA false -transB false{trans_o} -g 1 -m {m} -n 64 -k 64"


def make(winnow, dialect="R", sizes=(64,), space=SMALL, **settings):
    build = Build(winnow, dialect, **settings)
    build.space(space)
    winnow.write("configs", "".join(gemm(m, "T") + "\n" for m in sizes))
    return build


def command(build, *flags, source=("--op", "gemm", "-c", "configs")):
    return ["tuning-runner", "--mlir-build-dir", build.path, *source, "-o", "db.tsv", *flags]


def rows(winnow, name="db.tsv"):
    lines = lines_of(winnow.directory / name)
    return [line.split("\t") for line in lines if not line.startswith("#")]


def winners(winnow, name="db.tsv"):
    found = rows(winnow, name)
    assert len({row[3] for row in found}) == len(found)
    return {row[3]: row[4] for row in found}


def tripping(log):
    """The lines at which rocMLIR's weekly pipeline fails its tuning stage."""
    return [line for line in log.splitlines() if re.search("(?i)error", line.split("WARNING")[0])]


@pytest.mark.parametrize("flag", ["--debug-quick-tune-data", "--debug"])
def test_the_files_are_the_scripts_byte_for_byte(winnow, flag):
    slow, unfit, fast = (
        "v4:64,64,8,32,32,16,8,1,1,2,0,0,1,1",
        "v4:256,256,8,16,16,16,32,1,1,2,0,0,1,1",
        "v4:64,128,4,32,64,16,8,1,1,2,0,0,1,1",
    )
    build = make(winnow, space={slow: 14320, unfit: "inapplicable", fast: 12480})
    winnow.write("configs", "-transA false -transB false -g 1 -m 384 -k 768 -n 2304\n")
    run = winnow.run(*command(build, flag, "--data-type", "f16"))
    key = "-t f16 -out_datatype f16 -transA false -transB false -g 1 -m 384 -n 2304 -k 768"
    start = f"{HEADER}\n{MI300X}\t304\t8\t{key}\t{fast}\t108.89058461538461\tfull\tunknown\t"
    text = (winnow.directory / "db.tsv").read_text()
    assert re.fullmatch(re.escape(start) + r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ\t\d+\.\d\n", text)
    assert f"Tuned and verified : {key} : {fast} with 108.89058461538461 TFlops and " in run.err

    cells = "f16\tf16\tgfx942\t304\t8\tFalse\tFalse\t1\t384\t768\t2304\tFalse\t\t\tFalse\tFalse"
    expected = [
        "DataType\tOutDataType\tChip\tnumCU\tnumChiplets\tTransA\tTransB\tG\tM\tK\tN\tScaledGemm"
        "\tScaleADtype\tScaleBDtype\tTransScaleA\tTransScaleB\tPerfConfig\tLDSBankConflict\tTFlops",
        f"{cells}\t{slow}\tNaN\t94.89905698324021",
        f"{cells}\t{unfit}\tNaN\t",
        f"{cells}\t{fast}\tNaN\t108.89058461538461",
    ]
    debug = lines_of(winnow.directory / "db.tsv.debug")
    if flag == "--debug":
        debug, samples = zip(*(line.rsplit("\t", 1) for line in debug), strict=True)
        assert samples[0] == "MeasurementsMs" and samples[2] == ""
        assert re.fullmatch(r"\[0\.01248(, 0\.01248)+\]", samples[3])
    assert list(debug) == expected

    name = "rocmlir-samples" if flag == "--debug" else "rocmlir-debug"
    for format_name, file in [("rocmlir", "db.tsv"), (name, "db.tsv.debug")]:
        exported = winnow.run("export", "last", "--format", format_name).out
        assert exported == (winnow.directory / file).read_text()
    assert winnow.run("export", "last", "--format", "migraphx").out == (
        f"{MI300X}\t304\t{key}\t{fast}\n"
    )
    assert winnow.run("export", "last", "--format", "migraphx-chiplets").out == (
        f"{MI300X}\t304\t8\t{key}\t{fast}\n"
    )
    other = "--debug" if flag != "--debug" else "--debug-quick-tune-data"
    assert "other columns" in winnow.run(*command(build, other), status=2).err


def troubled(winnow, dialect, **settings):
    sizes = [64, 128, 192, 256, 320, 384]
    space = {f"c{i}": 30000 + 1000 * i for i in range(9)}
    build = make(winnow, dialect, sizes, space, gpus=",".join([MI300X] * 3), **settings)
    build.plant("c0", fate="run_crash")
    build.plant("c1", fate="run_hang")
    build.plant("c2", fate="wrong", time_ns=5000)
    for i, m in enumerate(sizes):
        build.plant(f"c{3 + i}", f"-m {m}", time_ns=10000)
    return build, {gemm(m, dialect): f"c{3 + i}" for i, m in enumerate(sizes)}


@pytest.mark.parametrize("dialect", ["R", "T"])
def test_bad_configs_are_warnings_and_every_problem_gets_its_winner(winnow, dialect):
    build, expected = troubled(winnow, dialect)
    run = winnow.run(*command(build, "--abort-on-error", "--gpu-run-timeout", 1, "--debug"))
    assert winners(winnow) == expected
    for outcome in ["c0 : run_error", "c1 : timeout", "c2 : wrong_result"]:
        assert len(re.findall(f"(?m)^WARNING: .* : {outcome}", run.err)) == 6
    assert not tripping(run.err)
    assert len({event["gpu"] for event in build.events("time")}) == 3
    assert not build.events("overlap")
    header, *debug = rows(winnow, "db.tsv.debug")
    config, tflops = header.index("PerfConfig"), header.index("TFlops")
    untimed = {(row[config], row[tflops]) for row in debug if not row[tflops][:1].isdigit()}
    assert untimed == {("c0", ""), ("c1", ""), ("c2", "-NaN")}
    assert not (winnow.directory / "db.tsv.state").exists()


@pytest.mark.parametrize("dialect", ["R", "T"])
def test_a_run_goes_on_after_kill_9(winnow, dialect):
    build, expected = troubled(winnow, dialect, time_scale=0.1)
    arguments = command(build, "--gpu-run-timeout", 1, "--debug-quick-tune-data")
    process = winnow.start(*arguments)
    wait_until(lambda: rows(winnow), 200)
    process.kill()
    os.kill(winnow.server(), signal.SIGKILL)
    process.communicate()
    wait_until(lambda: not winnow.processes())
    before = (winnow.directory / "db.tsv").read_text()
    assert len(rows(winnow)) < len(expected)
    done = list(winners(winnow))

    build.clear_account()
    run = winnow.run(*arguments)
    assert "job 1 (gemm-full) resumes" in run.err
    assert (winnow.directory / "db.tsv").read_text().startswith(before)
    assert winners(winnow) == expected
    assert not {event["problem"] for event in build.events("time")} & set(done)
    assert len(rows(winnow, "db.tsv.debug")) == 1 + 6 * 9


def test_one_command_run_twice_at_once_writes_each_row_once(winnow):
    build = make(winnow, sizes=[64, 128], time_scale=0.3)
    runs = [winnow.start(*command(build, "--debug-quick-tune-data")) for _ in range(2)]
    for run in runs:
        assert "2/2 config(s) pending" in run.communicate(timeout=200)[1] and run.returncode == 0
    assert winners(winnow) == {gemm(64): "b", gemm(128): "b"}
    assert len(rows(winnow, "db.tsv.debug")) == 1 + 2 * 3


def test_rows_of_another_commit_are_kept_and_tuned_again(winnow):
    build = make(winnow, sizes=[64, 128, 192])
    git = ["git", "-C", build.path, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "x"], check=True)
    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    old = HEADER + "\n"
    for m, commit in [(64, head), (64, "abc"), (128, "abc"), (128, head), (192, "unknown")]:
        old += f"{MI300X}\t304\t8\t{gemm(m)}\told\t1.0\tfull\t{commit}\n"
    db = winnow.write("db.tsv", old)
    assert "0/3 config(s)" in winnow.run(*command(build, "--allow-commit-mismatch")).err
    assert "from commit abc" in winnow.run(*command(build)).err
    assert db.read_text().startswith(old)
    assert [(row[3], row[4], row[7]) for row in rows(winnow)[5:]] == [(gemm(64), "b", head)]
    assert "0/3 config(s)" in winnow.run(*command(build)).err


def test_rows_and_failures_count_only_under_the_same_generator_flags(winnow):
    def pending(*flags):
        return re.search(r"(\d)/2 config", winnow.run(*command(build, "-s", *flags)).err)[1]

    build = make(winnow, sizes=[64, 128])
    build.plant(problem="-m 128", fate="inapplicable")
    flags = ["--rocmlir-gen-flags= -disable-split-k-for-tuning "]
    winnow.run(*command(build), status=1)
    assert (pending(), pending(*flags)) == ("0", "2")
    assert "generator flags ''" in winnow.run(*command(build, *flags), status=1).err
    assert (pending(), pending(*flags), len(rows(winnow))) == ("1", "0", 2)
    winnow.run("export", "last", "--out", "db.tsv", "--format", "rocmlir")
    assert (pending(), pending(*flags), len(rows(winnow))) == ("1", "0", 1)


def test_convolutions_that_differ_only_in_groups_each_get_a_config_in_the_quick_list(winnow):
    def tune(*groups):
        winnow.write("convs", "".join(f"{conv} -g {count}\n" for count in groups))
        winnow.run(
            *command(build, "--debug-quick-tune-data", source=("--op", "conv", "-c", "convs"))
        )
        return lines_of(winnow.directory / "db.tsv.debug")[0].split("\t")[-1]

    def quick_list(file):
        return sorted(winnow.json("quick-tuning-gen", file, "--op", "conv")[0]["configs"])

    conv = "convfp16 -F 1 -f NCHW -I NCHW -O NCHW -n 1 -c 8 -H 8 -W 8 -k 8 -y 1 -x 1 -p 0 -q 0"
    conv += " -u 1 -v 1 -l 1 -j 1"
    build = make(winnow)
    build.plant("a", "-g 2", time_ns=5000)
    build.plant("c", "-g 4", time_ns=5000)
    assert tune(1) == "TFlops"
    assert tune(2, 4) == "Groups"
    assert quick_list("db.tsv.debug") == ["a", "b", "c"]
    winnow.run("export", "last", "--out", "export.debug")
    assert quick_list("export.debug") == ["a", "c"]
    assert tune(8) == "Groups"


def test_the_weekly_pipeline(winnow):
    build = Build(winnow, gpus=f"{MI300X},{MI300X}", name="build", quick=2, full=4)
    build.plant("*", "-m 128", share=0.3, fate="compile_error")
    (build.path / "bin/tuningRunner.py").symlink_to(BUILD / "winnow")
    conv = "-F 1 -f GNC01 -I NGC01 -O NGC01 -n 1 -c 8 -H 9 -W 9 -k 8 -y 3 -x 3 -p 1 -q 1"
    winnow.write("configs/tier1-gemm-configs", f"# bert\n{gemm(64)}\n{gemm(128)}\n{gemm(64)}\n")
    winnow.write("configs/tier1-conv-configs", f"{conv} -u 1 -v 1 -l 1 -j 1 -g 1\n")
    winnow.write(
        "configs/tier1-attention-configs",
        "-t f16 -transQ false -transK true -transV false -transO false -g 2 -seq_len_q 64"
        " -seq_len_k 64 -head_dim_qk 32 -head_dim_v 32\n",
    )
    fused = (
        "--operation conv -t f32 --fil_layout gkc01 --in_layout ngc01 --out_layout ngk01"
        " --batchsize 1 --in_channels 8 --in_h 9 --in_w 9 --out_channels 16 --fil_h 1 --fil_w 1"
    )
    build.fusion_test("resnet50-e2e/a.mlir", fused)
    build.fusion_test("resnet50-e2e/b.mlir", fused, front="migraphx-to-tosa")
    winnow.write("resnet50-e2e/c.mlir", "// RUN: rocmlir-opt %s | FileCheck %s\n")
    build.fusion_test("bert/a.mlir", "-operation gemm -t f32 -g 1 -m 32 -k 48 -n 16", front="tosa")
    build.fusion_test("bert/b.mlir", fused)

    def run(arguments):
        line = f"./bin/tuningRunner.py --abort-on-error {arguments} 2>&1"
        return subprocess.check_output(line, shell=True, cwd=build.path, env=winnow.env, text=True)

    log = ""
    for flags in ["-o mlir_tuning.tsv", "--tuning-space quick -o mlir_quick_tuning.tsv"]:
        for op in ["gemm", "conv", "attention"]:
            log += run(f"--op {op} -c ../configs/tier1-{op}-configs {flags}")
    assert "compile_error" in log and not tripping(log)
    log = run("--op fusion --test-dir ../resnet50-e2e/ -o tuning_fusion.tsv")
    log += run("--op fusion --test-dir ../bert/ -o tuning_fusion.tsv")
    assert "c.mlir is passed over" in log and "b.mlir is passed over: it has a conv" in log

    for name, space in [("mlir_tuning.tsv", "full"), ("mlir_quick_tuning.tsv", "quick")]:
        assert [row[6] for row in rows(winnow, f"build/{name}")] == [space] * 7
        assert lines_of(build.path / name).count(HEADER) == 3
        truth = build.truth(
            f"-operation gemm -t f16 -out_datatype f16 --arch {MI300X} -g 1 -m 128 -k 64 -n 64",
            space,
        )
        best = min((ns, config) for config, (fate, ns) in truth.items() if fate == "ok")[1]
        assert winners(winnow, f"build/{name}")[gemm(128)] == best
    keys = list(winners(winnow, "build/tuning_fusion.tsv"))
    assert [key.split()[0] for key in keys] == ["conv", "-t"] and "-m 32 -n 16 -k 48" in keys[1]
    assert lines_of(build.path / "fusion_config_file") == [keys[1]]


def test_a_failed_problem_is_noted_skipped_and_retried(winnow):
    build = make(winnow, sizes=[64, 128])
    build.plant(problem="-m 128", fate="compile_error")
    state = winnow.write(
        "db.tsv.state", json.dumps({"contexts": {"gfx908/120/1/full": {"x": "y"}}})
    )
    run = winnow.run(*command(build), status=1)
    assert f"ERROR: Not tuned on gfx942 : {gemm(128)} : all 3 applicable" in run.err
    assert "ERROR: Reproduce: " in run.err
    assert json.loads(state.read_text())["contexts"] == {
        "gfx908/120/1/full": {"x": "y"},
        "gfx942/304/8/full": {gemm(128): "failed"},
    }
    assert "--retry failed" in winnow.run(*command(build)).err
    for flags, pending in [([], 0), (["--retry", "crashed", "failed"], 1), (["--retune"], 2)]:
        run = winnow.run(*command(build, "--status", *flags))
        assert f"INFO: {pending}/2 config(s) pending tuning" in run.err

    build.clear_plants()
    build.rebuild()
    winnow.run(*command(build, "--retry", "failed"))
    assert winners(winnow) == {gemm(64): "b", gemm(128): "b"}
    assert list(json.loads(state.read_text())["contexts"]) == ["gfx908/120/1/full"]
    build.plant("a", time_ns=1000)
    run = winnow.run(*command(build, "--retune", "-q", "--verify-mode", "none"))
    assert [row[4] for row in rows(winnow)] == ["b", "b", "a", "a"]
    assert [line[:8] for line in run.err.splitlines()] == ["Tuned : "] * 2


def test_abort_on_error_stops_the_run(winnow):
    build = make(winnow, sizes=range(128, 64 * 40, 64), time_scale=0.2)
    build.plant(problem="-m 128", fate="generate_error")
    run = winnow.run(*command(build, "--abort-on-error"), status=1)
    assert tripping(run.err) and len(rows(winnow)) < 30
    assert winnow.json("status", "last")["state"] == "interrupted"


def test_a_problem_that_outlasts_the_timeout_gets_no_row(winnow):
    build = make(winnow, space={f"c{i}": 9000 + i for i in range(400)}, time_scale=0.2)
    assert "--timeout passed" in winnow.run(*command(build, "--timeout", 1), status=1).err
    assert not rows(winnow)
    assert "timed_out" in (winnow.directory / "db.tsv.state").read_text()


def test_an_older_db_is_resumed_from_and_kept(winnow):
    build = make(winnow, sizes=[64, 128, 192, 256, 320])
    shuffled = "-g 1 -m 128 -k 64 -n 64 -t f16 -out_datatype f16 -transA False -transB false"
    old = (
        f"gfx942\t{gemm(64)}\tv1\r\n"
        "# arch\tnumCUs\ttestVector\tperfConfig (full)\tTFlops\r\n"
        f"{MI300X}\t304\t{shuffled}\tv2\t1.5\r\n"
        f"{MI300X}\t228\t{gemm(192)}\tv2\t1.5\r\n"
        f"{MI300X}\t304\t{gemm(256)}\tNone\t0\r\n"
        "# arch\tnumCUs\tnumChiplets\ttestVector\tperfConfig (quick)\r\n"
        f"{MI300X}\t304\t8\t{gemm(320)}\tv3"
    ).encode()
    kept = winnow.write("kept.tsv", "")
    kept.write_bytes(old)
    kept.chmod(0o640)
    (winnow.directory / "db.tsv").symlink_to(kept)
    leftover = winnow.write("kept.tsv.123-0.part", "")
    winnow.write(
        "db.tsv.state", json.dumps({"contexts": {"gfx942/304/8/full": {gemm(192): "running"}}})
    )
    winnow.run(*command(build))
    assert kept.read_bytes().startswith(old + b"\n" + HEADER.encode())
    assert sorted(row[3] for row in rows(winnow)[5:]) == [gemm(192), gemm(256), gemm(320)]
    assert kept.stat().st_mode & 0o777 == 0o640
    assert not leftover.exists() and not (winnow.directory / "db.tsv.state").exists()


def test_what_cannot_be_read_is_named(winnow):
    build = make(winnow)
    winnow.write("configs", "# nothing\n")
    winnow.write("db.tsv", f"{MI300X}\t304\t-g 1\tx\n{MI300X}\t304.0\t8.0\t{gemm(64)}\tx\n")
    log = winnow.run(*command(build)).err
    assert "db.tsv:1: this gemm lacks" in log and "db.tsv:2: '304.0' stands where" in log
    assert "the list has no problem" in log


def test_a_state_file_that_is_nested_without_end_is_refused(winnow):
    build = make(winnow)
    winnow.write("db.tsv.state", "[" * 30_000_000)
    assert "is no state file" in winnow.run(*command(build), status=2).err


def test_an_output_that_would_be_spoilt_is_refused(winnow):
    build = make(winnow, "T")
    winnow.write("db.tsv", f"{HEADER}\n{MI300X}\t38\t1\t{gemm(64, 'T')}\tx\t1.0\tfull\n")
    assert "db.tsv:2: this row is for 38 CUs" in winnow.run(*command(build), status=2).err
    assert "no tuning DB" in winnow.run(*command(build, "-o", "configs"), status=2).err
    assert "directory" in winnow.run(*command(build, "-o", "absent/db.tsv"), status=2).err
    assert not build.events("time")


def test_one_problem_a_module_and_stdin(winnow):
    build = make(winnow)
    flags = ["-o", "-", "--rocmlir-gen-flags=", "--two-stage", "--tflops"]
    run = winnow.run(*command(build, *flags, source=["--op=gemm", "--config", gemm(64)]))
    assert [line.split("\t")[3:5] for line in run.out.splitlines()][1:] == [[gemm(64), "b"]]
    assert "--two-stage is ignored" in run.err

    build.module("k.mlir", f"-operation gemm -t f16 --arch {MI300X} -g 1 -m 30 -k 10 -n 100")
    source = ["--op", "gemm", "--config", "k.mlir"]
    winnow.run(*command(build, source=source))
    assert rows(winnow)[0][3:5] == ["k.mlir", "b"]
    assert float(rows(winnow)[0][5]) == pytest.approx(0.01)
    assert "0/1 config(s)" in winnow.run(*command(build, "-s", source=source)).err
    assert (
        "give --op gemm" in winnow.run(*command(build, "--op", "conv", source=source), status=2).err
    )

    process = winnow.start(*command(build, "-c", "-", "--dry-run"), stdin=subprocess.PIPE)
    assert process.communicate(gemm(8))[0] == gemm(8) + "\n"


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["-c", "bad"], 2, "bad:2: -transA ture: give true or false"),
        (["-c", "absent"], 2, "absent"),
        (["--config", "-g 1"], 2, "exactly one of"),
        (["--op", "fusion"], 2, "--test-dir"),
        (["-q", "-v"], 2, "not both"),
        (["--gpus", "0", "0"], 2, "twice"),
        (["--gpus", "7"], 2, "no GPU 7"),
        (["--verify-timeout", "-1"], 2, "--verify-timeout"),
        (["--verify-perf-configs", "--verify-mode", "none"], 2, "needs a reference"),
        (["--compile-only", "x"], 2, "winnow worker"),
        (["--target-arch", "gfx950"], 2, "--arch"),
        (["--mlir-build-dir", "."], 1, "has no bin/rocmlir-gen"),
    ],
)
def test_mistakes_are_named_before_any_work(winnow, flags, status, message):
    build = make(winnow)
    winnow.write("bad", f"{gemm(64)}\n-transA ture -g 1 -m 1 -n 1 -k 1\n")
    assert message in winnow.run(*command(build, *flags), status=status).err
    assert not (winnow.directory / ".winnow").exists()


def test_the_workers_supply_chip_and_dialect(winnow, cluster):
    gpus = f"{MI300X},gfx950"
    for number, dialect in enumerate(["R", "T"]):
        build = Build(winnow, dialect, gpus=gpus, name=f"build-{dialect}")
        build.space(SMALL)
        path = f"{build.path / 'bin'}:{winnow.env['PATH']}"
        cluster.add_worker(env={"ROCR_VISIBLE_DEVICES": str(number), "PATH": path})
    winnow.write("configs", "-transA false -transB false -g 1 -m 64 -n 64 -k 64\n")
    winnow.write("db-gfx942.tsv", f"{HEADER}\n{MI300X}\t304\t8\t{gemm(64)}\told\t1.0\tfull\n")
    arguments = ["tuning-runner", "--op", "gemm", "-c", "configs", "-o", "db.tsv"]
    arguments += ["--data-type", "f16", "i8", "fp8", "--arch", "gfx942,gfx950"]
    winnow.run(*arguments)
    assert list(winners(winnow, "db-gfx942.tsv").values()) == ["old", "b"]
    newer = winners(winnow, "db-gfx950.tsv")
    assert len(newer) == 6 and newer[gemm(64, "T")] == "b"
    assert "one device class" in winnow.run("export", "last", "--format", "rocmlir", status=2).err
    winnow.run("export", "last", "--out", "all_{chip}.tsv")
    assert winners(winnow, "all_gfx950.tsv") == newer
    assert len(winners(winnow, "all_gfx942.tsv")) == 1
    assert re.findall(r"\d/\d(?= config)", winnow.run(*arguments, "-s").err) == ["0/2", "0/6"]


@pytest.mark.parametrize(("dialect", "count"), [("R", 5), ("T", 9)])
def test_the_example_job(winnow, dialect, count):
    make(winnow, dialect, name="build")
    shutil.copytree(ROOT / "examples/rocmlir", winnow.directory / "example")
    winnow.run("tune", "example/job.toml", "--out", "mlir_tuning_{chip}.tsv")
    assert list(winners(winnow, "mlir_tuning_gfx942.tsv").values()) == ["b"] * count


def test_problems_that_migraphx_cannot_tell_apart_are_refused(winnow):
    make(winnow)
    line = "-t f16 -transQ 0 -transK 0 -transV 0 -transO 0 -g 1 -seq_len_q 64 -seq_len_k 64"
    line += " -head_dim_qk 32 -head_dim_v 32"
    job = f"""
        [rocmlir]
        build_dir = "rocmlir"
        op = "attention"
        configs = ["{line}", "{line} -with-attn-scale true"]
        """
    winnow.run("tune", winnow.write("job.toml", job), "--out", "db.tsv")
    assert len(winners(winnow)) == 2
    run = winnow.run("export", "last", "--out", "x.migraphx.tsv", status=2)
    assert "MIGraphX would look up both" in run.err
    assert not (winnow.directory / "x.migraphx.tsv").exists()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('op = "gem"\nconfigs = "-g 1"', "job.toml:2: rocmlir.op: there is no operation 'gem'"),
        ('op = "gemm"\nconfigs = "-g 1"', "job.toml:3: rocmlir.configs: this gemm lacks -m"),
        ('op = "conv"\nconfigs_file = "configs"', "configs:1: conv takes no '-out_datatype'"),
        ('op = "gemm"', "configs_file"),
        ('space = "ful"', "did you mean 'full'"),
    ],
)
def test_a_job_file_is_checked(winnow, table, message):
    winnow.write("configs", gemm(64))
    winnow.write("job.toml", f"[rocmlir]\n{table}\n")
    assert message in winnow.run("tune", "job.toml", "--dry-run", status=2).err


@pytest.mark.skipif(not DATA.exists(), reason="rocMLIR's lists are not here")
@pytest.mark.parametrize(
    ("dialect", "op"),
    [
        ("R-old", "attention"),
        ("R-old", "gemm"),
        ("T", "gemm_gemm"),
        ("T+", "conv"),
        ("T+", "attention"),
    ],
)
def test_the_tools_take_the_tier_one_lists(winnow, dialect, op):
    build = make(winnow, dialect, space={"only": 9000})
    lines = lines_of(DATA / f"tier1-{op.replace('_', '')}-configs")
    lines = [line for line in lines if line.startswith(("-", "conv")) and "sliding" not in line]
    winnow.write("configs", f"{lines[2]}\n{lines[-1]}\n")
    run = winnow.run(*command(build, "--op", op))
    assert f"{len(winners(winnow))} config(s) tuned, 0 failed" in run.err
    assert "0/" in winnow.run(*command(build, "--op", op, "--status")).err


def test_a_conv_gemm_without_a_reference_is_tuned_and_said_to_be_unverified(winnow):
    build = make(winnow, "T")
    line = "-t f16 -f NCHW -I NCHW -transC false -transO false -n 1 -c 8 -H 9 -W 9 -k 8 -y 3 -x 3"
    line += " -p 1 -q 1 -u 1 -v 1 -l 1 -j 1 -g {} -gemmO 64"
    winnow.write("configs", f"{line.format(1)}\n{line.format(2)}\n")
    log = winnow.run(*command(build, "--op", "conv_gemm")).err
    assert winners(winnow) == {line.format(1): "b", line.format(2): "b"}
    assert f"Tuned and verified : {line.format(1)} : b" in log
    assert f"WARNING: {line.format(2)} : the tools have no reference" in log


def test_a_job_may_list_its_own_configs(winnow):
    make(winnow)
    job = """
        [parameters]
        perf_config = ["a", "c"]

        [rocmlir]
        build_dir = "rocmlir"
        op = "gemm"
        configs_file = "configs"
        """
    winnow.run("tune", winnow.write("job.toml", job), "--out", "db.tsv")
    assert winners(winnow) == {gemm(64): "a"}


def test_ctrl_c_notes_no_failure(winnow):
    build = make(winnow, sizes=range(128, 64 * 40, 64), time_scale=0.2)
    process = winnow.start(*command(build))
    wait_until(lambda: build.events("time"))
    process.send_signal(signal.SIGINT)
    log = process.communicate(timeout=120)[1]
    assert process.returncode == 130 and "the same command resumes it" in log
    assert not (winnow.directory / "db.tsv.state").exists()
