"""A coordinator, workers and clients as separate processes, through their restarts and ends."""

CASES = """
    name = "cases"
    [parameters]
    N = "range(20)"
    [command]
    files = ["case.sh"]
    run = ["sh", "case.sh", "{N}"]
"""


def test_a_job_runs_on_workers_over_tls(winnow, cluster):
    cluster.add_worker()
    cluster.add_worker()
    winnow.write("case.sh", "exit 0")
    assert winnow.json("sweep", winnow.write("job.toml", CASES))["counts"]["ok"] == 20
    cluster.coordinator.restart()
    assert winnow.json("sweep", "job.toml")["job"] == "2"
    assert len(winnow.results("1", "--store", cluster.store)) == 20
    assert [d.stop() for d in [*cluster.workers, cluster.coordinator]] == [0, 0, 0]
