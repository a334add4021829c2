import json
import os
import signal
import xml.etree.ElementTree as xml
from collections import Counter

import pytest
from conftest import ROOT, lines_of, wait_until


def shell_job(winnow, script, values="range(8)", top="", command=""):
    """A job whose cases run the script with the parameter N as $1."""
    run = json.dumps(["sh", "-c", script, "sh", "{N}"])
    text = f"{top}\n[parameters]\nN = {json.dumps(values)}\n[command]\nrun = {run}\n{command}"
    return winnow.write("job.toml", text)


def outcomes(winnow, *arguments):
    results = winnow.results(*arguments)
    by_value = {result["config"]["N"]: result["outcome"] for result in results}
    assert len(by_value) == len(results)
    return by_value


def test_every_misbehaviour_gets_exactly_one_right_outcome(winnow):
    script = r"""case $1 in
        hang) sleep 600 ;;
        crash) kill -SEGV $$ ;;
        fork) setsid sleep 600 & ;;
        endless) yes ;;
        binary) printf '\377\376\033[2J\n'; exit 1 ;;
        skip) exit 77 ;;
        esac"""
    expected = {
        "pass": "ok",
        "hang": "timeout",
        "crash": "run_error",
        "fork": "ok",
        "endless": "timeout",
        "binary": "run_error",
        "skip": "inapplicable",
    }
    job = shell_job(winnow, script, list(expected), command='timeout="1s"\ninapplicable_exit=77')
    run = winnow.run("sweep", job, "--junit", "report.xml", status=1)
    assert outcomes(winnow) == expected
    assert "SIGSEGV" in run.err
    assert "\033" not in run.out + run.err
    assert xml.parse(winnow.directory / "report.xml").findall(".//testcase")
    assert not winnow.processes()


def test_a_value_stays_one_argument(winnow):
    values = ["two words", "it's", 'say "hi"', "$(touch injected)", "`id`; *", "{N}", ""]
    winnow.run("sweep", shell_job(winnow, 'echo "$#:$1" >> $HERE/log', values))
    assert sorted(lines_of(winnow.directory / "log")) == sorted(f"1:{value}" for value in values)


def test_overload_is_forgiven_and_flakiness_is_not(winnow):
    script = """mkdir $HERE/$1 2>/dev/null || exit 0
        case $1 in slow) sleep 600 ;; racy) exit 1 ;; esac"""
    job = shell_job(winnow, script, ["slow", "racy", "fine"], command='timeout = "1s"')
    run = winnow.run("sweep", job, status=1)
    assert outcomes(winnow) == {"slow": "ok", "racy": "run_error", "fine": "ok"}
    assert "flaky" in run.out


def test_a_rerun_has_the_machine_to_itself(winnow):
    script = """echo "begin $1" >> $HERE/log; sleep 0.05; echo "end $1" >> $HERE/log
        test $1 != 3"""
    winnow.run("sweep", shell_job(winnow, script, "range(60)"), "--slots", 4, status=1)
    log = lines_of(winnow.directory / "log")
    rerun = len(log) - 1 - log[::-1].index("begin 3")
    assert log.count("begin 3") == 2
    assert log[rerun + 1] == "end 3"
    assert sum(1 if line.startswith("begin") else -1 for line in log[:rerun]) == 0


def test_a_failure_is_shown_while_the_sweep_still_runs(winnow):
    job = shell_job(winnow, "sleep 0.01; test $1 != 2", "range(1000000)")
    process = winnow.start("sweep", job)
    next(line for line in process.stderr if "N=2" in line)
    assert process.poll() is None


def test_fail_fast_stops_early(winnow):
    job = shell_job(winnow, "test $1 != 5", "range(100_000_000)")
    summary = winnow.json("sweep", job, "--fail-fast", status=1)
    assert summary["counts"]["run_error"] == 1
    assert "of 100,000,000 cases" in winnow.run("status", "last").out


def test_only_the_failed_cases_can_be_rerun(winnow):
    job = shell_job(winnow, "test -e $HERE/fixed || test $(($1 % 3)) != 0")
    winnow.run("sweep", job, status=1)
    winnow.write("fixed", "")
    winnow.run("sweep", job, "--failed-in", "last")
    assert outcomes(winnow) == {0: "ok", 3: "ok", 6: "ok"}


def test_a_sweep_in_which_nothing_passed_has_failed(winnow):
    winnow.run("sweep", shell_job(winnow, "exit 2", command="inapplicable_exit = 2"), status=1)


def test_a_finished_sweep_runs_again(winnow):
    job = shell_job(winnow, "echo $1 >> $HERE/log")
    first, second = winnow.json("sweep", job), winnow.json("sweep", job)
    assert first["job"] != second["job"]
    assert second["reused"] == 0
    assert len(lines_of(winnow.directory / "log")) == 16


@pytest.mark.parametrize("victim", ["interrupt", "client", "server", "both"])
def test_a_stopped_sweep_redoes_only_what_was_running(winnow, victim):
    log = winnow.directory / "log"
    job = shell_job(winnow, "echo $1 >> $HERE/log; sleep 0.02", "range(150)")
    process = winnow.start("sweep", job, "--slots", 3)
    wait_until(lambda: len(lines_of(log)) > 50)
    if victim in ("server", "both"):
        os.kill(winnow.server(), signal.SIGKILL)
    if victim != "server":
        process.send_signal(signal.SIGINT if victim == "interrupt" else signal.SIGKILL)
    assert process.wait() in {"interrupt": [130], "server": [3]}.get(victim, [-9, 3])
    wait_until(lambda: not winnow.processes())
    assert len(lines_of(log)) < 150

    summary = winnow.json("sweep", job, "--slots", 3)
    assert (summary["job"], summary["counts"]["ok"]) == ("1", 150)
    assert outcomes(winnow) == dict.fromkeys(range(150), "ok")
    assert len(set(lines_of(log))) == 150
    assert len(lines_of(log)) <= 150 + 3


def test_an_interrupted_sweep_starts_over_if_its_program_changed(winnow):
    program = winnow.write("tool", "#!/bin/sh\necho $1 >> $HERE/log; sleep 0.02\n")
    program.chmod(0o755)
    job = winnow.write(
        "job.toml", '[parameters]\nN = "range(200)"\n[command]\nrun = ["$HERE/tool", "{N}"]'
    )
    process = winnow.start("sweep", job)
    wait_until(lambda: len(lines_of(winnow.directory / "log")) > 20)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    winnow.write("tool", "#!/bin/sh\ntest $1 != 0\n")
    counts = winnow.json("sweep", job, status=1)["counts"]
    assert (counts["ok"], counts["run_error"]) == (199, 1)


def test_shards_cover_the_job_and_merge(winnow):
    job = shell_job(
        winnow, "echo $1 >> $HERE/log; test $1 != 7 || { echo why > note; exit 1; }", "range(30)"
    )
    statuses = [
        winnow.start("sweep", job, "--shard", f"{i}/3", "--store", f"store{i}").wait()
        for i in (1, 2, 3)
    ]
    assert sorted(statuses) == [0, 0, 1]
    assert Counter(lines_of(winnow.directory / "log")) == Counter(map(str, [*range(30), 7]))

    files = [f"job.{i}-of-3.shard" for i in (1, 2, 3)]
    merged = winnow.json("merge", *files, "--markdown", "all.md", "--artifacts", "left", status=1)
    assert (merged["counts"]["ok"], merged["counts"]["run_error"]) == (29, 1)
    assert [note.read_text() for note in winnow.directory.glob("left/**/note")] == ["why\n"]
    assert "missing" in winnow.run("merge", *files[:2], status=2).err


def test_shards_merge_whatever_their_folders_are_called(winnow):
    text = shell_job(winnow, "true").read_text()
    for shard, folder in enumerate(["ws", "ws@2"], 1):
        winnow.run("sweep", winnow.write(f"{folder}/job.toml", text), "--shard", f"{shard}/2")
    assert winnow.json("merge", *winnow.directory.glob("*.shard"))["counts"]["ok"] == 8


def test_artifacts_come_back_without_following_links(winnow):
    winnow.write("secret", "not for the store")
    winnow.run(
        "sweep", shell_job(winnow, "echo $1 > ir; ln -s $HERE/secret link; false", [4]), status=1
    )
    winnow.run("artifacts", "last", "--out", "out")
    assert [path.read_text() for path in winnow.directory.glob("out/**/ir")] == ["4\n"]
    assert not list(winnow.directory.glob("out/**/link"))


def test_cases_share_each_gpu_only_as_far_as_the_job_allows(winnow):
    winnow.use_stand_in_gpus("gfx942,gfx942")
    script = """card=$ROCR_VISIBLE_DEVICES$HIP_VISIBLE_DEVICES
        echo "$card 1" >> $HERE/log; sleep 0.1; echo "$card -1" >> $HERE/log"""
    job = shell_job(winnow, script, "range(60)", command='device = "hip"\ncases_per_gpu = 3')
    winnow.run("sweep", job)
    holding, most = Counter(), Counter()
    for card, change in map(str.split, lines_of(winnow.directory / "log")):
        holding[card] += int(change)
        most[card] = max(most[card], holding[card])
    assert list(most.values()) == [3, 3]


def test_the_example_passes(winnow):
    summary = winnow.json("sweep", ROOT / "examples/gzip-round-trip/job.toml")
    assert summary["counts"]["ok"] > 100


def test_a_failure_outlives_an_interruption_before_its_rerun(winnow):
    script = """test $1 = 0 || { until test -e $HERE/go; do sleep 0.02; done; exit 0; }
        ! mkdir $HERE/once"""
    job = shell_job(winnow, script, "range(4)")
    process = winnow.start("sweep", job, "--slots", 2)
    next(line for line in process.stderr if "N=0" in line)
    os.kill(winnow.server(), signal.SIGKILL)
    process.wait()
    winnow.write("go", "")
    winnow.run("sweep", job, status=1)
    assert outcomes(winnow) == {0: "run_error", 1: "ok", 2: "ok", 3: "ok"}


def test_a_tolerated_timeout_hides_no_other_failure(winnow):
    script = """case $1 in
        racy) mkdir $HERE/once && exit 1; sleep 600 ;;
        wrong) echo MISMATCH; sleep 600 ;;
        esac"""
    rules = 'timeout = "1s"\nwrong_result_pattern = "MISMATCH"'
    job = shell_job(winnow, script, ["racy", "wrong", "fine"], "tolerated_timeout_rate = 1", rules)
    winnow.run("sweep", job, status=1)
    assert outcomes(winnow) == {"racy": "run_error", "wrong": "wrong_result", "fine": "ok"}


def test_a_crash_in_a_pipe_is_not_excused_by_what_follows(winnow):
    pipe = json.dumps([["sh", "-c", "kill -SEGV $$"], ["sh", "-c", "cat; exit 2"]])
    text = f"[parameters]\nN = [1]\n[command]\nrun = {pipe}\ninapplicable_exit = 2"
    winnow.run("sweep", winnow.write("job.toml", text), status=1)
    assert outcomes(winnow) == {1: "run_error"}


def test_shards_that_ran_different_programs_do_not_merge(winnow):
    job = shell_job(winnow, "$HERE/tool")
    for shard in (1, 2):
        winnow.write("tool", f"#!/bin/sh\n# version {shard}\n").chmod(0o755)
        winnow.run("sweep", job, "--shard", f"{shard}/2")
    assert "programs" in winnow.run("merge", *winnow.directory.glob("*.shard"), status=2).err


def test_a_dependency_that_changes_midway_ends_the_job(winnow):
    winnow.write("data", "")
    job = shell_job(winnow, "echo more >> $HERE/data", command='depends_on = ["$HERE/data"]')
    assert "changed" in winnow.run("sweep", job, status=3).err


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_earlier_success_is_not_left_to_stand_for_a_stopped_run(winnow, how):
    job = shell_job(winnow, "test ! -e $HERE/hang || { touch $HERE/hung; sleep 600; }")
    arguments = ["sweep", job, "--shard", "1/1", "--junit", "report.xml"]
    winnow.run(*arguments)
    winnow.write("hang", "")
    process = winnow.start(*arguments)
    wait_until((winnow.directory / "hung").exists)
    process.send_signal(how)
    process.wait()
    report = winnow.directory / "report.xml"
    assert xml.parse(report).findall(".//error") if how == signal.SIGINT else not report.exists()
    winnow.run("merge", "job.1-of-1.shard", status=2)


def test_a_python_format_in_a_placeholder_is_refused(winnow):
    assert "no format" in winnow.run("sweep", shell_job(winnow, "echo {N:03d}"), status=2).err
