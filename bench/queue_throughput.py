#!/usr/bin/env python3
"""Times work that costs nothing through winnow's queue, and through Ray and Dask, in one run."""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from local_cluster import ROOT, cpu_seconds, local_cluster

TARGET_PER_SECOND = 100_000
TARGET_OVER_PEERS = 40
Figures = dict[str, float]


def write_recording(path: Path, candidates: int) -> None:
    """A Kernel Tuner cache file in which each config has one sample."""
    times = random.Random(1)
    cache = {
        str(number): {"a": number // 1000, "b": number % 1000, "time": times.uniform(1, 100)}
        for number in range(candidates)
    }
    path.write_text(json.dumps({"tune_params_keys": ["a", "b"], "cache": cache}))


def run_winnow(winnow: Path, recording: Path, candidates: int, place: Path) -> Figures:
    """From the submission's acknowledgement until the client knows the winner."""
    with (
        tempfile.TemporaryDirectory(dir=place) as made,
        local_cluster(winnow, Path(made)) as cluster,
    ):
        processes = {"coordinator": cluster.start_coordinator(), "worker": cluster.start_worker()}
        before = {name: cpu_seconds(process) for name, process in processes.items()}
        begun = time.perf_counter()
        job = cluster.ask("replay", str(recording), "--detach")["job"]
        submitted = time.perf_counter()
        cluster.ask("wait", job)
        seconds = time.perf_counter() - submitted
        figures = {"per_second": candidates / seconds, "submitting_s": submitted - begun}
        for name, process in processes.items():
            figures[f"{name}_cpu_us"] = (cpu_seconds(process) - before[name]) / candidates * 1e6

        processes["coordinator"].kill()
        processes["worker"].kill()
        processes["coordinator"].wait()
        cluster.start_coordinator()
        kept = cluster.client("results", job).stdout.count("\n")
        if kept != candidates:
            sys.exit(f"winnow kept {kept} of {candidates} results")
        return figures


def run_peer(python: Path, peer: str, tasks: int) -> Figures:
    namespaces = ["--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if os.getuid() != 0:
        namespaces.append("--map-root-user")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        script = [str(python), "-B", str(ROOT / "bench/queue_peers.py"), peer, str(tasks), home]
        command = ["timeout", "--signal=KILL", "600", "unshare", *namespaces, *script]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{peer} exited with status {done.returncode}:\n{done.stderr[-2000:]}")
    return dict(json.loads(done.stdout.splitlines()[-1]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--winnow", type=Path, default=ROOT / "build/winnow")
    parser.add_argument(
        "--peers-python", type=Path, help="has ray and distributed; or no peers run"
    )
    parser.add_argument("--candidates", type=int, default=1_000_000)
    parser.add_argument("--peer-tasks", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--dir", type=Path, default=ROOT / "build", help="on the disk that results are synced to"
    )
    options = parser.parse_args()
    if min(options.candidates, options.peer_tasks, options.rounds) < 1:
        parser.error("--candidates, --peer-tasks and --rounds must be at least 1")

    peers = ["ray", "dask"] if options.peers_python else []
    rounds: dict[str, list[Figures]] = {name: [] for name in ["winnow", *peers]}
    with tempfile.TemporaryDirectory(dir=options.dir) as made:
        recording = Path(made) / "nothing.json"
        write_recording(recording, options.candidates)
        # They take turns, so that a change in the machine's load falls on all of them.
        for name in list(rounds) * options.rounds:
            if name == "winnow":
                figures = run_winnow(options.winnow, recording, options.candidates, options.dir)
            else:
                figures = run_peer(options.peers_python.absolute(), name, options.peer_tasks)
            rounds[name].append({key: round(value, 2) for key, value in figures.items()})
            print(name, rounds[name][-1], file=sys.stderr)

    rates = {name: statistics.median(one["per_second"] for one in rounds[name]) for name in rounds}
    ratios = {peer: round(rates["winnow"] / rates[peer], 1) for peer in peers}
    met = rates["winnow"] >= TARGET_PER_SECOND and all(
        ratio >= TARGET_OVER_PEERS for ratio in ratios.values()
    )
    report = {"rounds": rounds, "per_second": rates, "winnow_over": ratios, "met": met}
    print(json.dumps(report, indent=2))
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
