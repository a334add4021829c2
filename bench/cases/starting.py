"""How soon a job starts and ends when it has next to nothing to do, or far too much."""

import json
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from frame import Bench, Cost, Failed, case, expect
from local_cluster import local_cluster


def write_job(bench: Bench, name: str, cases: int, script: str) -> Path:
    """The script's `$0` is the bench's directory."""
    run = json.dumps(["sh", "-c", script, str(bench.here), "{N}"])
    return bench.write(name, f'[parameters]\nN = "range({cases})"\n[command]\nrun = {run}\n')


def wait_until(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise Failed(f"{what} never started")
        time.sleep(0.001)


@case("`sweep` of one case in a new store", covers=["sweep"], small_target=0.1)
def one_case(bench: Bench, _: int) -> None:
    job = bench.write("job.toml", '[parameters]\nN = [1]\n[command]\nrun = ["true"]\n')
    expect("cases", bench.time("sweep", job, "--json").json()["counts"]["ok"], 1)


@case("`sweep`, until its first case runs", small=100, large=10**8, unit="cases", large_target=1)
def first_case(bench: Bench, cases: int) -> None:
    job = write_job(bench, "job.toml", cases, ": > $0/started; sleep 9")
    command = [str(bench.winnow), "sweep", str(job)]
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, cwd=bench.here, env=bench.env, stdout=quiet, stderr=quiet, text=True
    ) as process:
        try:
            wait_until("the first case", (bench.here / "started").exists)
            bench.cost = Cost(time.perf_counter() - start)
        finally:
            process.send_signal(signal.SIGINT)


@case("`sweep` of the first cases of 100 million", small=100, large=20_000, unit="cases")
def first_cases(bench: Bench, cases: int) -> None:
    """With --scale 50 these are a million, through which memory is to stay under 200 MB."""
    run = json.dumps(["test", "{N}", "-ne", str(cases)])
    job = bench.write("job.toml", f'[parameters]\nN = "range({10**8})"\n[command]\nrun = {run}\n')
    counts = bench.time("sweep", job, "--fail-fast", "--json", status=1).json()["counts"]
    expect("failures", counts["run_error"], 1)


@case("Another's `sweep` of one case on a busy cluster", small_target=2)
def behind_a_big_job(bench: Bench, _: int) -> None:
    with local_cluster(bench.winnow, bench.here) as cluster:
        cluster.start_coordinator()
        cluster.start_worker()
        cluster.ask("sweep", str(write_job(bench, "big.toml", 10**6, "sleep 0.05")), "--detach")
        bench.run("token", "issue", "ci", "--store", cluster.store, "--out", "ci.json")
        wait_until("the big job", lambda: cluster.ask("status", "1")["counts"]["ok"])
        said = bench.time(
            "sweep", write_job(bench, "small.toml", 1, ":"), "--json", "--access", "ci.json"
        )
        expect("cases", said.json()["counts"]["ok"], 1)
