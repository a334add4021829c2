"""What a command reads of a store must not grow with the results that it does not print."""

import json
import subprocess
from pathlib import Path

from cluster import Cluster
from conftest import BUILD, wait_until


def add_job(winnow, *shape):
    command = [BUILD / "bench/made_store", winnow.directory / "store", *map(str, shape)]
    subprocess.run(command, check=True)


def test_winners_failures_and_a_second_summary_read_no_other_results(winnow):
    add_job(winnow, "tune", 2, 100_000)
    add_job(winnow, "sweep", 1, 100)
    stored = sum(file.stat().st_size for file in winnow.directory.glob("store/db/*.sst"))
    cluster = Cluster(winnow)
    cluster.start_coordinator()

    def share_read(*arguments):
        io = Path(f"/proc/{cluster.coordinator.pid}/io")
        before = int(io.read_text().split()[1])
        out = winnow.run(*arguments).out
        return (int(io.read_text().split()[1]) - before) / stored, out

    for name in ("json", "csv", "header", "triton", "junit"):
        share, out = share_read("export", 1, "--format", name)
        assert share < 0.05 and "M=65" in out.replace('"M": ', "M="), name
    assert share_read("publish", "db", 1)[0] < 0.1
    share, summary = share_read("status", 1)
    assert share > 0.8 and "4,000 configs: compile_error" in summary
    cluster.coordinator.restart()
    share, again = share_read("status", 1)
    assert share < 0.05 and again == summary


def test_a_command_that_only_looks_changes_no_file_of_the_database(winnow):
    add_job(winnow, "sweep", 1, 100)

    def files():
        return {file: file.read_bytes() for file in winnow.directory.glob("store/db/*")}

    before = files()
    assert len(winnow.results("1", "--store", "store")) == 100
    assert winnow.json("status", 1, "--store", "store")["failures"][0]["count"] == 1
    assert files() == before


def test_a_large_job_that_is_running_has_only_its_first_failures_grouped(winnow):
    last = 10_100
    cases = {str(n): {"N": n, "time": "RuntimeFailedConfig"} for n in range(last)}
    header = {"device_name": "made-up", "kernel_name": "k", "tune_params_keys": ["N"]}
    winnow.write("recording.json", json.dumps({**header, "cache": cases}))
    cluster = Cluster(winnow)
    cluster.start_coordinator()
    cluster.add_worker()
    winnow.run("replay", "recording.json", "--arch", "replay,gfx950", "--detach")
    wait_until(lambda: winnow.json("status")["jobs"][0]["counts"]["run_error"] == last)
    early = winnow.run("status", 1).out
    assert "500 configs: run_error" in early and "9,600 configs failed too" in early
    winnow.run("cancel", 1)
    assert "10,100 configs: run_error" in winnow.run("status", 1).out
