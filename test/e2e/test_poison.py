"""Cases that kill the worker that runs them."""

import json

from conftest import lines_of, wait_until

# The case's parent is its warden, whose parent is the worker.
POISON = "if [ $1 = 5 ]; then kill -9 $(cut -d' ' -f4 /proc/$PPID/stat); sleep 60; fi"


def job(winnow, script, count=12):
    script = f"echo $1 >> $HERE/log; sleep 0.05; {script}"
    run = json.dumps(["sh", "-c", script, "sh", "{N}"])
    return winnow.write("job.toml", f'[parameters]\nN = "range({count})"\n[command]\nrun = {run}\n')


def assert_only_failure(winnow, case, count=12):
    results = winnow.results()
    assert sorted(result["config"]["N"] for result in results) == list(range(count))
    [failed] = [result for result in results if result["outcome"] != "ok"]
    assert (failed["config"], failed["outcome"]) == ({"N": case}, "run_error")
    assert "3 times while running alone" in failed["failure"]["message"]


def test_running_the_command_again_gets_past_a_case_that_kills_the_server(winnow):
    path = job(winnow, POISON)
    for _ in range(4):
        winnow.run("sweep", path, "--slots", 3, status=3)
    winnow.run("sweep", path, "--slots", 3, status=1)
    assert_only_failure(winnow, 5)


def test_a_case_that_kills_worker_after_worker_is_failed(winnow, cluster):
    workers = [cluster.add_worker(slots=3) for _ in range(6)]
    winnow.run("sweep", job(winnow, POISON), status=1)
    assert_only_failure(winnow, 5)
    assert sum(worker.running() for worker in workers) <= 2


def test_preemption_and_restarts_of_the_coordinator_blame_nobody(winnow, cluster):
    def runs():
        return len(lines_of(winnow.directory / "log"))

    worker = cluster.add_worker()
    path = job(winnow, "until [ -e $HERE/go ]; do sleep 0.05; done", 1)
    winnow.run("sweep", path, "--detach")
    wait_until(lambda: runs() == 1)
    worker.restart()  # From here on the case is a suspect, and runs alone.
    for run in range(2, 7):
        wait_until(lambda run=run: runs() == run)
        assert worker.stop() == 0
        worker.start()
    wait_until(lambda: runs() == 7)
    for _ in range(4):
        connections = len(worker.events("connected"))
        assert cluster.coordinator.stop() == 0
        cluster.coordinator.start()
        wait_until(lambda before=connections: len(worker.events("connected")) > before)
    winnow.write("go", "")
    assert winnow.json("wait", "last")["counts"]["ok"] == 1
    assert runs() == 7
