"""Matching, sharing and steering, on a cluster of real processes."""

import json
from collections import Counter

import pytest
from conftest import lines_of, wait_until


def job_file(winnow, name, script, cases, command=""):
    """Its cases run the script with their number as $1."""
    run = json.dumps(["sh", "-c", script, "sh", "{N}"])
    text = f'[parameters]\nN = "range({cases})"\n[command]\nrun = {run}\n{command}'
    return winnow.write(f"{name}.toml", f'name = "{name}"\n{text}')


def detach(winnow, job, *flags):
    return winnow.json("sweep", job, "--detach", *flags)["job"]


def workers(winnow):
    return {worker["name"]: worker for worker in winnow.json("workers")["workers"]}


def gpus(winnow, archs):
    """The variables that give a worker these stand-in GPUs."""
    plain = dict(winnow.env)
    winnow.use_stand_in_gpus(archs)
    changed, winnow.env = winnow.env, plain
    return changed


def test_a_lacking_arch_ends_the_job_at_the_deadline_and_the_rest_is_kept(winnow, cluster):
    cluster.add_worker(env=gpus(winnow, "gfx942"))
    job = job_file(winnow, "both", "true", 5, 'device = "hip"')
    patient = detach(winnow, job, "--arch", "gfx942,gfx950")
    wait_until(lambda: winnow.json("status", patient)["counts"]["ok"] == 5)
    assert "waiting for a worker with a gfx950" in winnow.run("why", patient).out
    assert winnow.json("status", patient)["bottleneck"] == "workers"
    winnow.run("cancel", patient)

    flags = ["--arch", "gfx942,gfx950", "--patience", "3s"]
    assert "gfx950" in winnow.run("sweep", job, *flags, status=3).err
    failed = winnow.json("status", "last")["job"]
    cluster.add_worker(env=gpus(winnow, "gfx950"))
    assert len(winnow.results(failed)) == 5
    winnow.run("resume", failed)
    assert winnow.json("wait", failed)["counts"]["ok"] == 10
    assert "--patience" in winnow.run("sweep", job, "--patience", "soon", status=2).err


def test_a_worker_that_comes_later_takes_over_hoarded_cases(winnow, cluster):
    cluster.add_worker(env=gpus(winnow, "gfx942"), slots=8)
    # The first case ends only after all the others, which its worker holds at first.
    script = """if mkdir $HERE/first; then
        until [ "$(wc -l < $HERE/log)" = 7 ]; do sleep 0.1; done; else echo $1 >> $HERE/log; fi"""
    job = detach(winnow, job_file(winnow, "slow", script, 8, 'device = "hip"\ntimeout = "2m"'))
    wait_until((winnow.directory / "first").exists)
    # Its first card is the other worker's too, since they are on one machine.
    cluster.add_worker(env={**gpus(winnow, "gfx942,gfx942"), "ROCR_VISIBLE_DEVICES": "1"})
    summary = winnow.json("wait", job)
    assert (summary["counts"]["ok"], summary["flaky"]) == (8, 0)


@pytest.mark.parametrize("submitter", ["another", "the same"])
def test_a_small_job_goes_before_what_a_big_one_has_queued(winnow, cluster, submitter):
    cluster.add_worker()
    log, gate = winnow.directory / "log", winnow.directory / "gate"
    script = "echo big >> $HERE/log; until [ -e $HERE/gate ]; do sleep 0.05; done; sleep 0.3"
    detach(winnow, job_file(winnow, "big", script, 1000, 'timeout = "2m"'))
    wait_until(log.exists)
    flags = ["--access", cluster.issue("ci")] if submitter == "another" else []
    small = detach(winnow, job_file(winnow, "small", "echo small >> $HERE/log", 1), *flags)
    wait_until(lambda: "behind job 1 (big" in winnow.run("why", small).out)
    gate.touch()
    winnow.run("wait", small)
    assert lines_of(log)[:2] == ["big", "small"]


def test_pause_resume_and_prioritise(winnow, cluster):
    cluster.add_worker("--name", "w")
    log = winnow.directory / "log"
    job = detach(winnow, job_file(winnow, "one", "echo $1 >> $HERE/log; sleep 0.1", 60))
    wait_until(log.exists)
    assert winnow.json("pause", job)["state"] == "paused"
    wait_until(lambda: not any(card["jobs"] for card in workers(winnow)["w"]["cards"]))
    begun = lines_of(log)
    cluster.coordinator.restart()
    winnow.run("sweep", job_file(winnow, "other", "true", 5))
    assert f"winnow resume {job}" in winnow.run("why", job).out
    assert lines_of(log) == begun

    winnow.run("prioritise", job, "-3")
    assert winnow.json("status", job)["priority"] == -3
    assert "whole number" in winnow.run("prioritise", job, "high", status=2).err
    assert winnow.json("resume", job)["state"] == "running"
    assert winnow.json("wait", job)["counts"]["ok"] == 60
    assert set(Counter(lines_of(log)).values()) == {1}
    assert "is done" in winnow.run("pause", job, status=2).err


def test_a_client_cannot_raise_a_job_past_its_token_nor_drain(winnow, cluster):
    cluster.add_worker("--name", "w")
    ci = ["--access", cluster.issue("ci", "--max-priority", "5")]
    job = detach(winnow, job_file(winnow, "one", "sleep 1", 1000), *ci)
    winnow.run("prioritise", job, "5", *ci)
    for refused in (["prioritise", job, "6"], ["drain", "w"]):
        process = winnow.start(*refused, *ci)
        assert 'token "ci"' in process.communicate()[1]
        assert process.returncode != 0
    assert winnow.json("status", job)["priority"] == 5
    assert winnow.json("workers", *ci)["workers"][0]["state"] == "serving"


def test_a_drained_worker_finishes_its_case_and_takes_no_other(winnow, cluster):
    worker = cluster.add_worker("--name", "w")
    log = winnow.directory / "log"
    job = detach(winnow, job_file(winnow, "one", "echo $1 >> $HERE/log; sleep 0.1", 60))
    wait_until(log.exists)
    assert winnow.json("drain", "w", "--wait")["workers"][0]["state"] == "drained"
    begun = lines_of(log)
    assert len(winnow.results(job)) == len(begun)
    cluster.coordinator.restart()
    worker.restart()
    wait_until(lambda: workers(winnow)["w"]["connected"])
    assert workers(winnow)["w"]["state"] == "drained"
    assert "drained" in winnow.run("why", job).out
    assert lines_of(log) == begun

    winnow.run("drain", "w", "--undo")
    assert winnow.json("wait", job)["counts"]["ok"] == len(lines_of(log)) == 60
    assert "no worker is called" in winnow.run("drain", "x", status=2).err


@pytest.mark.parametrize(
    ("compiling", "running", "bottleneck", "most"),
    [("0.5", "0", "compiling", "compiling"), ("0", "0.5", "devices", "running")],
)
def test_time_adds_up_and_names_the_bottleneck(
    winnow, cluster, compiling, running, bottleneck, most
):
    cluster.add_worker("--name", "w", env=gpus(winnow, "gfx942"), slots=2)

    def gpu():
        return next(card for card in workers(winnow)["w"]["cards"] if "gfx942" in card["arch"])

    wait_until(lambda: "w" in workers(winnow))
    assert gpu()["state"] == "idle"
    stage = json.dumps(["sh", "-c", f"sleep {compiling}; : > $0", "{artifact}", "{N}"])
    command = f'device = "hip"\ncompile = {stage}'
    job = detach(winnow, job_file(winnow, "one", f"sleep {running}", 1000, command))
    wait_until(lambda: gpu()["seconds"][most] > 2)
    wait_until(lambda: winnow.json("status", job).get("bottleneck") == bottleneck)
    seconds = gpu()["seconds"]
    parts = seconds["running"] + seconds["compiling"] + seconds["idle"]
    assert parts == pytest.approx(seconds["wall"])
    assert f"bottleneck: {bottleneck}" in winnow.run("status", job).out
    assert f"job {job}" in winnow.run("workers").out
