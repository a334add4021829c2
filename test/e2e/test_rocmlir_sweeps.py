"""What parameter-sweeps and attention-sweeps make of the stand-ins' faults, and where they run."""

import json
import re
import signal
import subprocess
import xml.etree.ElementTree as xml

import pytest
import sweep_oracle
from conftest import BUILD, lines_of, wait_until
from rocmlir import MI300X, Build
from sweeping import FEW, command, generated, last_line, sweep, triton, verdicts


@pytest.mark.parametrize(
    ("fate", "verdict", "reason"),
    [
        ("generate_error", "INVALID", "rocmlir-gen failed (exit 1)"),
        ("generate_crash", "CRASH", "rocmlir-gen failed (exit -11)"),
        ("inapplicable", "INVALID", "Applicability pipeline rejected config as not applicable"),
        ("check_crash", "CRASH", "Applicability pipeline failed (exit -11)"),
        ("run_hang", "FAIL", "Timeout in mlir-runner stage (1s)"),
        ("compile_error", "FAIL", "Lowering failed (exit 1)"),
        ("compile_crash", "FAIL", "Lowering failed (exit -11)"),
        ("run_error", "FAIL", "Runner failed (exit 1)"),
        ("run_crash", "FAIL", "Runner failed (exit -6)"),
        ("wrong", "FAIL", "Runner returned incorrect result"),
        ("half_wrong", "FAIL", "Runner returned incorrect result"),
        ("silent", "PASS", None),
        ("ok", "PASS", None),
    ],
)
def test_rocmlirs_verdicts(winnow, fate, verdict, reason):
    build = Build(winnow)
    sweep(build, *FEW, "-q")
    lines = generated(build)
    victim = lines[0].removesuffix(" -pv")
    options = [" ".join(pair)[1:] for pair in re.findall(r"(--\w+) (\S+)", victim)]
    build.plant(problem=options, fate=fate)
    failed, invalid = int(verdict == "FAIL"), int(verdict in ("INVALID", "CRASH"))
    process = sweep(build, *FEW, "-d", "-L", "--test-timeout-sec", 1, status=failed)
    assert sorted(verdicts(process)) == sorted(["PASS"] * (len(lines) - 1) + [verdict])
    passed = len(lines) - failed - invalid
    assert last_line(process) == f"Passed: {passed}, Invalid: {invalid}, Failed: {failed}"
    assert (f"*** Summary of failures ***\n{victim}\n" in process.out) == bool(failed)
    crashes = f"*** Summary of crashes (1{', 1 counted as invalid' * invalid}) ***\n{victim}\n"
    assert (crashes in process.out) == (fate.endswith("crash") and fate != "run_crash")
    assert re.findall(r"(?m)^([A-Z]+): (.*)", process.err) == (
        [(verdict, reason)] if reason else []
    )
    logs = {path.name: path.read_text() for path in winnow.directory.glob("*_configs.txt")}
    names = {"FAIL": ["failing_conv_configs.txt"], "CRASH": ["crashing_conv_configs.txt"]}
    assert list(logs) == names.get(verdict, [])
    assert all(
        log.startswith("ConvConfiguration(") and victim.split()[-1] in log for log in logs.values()
    )


def test_rocmlir_details_only_wrong_results_unless_asked(winnow):
    build = Build(winnow)
    build.plant(problem="-F 1", fate="wrong")
    build.plant(problem="-F 2", fate="compile_error")
    build.plant(problem="-F 4", fate="inapplicable")

    def detailed(*flags):
        err = sweep(build, "conv_structure", "--shard", "1/8000", *flags, status=1).err
        return set(re.findall(r"(?m)^[A-Z]+: (\w+)", err))

    assert detailed("-d", "-D") == {"Runner"}
    assert detailed("--debug-fails") == {"Runner", "Lowering"}
    assert detailed("--debug") == {"Runner", "Lowering", "Applicability"}


def test_rocmlir_attention_lists_its_failures_and_crashes_can_fail_it(winnow):
    build = Build(winnow)
    build.plant(problem="-t i8", fate="check_crash")
    flags = ["--seed", 1, "--samples", 8, "-q", "-L"]
    assert "counted as invalid" in sweep(build, None, *flags).out
    sweep(build, None, *flags, "--fail-on-crash", status=1)
    build.plant(problem="-t f16", fate="wrong")
    out = sweep(build, None, *flags, status=1).out
    log = (winnow.directory / "failing_attn_configs.txt").read_text()
    assert log.startswith("AttentionConfiguration(dtype='f16', g=")
    assert out.startswith(f"\n{'-' * 80}\n{'Failing Configurations':^80}\n\n{log}")


@pytest.mark.parametrize(
    ("fate", "verdict", "reason"),
    [
        ("generate_hang", "TIMEOUT", "Timeout in rocmlir-gen stage (1s)"),
        ("host_hang", "TIMEOUT", "Timeout in --host-pipeline=highlevel stage (1s)"),
        ("compile_hang", "TIMEOUT", "Timeout in rocmlir-driver stage (1s)"),
        ("run_hang", "TIMEOUT", "Timeout in mlir-runner stage (1s)"),
        ("generate_error", "FAIL", "rocmlir-gen failed (exit 1)"),
        ("generate_crash", "FAIL", "rocmlir-gen failed (exit -11)"),
        ("host_inapplicable", "NOT_APPLICABLE", "Host lowering rejected config as not applicable"),
        ("inapplicable", "NOT_APPLICABLE", "Lowering rejected config as not applicable"),
        ("host_error", "FAIL", "Host lowering failed (exit 1)"),
        ("compile_error", "FAIL", "Lowering failed (exit 1)"),
        ("compile_crash", "FAIL", "Lowering failed (exit -11)"),
        ("run_error", "FAIL", "Runner failed (exit 1)"),
        ("silent", "FAIL", "Runner produced no verifier output"),
        ("half_wrong", "FAIL", "Runner returned incorrect result"),
        ("ok", "PASS", None),
    ],
)
def test_tritons_verdicts(winnow, fate, verdict, reason):
    build = Build(winnow, "T+")
    victim = sweep_oracle.Triton(1, MI300X).gemm_gemm()
    build.plant(re.search(r"attn:\S+", victim)[0], fate=fate)
    flags = ["-d", "-L", "--test-timeout-sec", 1, "--max-timeout-rate", -1]
    process = triton(build, "gemm_gemm", 2, *flags, status=int(verdict == "FAIL"))
    assert process.out.startswith(f"{'-' * 100}\n{verdict}: GemmGemmConfiguration(")
    counts = [verdicts(process).count(v) for v in ("PASS", "NOT_APPLICABLE", "TIMEOUT", "FAIL")]
    assert verdicts(process) == [verdict, "PASS"]
    assert last_line(process) == "Passed: {}, Not applicable: {}, Timed out: {}, Failed: {}".format(
        *counts
    )
    assert re.findall(r"(?m)^([A-Z_]+): (.*)", process.err) == (
        [(verdict, reason)] if reason else []
    )
    assert (f"\nCommand line = {victim}\n" in process.err) == bool(reason)
    summaries = {"FAIL": "failures", "TIMEOUT": "timeouts (1, budget unlimited: within budget)"}
    logs = {"FAIL": "failing", "TIMEOUT": "timed_out"}
    assert len(list(winnow.directory.glob("*_configs.txt"))) == (verdict in logs)
    if verdict in logs:
        assert f"*** Summary of {summaries[verdict]} ***\n{victim}\n" in process.out
        log = lines_of(winnow.directory / f"{logs[verdict]}_gemm_gemm_configs.txt")
        assert {line[:2] for line in log[:-2]} == {"# "}
        assert log[-2:] == [victim, ""]


@pytest.mark.parametrize(
    ("flags", "status", "budget"),
    [
        (["--max-timeout-rate", 0.25], 1, "0 = 25.0% of 2 applicable: OVER BUDGET"),
        (["--max-timeout-rate", 0.26], 0, "1 = 26.0% of 2 applicable: within budget"),
        ([], 1, "0 = 0.5% of 2 applicable: OVER BUDGET"),
    ],
)
def test_the_timeout_budget_rounds_halves_to_even(winnow, flags, status, budget):
    build = Build(winnow, "T+")
    build.plant(problem="-m 262", fate="generate_hang")
    build.plant(problem="-m 326", fate="inapplicable")
    process = triton(build, "gemm", 3, "--test-timeout-sec", 1, *flags, status=status)
    assert f"*** Summary of timeouts (1, budget {budget}) ***" in process.out
    assert not re.search(r"(?m)^(FAIL|TIMEOUT)", process.err)


def test_a_timeout_fails_under_the_old_scripts(winnow):
    build = Build(winnow, "T")
    build.plant(problem="-m 262", fate="generate_hang")
    assert verdicts(triton(build, "gemm", 2, "--test-timeout-sec", 1, status=1)) == ["FAIL", "PASS"]


def test_a_sweep_in_which_nothing_passes_fails(winnow):
    build = Build(winnow, "T+")
    build.plant(fate="inapplicable")
    assert "did not record any PASS" in triton(build, "conv", 5, status=1).err


@pytest.mark.parametrize(
    ("dialect", "kind", "flags", "words"),
    [
        ("R", "gemm", [], "is a build of rocMLIR"),
        ("T", None, [], "is a build of rocmlirTriton"),
        ("R", "conv_structure", ["--samples", 5], "--samples means nothing"),
        ("T", "attention", ["--codepath", "mfma"], "--codepath means nothing"),
        ("T", "gemm", ["--samples", 0], "--samples"),
        ("R", "perf", [], "perf_config"),
        ("R", "perf_config", ["--arch", "gfx942,gfx950"], "one chip"),
    ],
)
def test_usage_errors(winnow, dialect, kind, flags, words):
    assert words in sweep(Build(winnow, dialect), kind, *flags, status=2).err


def test_gpus_of_two_chips_need_a_choice(winnow):
    build = Build(winnow, "T+", f"gfx1100,{MI300X}")
    assert "gfx1100, gfx942" in triton(build, "gemm", 2, status=2).err
    triton(build, "gemm", 2, "--arch", "gfx942")
    assert [event["gpu"] for event in build.events("run")] == [1, 1]


def test_a_link_in_the_build_acts_as_the_script(winnow):
    build = Build(winnow, "T+", name="a {build} dir")
    (build.path / "bin/parameterSweeps.py").symlink_to(BUILD / "winnow")
    arguments = ["./bin/parameterSweeps.py", "-j", "2", "--samples", "3", "conv", "--log-failures"]
    out = subprocess.check_output(arguments, cwd=build.path, env=winnow.env, text=True)
    assert out.endswith("Passed: 3, Not applicable: 0, Timed out: 0, Failed: 0\n")


def test_every_gpu_of_every_matching_worker_runs_cases(winnow, cluster):
    build = Build(winnow, "T+", ",".join([MI300X] * 3 + ["gfx1100"]), time_scale=0.1, compile_ms=0)
    for gpus in ("0,1", "2", "3"):
        cluster.add_worker(slots=2, env={"ROCR_VISIBLE_DEVICES": gpus})
    process = triton(build, "gemm", 200, "-q", "--arch", "gfx942", "-j", 1)
    assert last_line(process).startswith("Passed: 200,")
    assert {event["gpu"] for event in build.events("run")} == {0, 1, 2}


def test_a_worker_finds_its_own_build_unless_one_is_named(winnow, cluster):
    build = Build(winnow, "T+", name="elsewhere/out")
    cluster.add_worker(env={"PATH": f"{build.path}/bin:{winnow.env['PATH']}"})
    flags = ["--samples", 3, "-q", "--patience", "1s"]
    assert last_line(winnow.run("parameter-sweeps", "gemm", *flags)).startswith("Passed: 3,")
    named = winnow.run("parameter-sweeps", "gemm", *flags, "--mlir-build-dir", "/none", status=1)
    assert "/none has no bin/rocmlir-gen" in named.err
    assert "those in" in winnow.run("attention-sweeps", *flags, status=1).err


def test_the_attention_sweep_waits_to_learn_the_gpus_memory(winnow, cluster):
    build = Build(winnow)
    arguments = command(build, None, "--seed", 1, "--samples", 2, "--arch", "gfx942")
    early = winnow.start(*arguments)
    wait_until(lambda: "attention-screen" in winnow.run("status").out)
    cluster.add_worker()
    out = early.communicate(timeout=100)[0]
    assert f"limit: {3 << 29} bytes" not in out
    assert out == winnow.run(*arguments).out


def test_shards_cover_the_sweep_and_merge(winnow):
    build = Build(winnow)
    build.plant(share=0.5, fate="inapplicable")
    flags = ["--seed", 3, "--samples", 10]
    whole = json.loads(sweep(build, None, *flags, "--json").out)["counts"]
    for shard in (1, 2):
        build.path = build.path.rename(f"{build.path}{{{shard}}}")
        sweep(build, None, *flags, "--shard", f"{shard}/2")
    assert (
        winnow.json("merge", "attention.1-of-2.shard", "attention.2-of-2.shard")["counts"] == whole
    )


@pytest.mark.parametrize(
    ("dialect", "kind", "fate", "flags", "status"),
    [
        ("R", None, "check_crash", [], 0),
        ("R", None, "check_crash", ["--fail-on-crash"], 1),
        ("T+", "gemm", "generate_hang", ["--test-timeout-sec", 1, "--max-timeout-rate", 0.2], 0),
        ("T+", "gemm", "generate_hang", ["--test-timeout-sec", 1], 1),
    ],
)
def test_merge_and_wait_judge_as_the_whole_sweep_does(winnow, dialect, kind, fate, flags, status):
    build = Build(winnow, dialect)
    build.plant(problem="-t i8", fate=fate)
    flags = ["--seed", 1, "--samples", 3 if kind else 8, "-q", *flags]
    whole = sweep(build, kind, *flags, status=status).out
    assert "*** Summary of" in whole
    assert winnow.run("wait", "last", status=status).out == whole
    for shard in (1, 2):
        winnow.start(*command(build, kind, *flags, "--shard", f"{shard}/2")).communicate()
    assert winnow.run("merge", *winnow.directory.glob("*.shard"), status=status).out == whole


def test_a_killed_sweep_resumes_and_reports_every_case(winnow):
    build = Build(winnow, "T+", time_scale=0.2)
    build.plant(problem="-m 262", fate="wrong")
    flags = ["--seed", 1, "--samples", 80, "--junit", "out.xml", "-L"]
    process = winnow.start(*command(build, "gemm", *flags))
    wait_until(lambda: len(build.events("run")) >= 40)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    wait_until(lambda: not winnow.processes())
    build.set(time_scale=0)
    build.clear_account()
    process = sweep(build, "gemm", *flags, "-j", 2, status=1)
    assert len(build.events("run")) < 60
    assert len(verdicts(process)) == 80
    assert (winnow.directory / "failing_gemm_configs.txt").read_text().count("GemmConf") == 1
    assert len(xml.parse(winnow.directory / "out.xml").findall(".//failure")) == 1


def test_the_pass_that_broke_is_named(winnow):
    build = Build(winnow, "T+")
    build.plant(problem="-m 326", fate="compile_crash")
    assert "FAIL draw=1: Lowering failed (exit -11)" in triton(build, "gemm", 3, status=1).err
    for case in ([], ["--config", "draw=1"]):
        assert (
            "rock-gridwise-gemm-to-blockwise"
            in winnow.run("ir", "last", *case).out.splitlines()[-1]
        )
    assert "gpu-module-to-binary" in winnow.run("ir", "last", "--config", "draw=0").out
