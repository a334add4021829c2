"""The commands that start, steer and describe a cluster."""

import contextlib
import json
import time
from collections.abc import Iterator

from frame import Bench, Failed, case, expect
from local_cluster import LocalCluster, local_cluster

CASES_OF_A_SWEEP = 20_000_000


@contextlib.contextmanager
def coordinator(bench: Bench) -> Iterator[LocalCluster]:
    with local_cluster(bench.winnow, bench.here) as cluster:
        cluster.start_coordinator()
        bench.env["WINNOW_ACCESS"] = str(cluster.access("client"))
        yield cluster


def add_worker(cluster: LocalCluster) -> str:
    """Returns its name, once the coordinator lists it."""
    worker = cluster.start_worker()
    while not (listed := cluster.ask("workers")["workers"]):
        if worker.poll() is not None:
            raise Failed(f"the worker exited with status {worker.returncode}")
        time.sleep(0.005)
    return str(listed[0]["name"])


@case("`coordinator`, until it answers", covers=["coordinator"])
def coordinator_start(bench: Bench, _: int) -> None:
    with local_cluster(bench.winnow, bench.here) as cluster, bench.timing():
        cluster.start_coordinator()


@case("`worker`, until it is listed", covers=["worker"])
def worker_start(bench: Bench, _: int) -> None:
    with coordinator(bench) as cluster, bench.timing():
        add_worker(cluster)


@case("`workers`", covers=["workers"])
def workers(bench: Bench, _: int) -> None:
    with coordinator(bench) as cluster:
        name = add_worker(cluster)
        listed = bench.time("workers", "--json").json()["workers"]
        expect("workers", [worker["name"] for worker in listed], [name])


@case("`drain`", covers=["drain"])
def drain(bench: Bench, _: int) -> None:
    with coordinator(bench) as cluster:
        said = bench.time("drain", add_worker(cluster), "--store", cluster.store, "--json")
        expect("its state", said.json()["workers"][0]["state"][:5], "drain")


@case("`token issue`", covers=["token"])
def token(bench: Bench, _: int) -> None:
    with coordinator(bench) as cluster:
        bench.time("token", "issue", "ci", "--store", cluster.store, "--out", "ci.json")
        bench.run("status", "--access", "ci.json")


def steering(command: str, *more: str, before: str | None = None, says: str) -> None:
    @case(
        f"`{command}` a running sweep",
        covers=[command],
        small=100,
        large=CASES_OF_A_SWEEP,
        unit="cases",
    )
    def steer(bench: Bench, cases: int) -> None:
        parameters = f'parameters = {{A = "range({cases // 100})", B = "range(100)"}}'
        job = bench.write("job.toml", f'{parameters}\ncommand.run = ["sleep", "9"]')
        with coordinator(bench) as cluster:
            add_worker(cluster)
            bench.run("sweep", job, "--detach")
            if before:
                bench.run(before, "last")
            expect("its answer", bench.time(command, "last", *more).text(), f"job 1 is {says}\n")


steering("pause", says="paused")
steering("resume", before="pause", says="running")
steering("prioritise", "-5", says="running at priority -5")
steering("cancel", says="cancelled")


@case("`slurm --dry-run`", covers=["slurm"])
def slurm(bench: Bench, _: int) -> None:
    access = {"address": "head:7468", "server_name": "head", "token": "none"}
    bench.write("worker.json", json.dumps(access))
    said = bench.time("slurm", "--worker-access", "worker.json", "--gpus", "8", "--dry-run")
    expect("whether it asks for the GPUs", "--gres=gpu:8" in said.text(), True)
