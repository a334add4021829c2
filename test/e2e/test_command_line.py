import json
import os
import pty
import stat

import pytest
from conftest import lines_of, wait_until

JOB = """
    name = "small"
    constraints = ["A % B == 0"]
    [parameters]
    A = [2, 3, 4]
    B = "range(1, 3)"
    [command]
    run = ["true"]
"""

GATED = """
    name = "gated"
    [parameters]
    N = "range(4)"
    [command]
    run = ["sh", "-c", "echo >> $HERE/log; until test -e $HERE/go; do sleep 0.02; done"]
"""


def test_the_size_is_known_before_anything_runs(winnow):
    job = winnow.write("job.toml", JOB)
    assert winnow.run("space", job, "--count").out == "5\n"
    assert json.loads(winnow.run("space", job).out.splitlines()[1]) == {"A": 2, "B": 2}
    assert winnow.json("tune", job, "--dry-run")["configs"] == 5
    assert winnow.json("status") == {"jobs": []}
    assert not (winnow.directory / ".winnow").exists()


def test_a_dry_run_fails_if_the_job_could_not_run(winnow):
    space = {"TuningParameters": [{"Name": "A", "Values": "[1, 2]"}]}
    kernel = {"Language": "HIP", "KernelName": "k", "KernelFile": "k.cu", "ProblemSize": [8]}
    winnow.write(
        "t1.json", json.dumps({"ConfigurationSpace": space, "KernelSpecification": kernel})
    )
    winnow.write("parts.toml", '[[parts]]\njob = "t1.json"')
    for job in ("t1.json", "parts.toml"):
        assert "cannot find the kernel k.cu" in winnow.run("tune", job, "--dry-run", status=2).err
    winnow.write("k.cu", "")
    assert winnow.json("tune", "t1.json", "--dry-run")["configs"] == 2


@pytest.mark.parametrize("name, count", [("convolution", 4362), ("dedispersion", 11130)])
def test_published_t1_files_are_listed(winnow, recordings, name, count):
    assert winnow.run("space", recordings / f"{name}_T1.json", "--count").out == f"{count}\n"


def test_the_json_object_keeps_the_contract(winnow):
    summary = winnow.json("tune", winnow.write("job.toml", JOB))
    assert (summary["job"], summary["state"], summary["reused"]) == ("1", "done", 0)
    assert summary["counts"] == {
        "ok": 5, "inapplicable": 0, "compile_error": 0, "run_error": 0, "timeout": 0,
        "wrong_result": 0,
    }  # fmt: skip
    assert summary["seconds"].keys() >= {"wall", "compile", "device"}
    (problem,) = summary["problems"]
    assert (problem["problem"], problem["winner"]["verified"]) == ("small", False)
    for command in [("status", "1"), ("status", "small"), ("wait", "last")]:
        assert winnow.json(*command) == summary
    for result in winnow.results():
        assert result.keys() >= {"problem", "config", "outcome", "time_ns", "samples"}


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["tune", "absent.toml"], "absent.toml"),
        (["tune", "job.toml", "--budget", "soon"], "--budget"),
        (["tune", "job.toml", "--out", "no/such/db.json"], "no/such"),
        (["tune", "job.toml", "--measurements", "all"], "summary or full"),
        (["tune", "job.toml", "--config", "A=3 B=2"], "constraints"),
        (["tune", "job.toml", "--store", "job.toml"], "not a directory"),
        (["sweep", "job.toml", "--shard", "0/4"], "from 1"),
        (["sweep", "job.toml", "--slots", "0"], "--slots"),
        (["status", "7"], "no store"),
        (["status", "--store", "typo"], "no store"),
        (["frobnicate"], "frobnicate"),
        (["tuen", "job.toml"], "did you mean 'tune'?"),
        (["tune", "--bugdet=1m"], "no flag --bugdet; did you mean '--budget'?"),
        (["why"], '"last"'),
        (["tune", "job.toml", "--patience", "5"], "--patience: '5' is not a duration"),
        (["worker", "--tool-cache", "5"], "--tool-cache: '5' is not a size"),
        (["prioritise", "last", "-1001"], "-1000 to 1000"),
        (["coordinator", "--store", ".winnow", "--listen", "7468"], "HOST:PORT"),
    ],
)
def test_bad_usage_is_refused_before_any_work(winnow, arguments, cause):
    winnow.write("job.toml", JOB)
    run = winnow.run(*arguments, status=2)
    assert cause in run.err
    assert run.out == ""
    assert not (winnow.directory / ".winnow").exists()


def test_an_access_files_faulty_field_is_named_and_not_shown(winnow):
    fields = {"address": "127.0.0.1:1", "server_name": "head", "token": "secret "}
    said = winnow.run(
        "status", "--access", winnow.write("a.json", json.dumps(fields)), status=2
    ).err
    assert "its token" in said
    assert "secret" not in said


def test_a_store_takes_no_file_that_is_somebody_elses(winnow):
    notes = winnow.write("project/log", "notes")
    job = winnow.write("job.toml", JOB)
    assert "'log'" in winnow.run("sweep", job, "--store", "project", status=2).err
    assert list(notes.parent.iterdir()) == [notes]
    notes.rename(notes.with_name("notes"))
    for _ in range(2):
        winnow.run("sweep", job, "--store", "project")


def test_a_missing_program_is_an_error_of_the_job(winnow):
    job = winnow.write("job.toml", JOB.replace("true", "no-such-program"))
    assert "no-such-program" in winnow.run("sweep", job, status=2).err


def test_the_store_is_owner_only_however_deep_it_is(winnow):
    store = winnow.directory / ("deep" * 40) / "store"
    process = winnow.start("sweep", winnow.write("job.toml", GATED), "--store", store, umask=0)
    wait_until(lambda: lines_of(winnow.directory / "log"))
    assert stat.S_ISSOCK((store / "socket").stat().st_mode)
    assert [path for path in [store, *store.rglob("*")] if path.lstat().st_mode & 0o077] == []
    winnow.write("go", "")
    assert process.wait() == 0


def test_a_detached_job_outlives_its_command_and_others_join_it(winnow):
    gated = winnow.write("gated.toml", GATED)
    assert winnow.json("sweep", gated, "--detach", "--slots", 8)["state"] == "running"
    assert winnow.json("sweep", gated, "--detach")["job"] == "1"
    assert winnow.json("sweep", winnow.write("job.toml", JOB))["state"] == "done"
    assert winnow.json("status", "gated")["state"] == "running"
    winnow.write("go", "")
    wait_until(lambda: not winnow.processes())
    assert winnow.json("wait", "1")["counts"]["ok"] == 4
    assert len(lines_of(winnow.directory / "log")) == 4


def test_a_job_never_runs_with_the_programs_of_a_command_that_it_joins(winnow):
    winnow.run("sweep", winnow.write("gated.toml", GATED), "--detach")
    winnow.env["PATH"] = f"/elsewhere:{winnow.env['PATH']}"
    assert "PATH" in winnow.run("sweep", winnow.write("job.toml", JOB), status=2).err
    winnow.run("status", "gated")


def test_cancel_ends_a_job_and_its_processes(winnow):
    process = winnow.start("sweep", winnow.write("job.toml", GATED))
    wait_until(lambda: lines_of(winnow.directory / "log"))
    assert winnow.json("cancel", "gated")["state"] == "cancelled"
    assert process.wait() == 130
    wait_until(lambda: not winnow.processes())


def test_commands_that_start_together_share_one_server(winnow):
    job = winnow.write("job.toml", JOB)
    processes = [winnow.start("sweep", job, "--name", f"n{i}", "--json") for i in range(8)]
    summaries = [json.loads(process.communicate()[0]) for process in processes]
    assert sorted(int(summary["job"]) for summary in summaries) == list(range(1, 9))


def test_progress_is_a_bar_on_a_terminal_and_plain_lines_elsewhere(winnow):
    job = winnow.write("job.toml", '[parameters]\nN="range(999)"\n[command]\nrun=["sleep","0.1"]')
    terminal, its_end = pty.openpty()
    winnow.start("sweep", job, "--store", "a", stderr=its_end)
    shown = b""
    while b"ETA" not in shown:
        shown += os.read(terminal, 4096)
    assert b"\r\033[K[" in shown or b"\n[" in shown

    process = winnow.start("sweep", job, "--store", "b")
    line = next(line for line in process.stderr if "ETA" in line)
    assert "/999" in line
    assert "\033" not in line
