"""Times empty tasks in Ray or Dask. queue_throughput.py starts it, in namespaces of its own."""

import importlib
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

Map = Callable[[range], list[int]]


def isolate(home: Path) -> None:
    """Ray looks for cloud services and public routes unless it is told otherwise."""
    if [name for _, name in socket.if_nameindex()] != ["lo"] or os.getpid() != 1:
        sys.exit("this must run without a network; start it with queue_throughput.py")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    socket.sethostname("localhost")
    os.chdir(home)
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    os.environ.update(
        HOME=str(home),
        TMPDIR=str(home),
        RAY_USAGE_STATS_ENABLED="0",
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO="0",
    )


def nothing(number: int) -> int:
    return number


# Each has its dashboard, tracing and profiling off, and one worker process for each core.


def start_ray(cores: int) -> Map:
    ray = importlib.import_module("ray")
    ray.init(
        address="local",
        _node_ip_address="127.0.0.1",
        num_cpus=cores,
        num_gpus=0,
        object_store_memory=1 << 29,
        include_dashboard=False,
        log_to_driver=False,
    )
    task = ray.remote(enable_task_events=False)(nothing)
    return lambda numbers: list(ray.get([task.remote(number) for number in numbers]))


def start_dask(cores: int) -> Map:
    settings = {"scheduler.worker-saturation": float("inf"), "worker.profile.enabled": False}
    importlib.import_module("dask").config.set(
        {f"distributed.{name}": value for name, value in settings.items()}
    )
    client = importlib.import_module("distributed").Client(
        host="127.0.0.1", n_workers=cores, threads_per_worker=1, dashboard_address=None
    )
    return lambda numbers: list(client.gather(client.map(nothing, numbers, pure=False)))


def main(peer: str, tasks: int, home: Path) -> None:
    isolate(home)
    run = {"ray": start_ray, "dask": start_dask}[peer](len(os.sched_getaffinity(0)))
    run(range(500))  # Its workers start, untimed.
    time.sleep(1)
    start = time.perf_counter()
    results = run(range(tasks))
    seconds = time.perf_counter() - start
    if results != list(range(tasks)):
        sys.exit(f"{peer} gave wrong results")
    print(json.dumps({"per_second": tasks / seconds}), flush=True)
    os._exit(0)  # The first process of a namespace takes all others with it.


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
