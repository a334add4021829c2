import json
import signal
import subprocess

import pytest
from conftest import ROOT, lines_of, wait_until

SALTED = """
    extern "C" void twice(float* out, const float* in, int n) {
      if (KIND == 1) *(volatile int*)nullptr = 0;
      if (KIND == 2) for (;;) asm volatile("");
      if (KIND == 3) return;
      for (int pass = 0; pass < (KIND == 5 ? 2 : 4 * KIND + 20); ++pass) {
        for (int i = 0; i < n; ++i) out[i] = 2 * in[i];
        asm volatile("" ::: "memory");
      }
    }
    #if KIND == 4
    #error "not this one"
    #endif
"""

SALTED_JOB = """
    [parameters]
    KIND = "range(8)"
    [kernel]
    language = "host"
    source = "twice.cc"
    name = "twice"
    timeout = { run = "1s" }
    arguments = [
      { name = "out", type = "float", size = 20000, access = "output" },
      { name = "in", type = "float", size = 20000 },
      { name = "n", type = "int", value = 20000 },
    ]
    [kernel.reference]
    config = { KIND = 0 }
"""


def salted(winnow):
    winnow.write("twice.cc", SALTED)
    return winnow.write("salted.toml", SALTED_JOB)


def metric_job(winnow, values="range(1, 21)", script="", extra=""):
    """Config N takes N microseconds."""
    run = json.dumps(["sh", "-c", f"echo $1 >> $HERE/log; {script}\necho t=$1000", "sh", "{N}"])
    text = f"[parameters]\nN = \"{values}\"\n[command]\nrun = {run}\nmetric = 't=(\\S+)'\n{extra}"
    return winnow.write("job.toml", text.replace("t=$1000", "t=${1}000"))


def winner(summary, problem=0):
    return summary["problems"][problem]["winner"]


def test_bad_candidates_cost_only_themselves(winnow):
    summary = winnow.json("tune", salted(winnow), "--out", "db.json")
    assert winner(summary)["config"] == {"KIND": 5}
    assert winner(summary)["verified"]
    results = {result["config"]["KIND"]: result for result in winnow.results()}
    assert [results[kind]["outcome"] for kind in range(8)] == [
        "ok", "run_error", "timeout", "wrong_result", "compile_error", "ok", "ok", "ok",
    ]  # fmt: skip
    assert "SIGSEGV" in json.dumps(results[1])
    assert "not this one" in json.dumps(results[4])
    assert '"KIND"' in (winnow.directory / "db.json").read_text()
    assert "KIND=3" in winnow.run("status", "last").out
    assert "expected" in winnow.run("why", "last", "--config", "KIND=3").out
    assert not winnow.processes()

    winnow.run("tune", "salted.toml", "--config", "KIND=1", status=1)
    assert [result["outcome"] for result in winnow.results()] == ["run_error"]


def test_results_are_reused_until_the_code_changes(winnow):
    job = salted(winnow)
    winnow.write("salted.toml", SALTED_JOB.replace("range(8)", "[0, 5, 6]"))
    assert winnow.json("tune", job)["reused"] == 0
    assert winnow.json("tune", job)["reused"] == 3
    assert winnow.json("tune", job, "--fresh")["reused"] == 0
    winnow.write("salted.toml", SALTED_JOB.replace("range(8)", "[7, 6, 5, 0]"))
    assert winnow.json("tune", job)["reused"] == 3

    winnow.write("twice.cc", SALTED.replace("KIND == 5 ? 2", "KIND == 6 ? 2"))
    changed = winnow.json("tune", job)
    assert winner(changed)["config"] == {"KIND": 6}
    assert changed["reused"] <= 2


def test_a_result_serves_only_a_job_that_is_no_more_thorough(winnow):
    job = metric_job(winnow)
    winnow.run("tune", job)
    assert "full" in winnow.run("results", "last", "--samples", status=2).err
    stopped = sum(result.get("stopped_early", False) for result in winnow.results())
    assert stopped > 0
    assert winnow.json("tune", job, "--no-early-stop")["reused"] <= 20 - stopped
    assert winnow.json("tune", job, "--measurements", "full")["reused"] == 0
    assert all(result["samples_ns"] for result in winnow.results("last", "--samples"))
    assert winnow.json("tune", job)["reused"] == 20


def test_an_early_stop_is_reopened_when_its_reference_leaves_the_space(winnow):
    winnow.run("tune", metric_job(winnow, [1]))  # So that it goes first in the next.
    winnow.run("tune", metric_job(winnow, "[1] + list(range(100, 140))"))
    summary = winnow.json("tune", metric_job(winnow, "range(100, 140)"))
    assert winner(summary)["config"] == {"N": 100}
    assert "retracted" in winnow.run("why", "last", "--config", "N=103").out
    assert "retracted" not in winnow.run("why", "last", "--config", "N=139").out


def test_wrong_winners_give_way(winnow):
    job = metric_job(winnow, "range(1, 41)", extra='check = ["test", "{N}", "-gt", "25"]')
    assert winner(winnow.json("tune", job))["config"] == {"N": 26}


def test_a_problem_without_a_winner_is_a_finding(winnow):
    summary = winnow.json("tune", metric_job(winnow, script="exit 1"), status=1)
    assert winner(summary) is None


def test_a_budget_gives_a_partial_winner_and_a_later_run_carries_on(winnow):
    job = metric_job(winnow, "range(1, 301)")
    partial = winnow.json("tune", job, "--budget", 30)
    assert partial["counts"]["ok"] == 30
    assert "partial" in winnow.run("status", "last").out
    whole = winnow.json("tune", job)
    assert (whole["counts"]["ok"], winner(whole)["config"]) == (300, {"N": 1})
    assert whole["reused"] == 30
    assert "partial" not in winnow.run("status", "last").out


def test_a_time_budget_ends_a_job_that_would_take_hours(winnow):
    summary = winnow.json("tune", metric_job(winnow, "range(1, 5_000_000)"), "--budget", "1s")
    assert 0 < summary["counts"]["ok"] < 100_000


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_tune_resumes(winnow, how):
    log = winnow.directory / "log"
    job = metric_job(winnow, "range(1, 201)", script="sleep 0.005")
    process = winnow.start("tune", job)
    wait_until(lambda: len(set(lines_of(log))) > 100)
    process.send_signal(how)
    process.wait()
    wait_until(lambda: not winnow.processes())
    before = set(lines_of(log))
    log.unlink()
    summary = winnow.json("tune", job)
    assert (summary["job"], summary["counts"]["ok"], winner(summary)["config"]) == (
        "1", 200, {"N": 1},
    )  # fmt: skip
    assert len(before & set(lines_of(log))) < 20  # The reference, the finalists and one in flight.


def test_compiles_never_overlap_a_timing_on_the_cpu(winnow):
    compile = (
        'compile = ["sh", "-c", "touch $HERE/busy$1; sleep 0.03; rm $HERE/busy$1", "sh", "{N}"]'
    )
    job = metric_job(winnow, "range(1, 61)", "ls $HERE/busy* && exit 1", compile)
    assert winnow.json("tune", job, "--slots", 3)["counts"]["ok"] == 60


def test_two_processes_never_time_on_one_gpu_at_once(winnow):
    winnow.use_stand_in_gpus("gfx942")
    script = "mkdir $HERE/card || exit 1; sleep 0.01; rmdir $HERE/card"
    job = metric_job(winnow, script=script, extra='device = "hip"')
    for process in [winnow.start("tune", job, "--store", store, "--json") for store in "ab"]:
        assert json.loads(process.communicate()[0])["counts"]["ok"] == 20


def test_each_device_class_gets_its_own_winner(winnow):
    winnow.use_stand_in_gpus("gfx942,gfx942,gfx1201")
    job = metric_job(winnow, extra='device = "hip"')
    classes = [problem["device_class"] for problem in winnow.json("tune", job)["problems"]]
    assert sorted(name[:6] for name in classes) == ["gfx120", "gfx942"]
    only = winnow.json("tune", job, "--arch", "gfx12")["problems"]
    assert [problem["device_class"][:7] for problem in only] == ["gfx1201"]
    lacking = winnow.run("tune", job, "--arch", "gfx942,gfx950", "--json", status=3)
    assert "gfx950" in lacking.err
    assert winner(json.loads(lacking.out))["config"] == {"N": 1}


def test_a_gpu_job_without_a_gpu_says_so(winnow):
    winnow.env.update(CUDA_VISIBLE_DEVICES="", ROCR_VISIBLE_DEVICES="")
    run = winnow.run("tune", ROOT / "examples/reduction/job.toml", status=3)
    assert "needs a GPU" in run.err


def test_the_cpu_example_gives_a_header_that_finds_its_winners(winnow):
    summary = winnow.json("tune", ROOT / "examples/cpu-matmul/job.toml", "--out", "tuned.h")
    assert [winner(summary, problem)["verified"] for problem in (0, 1)] == [True, True]
    subprocess.run(["c++", "-fsyntax-only", winnow.directory / "tuned.h"], check=True)


def test_the_compiler_flags_example_has_a_verified_winner(winnow):
    assert winner(winnow.json("tune", ROOT / "examples/compiler-flags/job.toml"))["verified"]


@pytest.mark.parametrize("then, now", [(130, 100), (100, 130)])
def test_reused_times_from_another_clock_speed_do_not_choose_the_winner(winnow, then, now):
    script = "set -- $(( (1000 + 20 * $1) * $(cat $HERE/speed) ))"
    first, added = ([0, 10, 20], [3, 4, 5]) if then > now else ([3, 4, 5], [0, 10, 20])
    winnow.write("speed", str(then))
    winnow.run("tune", metric_job(winnow, first, script))
    winnow.write("speed", str(now))
    summary = winnow.json("tune", metric_job(winnow, first + added, script))
    assert (summary["reused"], winner(summary)["config"]) == (3, {"N": 0})


def test_a_time_is_not_reused_if_the_build_leaves_anything_else(winnow):
    build = 'compile = ["sh", "-c", "mkdir out; cp $HERE/unseen out/table"]'
    job = metric_job(winnow, "range(1, 4)", extra=build)
    winnow.write("unseen", "one")
    assert [winnow.json("tune", job)["reused"] for _ in range(2)] == [0, 3]
    winnow.write("unseen", "two")
    assert winnow.json("tune", job)["reused"] == 0


def test_runs_of_one_config_do_not_hide_a_whole_tune(winnow):
    job = metric_job(winnow)
    winnow.run("tune", job)
    for _ in range(10):
        winnow.run("tune", job, "--config", "N=1")
    assert winnow.json("tune", job)["reused"] == 20


def test_a_result_that_cannot_be_printed_is_an_error(winnow):
    with open("/dev/full", "w") as full:
        assert winnow.start("tune", metric_job(winnow, [1]), "--json", stdout=full).wait() == 3
