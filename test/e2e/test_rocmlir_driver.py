"""rocMLIR jobs on the stand-in tools: listing, the schedule, faults and verification."""

import collections
import os
import signal

import pytest
from conftest import lines_of, wait_until
from rocmlir import MI300X, Build

GEMM = "-t f16 -out_datatype f16 -transA false -transB false -transO false -g 1 -n 64 -k 64 -m "
TWO = f"{MI300X},{MI300X}"
SIZE = 80  # Too many for each to get the full budget.


def job(winnow, build, sizes=(64,), more=""):
    lines = ", ".join(f'"{GEMM}{m}"' for m in sizes)
    text = f'[rocmlir]\nop = "gemm"\nbuild_dir = "{build.path}"\nconfigs = [{lines}]\n{more}\n'
    return winnow.write("job.toml", text)


def ladder(count=SIZE, **others):
    """c0 takes 200 us, and each next config a fifth of that more. They are listed out of order."""
    order = sorted(range(count), key=lambda i: i * 37 % count, reverse=True)
    return {**{f"c{i}": 200_000 + 40_000 * i for i in order}, **others}


def winners(summary):
    return [p["winner"] and p["winner"]["config"]["perf_config"] for p in summary["problems"]]


def by_config(winnow):
    return {r["config"]["perf_config"]: r for r in winnow.results()}


def timing_processes(build):
    starts = [e["argv"] for e in build.events("start") if e["tool"] == "rocmlir-tuning-driver"]
    return [argv for argv in starts if "--use-median" in argv]


def verified(build):
    return {e["config"] for e in build.events("run")}


@pytest.mark.parametrize("dialect", ["R", "R-legacy", "R-old", "T", "T-old", "T+"])
def test_each_dialect_times_the_space_in_few_processes_and_verifies_the_winner(winnow, dialect):
    build = Build(winnow, dialect)
    build.space(ladder(na="inapplicable"))
    summary = winnow.json("tune", job(winnow, build, more='rep = "400ms"'))
    assert winners(summary) == ["c0"]
    assert summary["problems"][0]["winner"]["verified"]
    assert summary["problems"][0]["winner"]["time_ns"] == pytest.approx(200_000, rel=0.1)
    assert (summary["counts"]["ok"], summary["counts"]["inapplicable"]) == (SIZE, 1)
    counts = collections.Counter(e["config"] for e in build.events("time"))
    assert all(counts[f"c{i}"] == 1 for i in range(4, SIZE))
    far = {e["pid"] for e in build.events("time") if int(e["config"][1:]) >= 4}
    assert len(far) == 1
    assert not build.events("overlap")


@pytest.mark.parametrize("dialect", ["R", "T", "T-old"])
def test_each_bad_config_is_blamed_alone_and_the_right_one_wins(winnow, dialect):
    build = Build(winnow, dialect, gpus=TWO)
    fates = {
        "c5": ("run_crash", "run_error"),
        "c9": ("run_wedge", "timeout"),
        "c11": ("compile_crash", "compile_error"),
        "c12": ("compile_error", "compile_error"),
        "c13": ("run_error", "run_error"),
        "c0": ("wrong", "wrong_result"),
        "c1": ("half_wrong", "wrong_result"),
        "c2": ("silent", "run_error"),
    }
    build.space(ladder())
    for config, (fate, _) in fates.items():
        build.plant(config=config, fate=fate)
    summary = winnow.json("tune", job(winnow, build, more='gpu_run_timeout = "1s"'))
    assert winners(summary) == ["c3"]
    results = by_config(winnow)
    assert {c: r["outcome"] for c, r in results.items() if r["outcome"] != "ok"} == {
        config: outcome for config, (_, outcome) in fates.items()
    }
    assert len(results) == SIZE
    assert not build.events("overlap")
    assert "--benchmark-config=c5" in winnow.run("why", "last", "--config", "c5").out


@pytest.mark.parametrize("buffering", ["pipe", "always"])
def test_what_was_printed_before_a_crash_is_kept_and_the_rest_is_shared(winnow, buffering):
    build = Build(winnow, "R", gpus=TWO, buffering=buffering)
    names = [f"c{i}" for i in range(400)]
    build.space({name: 200_000 + 40_000 * i for i, name in enumerate(names)})
    build.plant(config="c200", fate="run_crash", times=1)
    summary = winnow.json("tune", job(winnow, build))
    assert winners(summary) == ["c0"] and summary["counts"]["ok"] == 400
    times = build.events("time")
    counts = collections.Counter(e["config"] for e in times)
    kept = 195 if buffering == "pipe" else 80
    assert all(counts[name] == 1 for name in names[4:kept])
    assert len({e["gpu"] for e in times if e["config"] in names[201:]}) == 2


def compiled_ahead(build):
    """The most processes that had compiled and were still to time."""
    waiting, most = set(), 0
    timed = {e["pid"] for e in build.events("time")}
    for event in build.events():
        if event["event"] == "compile" and event["pid"] in timed:
            waiting.add(event["pid"])
        if event["event"] == "time":
            waiting.discard(event["pid"])
        most = max(most, len(waiting))
    return most


@pytest.mark.parametrize(
    ("dialect", "buffering", "at_once"),
    [("R", "pipe", 6), ("T-old", "pipe", 6), ("R", "always", 1)],
)
def test_after_a_bad_config_the_rest_compile_at_once_and_time_in_turn(
    winnow, dialect, buffering, at_once
):
    build = Build(
        winnow, dialect, buffering=buffering, time_scale=1, startup_ms=2, compile_ms=2, run_ms=0
    )
    fates = {
        "c1": "compile_crash",
        "c20": "run_crash",
        "c21": "compile_error",
        "c33": "inapplicable",
    }
    build.space({f"c{i}": fates.get(f"c{i}", 200_000 + 40_000 * i) for i in range(SIZE)})
    summary = winnow.json("tune", job(winnow, build), "--slots", 8)
    assert winners(summary) == ["c0"]
    assert {c: r["outcome"] for c, r in by_config(winnow).items() if r["outcome"] != "ok"} == {
        "c1": "compile_error",
        "c20": "run_error",
        "c21": "compile_error",
        "c33": "inapplicable",
    }
    assert compiled_ahead(build) == at_once
    assert not build.events("overlap")


def test_waves_that_give_no_result_are_not_tried_again(winnow):
    build = Build(winnow, time_scale=1, startup_ms=2, compile_ms=2, run_ms=0)
    build.space({f"c{i}": "compile_crash" if i == 1 else 200_000 + 40_000 * i for i in range(SIZE)})
    driver = build.path / "bin/rocmlir-tuning-driver"
    (build.path / "real").mkdir()
    real = driver.rename(build.path / "real" / driver.name)
    # Once one has run alone, each waits for its turn and then fails if it has company.
    script = f"""\
        #!/bin/sh
        if [ -e $HERE/alone ]; then
          echo
          count=$(grep -lsF "$0" /proc/[0-9]*/cmdline | wc -l)
          if [ $count -gt 4 ]; then echo >> $HERE/crowded; exit 1; fi
        fi
        case "$*" in *--benchmark-config=*) touch $HERE/alone; esac
        exec {real} "$@"
        """
    winnow.write(driver, script).chmod(0o755)
    assert winnow.json("tune", job(winnow, build), "--slots", 8)["counts"]["ok"] == SIZE - 1
    assert len(lines_of(winnow.directory / "crowded")) <= 1


@pytest.mark.parametrize("setting", ["short_manifests", "zstd"])
def test_bundles_that_do_not_work_give_way_to_the_whole_space(winnow, setting):
    build = Build(winnow, "T", **{setting: 0})
    build.space(ladder(300))
    summary = winnow.json("tune", job(winnow, build))
    assert winners(summary) == ["c0"] and summary["counts"]["ok"] == 300
    assert any("--tuning-space=full" in argv for argv in timing_processes(build))
    assert len({e["pid"] for e in build.events("time") if int(e["config"][1:]) >= 4}) <= 4


@pytest.mark.parametrize("setting", ["plain_numbers", "samples_in_ns"])
def test_other_number_formats_give_the_same_time(winnow, setting):
    build = Build(winnow, "R", **{setting: 1})
    build.space(ladder(4))
    winner = winnow.json("tune", job(winnow, build))["problems"][0]["winner"]
    assert winner["time_ns"] == pytest.approx(200_000, rel=0.01)
    assert by_config(winnow)["c3"]["samples"] > 1


@pytest.mark.parametrize("dialect", ["R", "T"])
def test_quick_tune_data_has_every_near_config_timed_in_full_and_verified(winnow, dialect):
    build = Build(winnow, dialect, noise=0.02)
    form = "v4:{},64,8,32,32,16,8,{},1,2,0,0,1,1"
    split = {form.format(i, 4): 1_000_000 + 2_000 * i for i in range(40)}
    plain = {form.format(i, 1): 3_000_000 + 120_000 * i for i in range(60)}
    build.space(split | plain)
    build.plant(config=form.format(7, 4), fate="wrong")
    winnow.json("tune", job(winnow, build, more="quick_tune_data = true"))
    results = by_config(winnow)
    assert results.pop(form.format(7, 4))["outcome"] == "wrong_result"
    near = {*split, *list(plain)[:3]} & set(results)
    assert near <= verified(build)
    assert len(verified(build)) <= len(near) + 2
    for config in near:
        assert results[config]["time_ns"] == pytest.approx((split | plain)[config], rel=0.025)
    assert results[list(plain)[-1]]["samples"] == 1


def test_verification_can_be_turned_off_or_extended_to_all(winnow):
    build = Build(winnow, "R")
    build.space(ladder(10))
    off = winnow.json("tune", job(winnow, build, more='verify = "none"\nquick_tune_data = true'))
    assert not off["problems"][0]["winner"]["verified"] and not verified(build)
    winnow.json("tune", job(winnow, build, more="verify_all = true"))
    assert len(verified(build)) == 10


def test_a_problem_that_nothing_passes_is_given_up_and_the_others_go_on(winnow):
    build = Build(winnow, "R")
    build.space(ladder(100))
    build.plant(problem="-m 1", fate="generate_error")
    build.plant(problem="-m 2", fate="wrong")
    build.space(ladder(1000), problem="-m 4")
    build.plant(problem="-m 4", fate="compile_error")
    summary = winnow.json("tune", job(winnow, build, sizes=(1, 2, 3, 4)), status=1)
    assert winners(summary) == [None, None, "c0", None]
    assert 256 <= summary["counts"]["compile_error"] < 400
    assert summary["counts"]["wrong_result"] < 70
    assert "rocmlir-gen" in winnow.run("why", "last").out


@pytest.mark.parametrize("dialect, space", [("R", "greedy"), ("T", "lfbo")])
def test_a_search_runs_once_and_a_dead_one_gives_way_to_the_full_space(winnow, dialect, space):
    build = Build(winnow, dialect)
    build.space({f"c{i}": 200_000 + 40_000 * abs(i - 31) for i in range(60)})
    path = job(winnow, build, more=f'space = "{space}"')
    summary = winnow.json("tune", path)
    assert winners(summary) == ["c31"] and summary["counts"]["ok"] < 30
    build.plant(config="c15", fate="run_crash")
    summary = winnow.json("tune", path, "--fresh")
    assert winners(summary) == ["c31"]
    assert (summary["counts"]["ok"], summary["counts"]["run_error"]) == (59, 1)


def test_the_config_in_use_meets_a_search_that_passes_it_over(winnow):
    build = Build(winnow, "R")
    build.space({"old": 100_000, **ladder(9)})
    path = job(winnow, build, more='space = "greedy"')
    assert winners(winnow.json("tune", path)) == ["old"]
    build.space(ladder(9))
    build.plant(config="old", time_ns=100_000)
    assert winners(winnow.json("tune", path)) == ["old"]


def test_results_are_reused_by_value_until_the_tools_change(winnow):
    build = Build(winnow, "R")
    build.space(ladder())
    path = job(winnow, build)
    winnow.json("tune", path)
    build.space({"new": 100_000, **ladder()})
    build.clear_account()
    summary = winnow.json("tune", path)
    assert winners(summary) == ["new"] and summary["reused"] == SIZE
    assert {e["config"] for e in build.events("time")} <= {"new", "c0", "c1"}
    build.rebuild()
    assert winnow.json("tune", path)["reused"] == 0


def test_a_problems_time_limit_keeps_the_best_so_far(winnow):
    build = Build(winnow, "R", time_scale=1, startup_ms=0, compile_ms=50, run_ms=0)
    build.space(ladder(2000))
    summary = winnow.json("tune", job(winnow, build, more='timeout = "2s"\nrep = "8ms"'))
    assert summary["problems"][0]["winner"]["partial"]
    assert 0 < summary["counts"]["ok"] < 2000


@pytest.mark.parametrize("dialect", ["R", "T"])
def test_kill_9_loses_nothing_that_was_reported(winnow, dialect):
    build = Build(winnow, dialect, gpus=TWO, time_scale=0.2, startup_ms=0, compile_ms=20)
    build.space(ladder(150))
    build.plant(config="c0", fate="wrong")
    path = job(winnow, build, sizes=(1, 2, 3))
    client = winnow.start("tune", path)
    wait_until(lambda: len(build.events("time")) > 200)
    os.kill(winnow.server(), signal.SIGKILL)
    client.kill()
    wait_until(lambda: not winnow.processes())
    before = len(build.events("time"))
    summary = winnow.json("tune", path)
    assert summary["job"] == "1" and winners(summary) == ["c1"] * 3
    assert summary["counts"]["ok"] == 3 * 149
    counts = collections.Counter((e["problem"], e["config"]) for e in build.events("time"))
    assert sum(n > 1 for n in counts.values()) <= (before if dialect == "R" else 20)


def test_a_worker_without_a_gpu_compiles_bundles(winnow, cluster):
    build = Build(winnow, "T", time_scale=0.05, startup_ms=0)
    build.space(ladder(200))
    cluster.add_worker()
    helper = Build(winnow, "T", name="other")  # Only its account is its own.
    helper.space(ladder(200))
    cluster.add_worker(slots=4, env={"STAND_IN_HIP_GPUS": "", "PATH": helper_path(winnow, helper)})
    winnow.env["PATH"] = helper_path(winnow, build)
    cluster.workers[0].restart()
    text = f'[rocmlir]\nop = "gemm"\nconfigs = ["{GEMM}64"]\n'
    assert winners(winnow.json("tune", winnow.write("job.toml", text))) == ["c0"]
    assert helper.compiles() > 50 and not helper.events("time")


def helper_path(winnow, build):
    return f"{build.path / 'bin'}:{winnow.env['PATH']}"


def test_a_problem_that_is_not_for_the_dialect_is_left_out(winnow):
    build = Build(winnow, "R", full=4)
    path = job(winnow, build)
    path.write_text(path.read_text().replace(" -transO false", ""))
    assert len(winnow.json("tune", path)["problems"]) == 1
    assert "workers" in winnow.run("tune", path, "--dry-run").out


def test_one_given_config_can_be_timed_outside_the_space(winnow):
    build = Build(winnow, "R")
    summary = winnow.json("tune", job(winnow, build), "--config", "v4:1,2,3")
    assert winners(summary) == ["v4:1,2,3"] and summary["counts"]["ok"] == 1


def test_the_doctor_passes_a_sound_build_and_names_what_is_not(winnow):
    def checks(status=0):
        found = winnow.json("doctor", "--mlir-build-dir", build.path, status=status)["checks"]
        return {check["name"]: check["verdict"] for check in found}

    build = Build(winnow, "T", time_scale=1, startup_ms=0, compile_ms=0, run_ms=0, generate_ms=0)
    assert {name for name, verdict in checks().items() if verdict != "ok"} == {
        "scripts",
        "MIGraphX",
    }
    build.set(buffering="always", short_manifests=0)
    assert {checks()[name] for name in ("output", "waves", "bundles")} == {"note"}
    build.plant(fate="half_wrong")
    assert checks(status=1)["verification"] == "failed"
    assert "rocmlir-gen" in winnow.run("doctor", "--mlir-build-dir", "nowhere", status=1).out
