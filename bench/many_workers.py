#!/usr/bin/env python3
"""Measures a coordinator's memory under many workers and a huge job, and its return from a kill."""

import argparse
import json
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from local_cluster import ROOT, LocalCluster, Process, cpu_seconds, local_cluster, peak_megabytes

TARGET_MEGABYTES = 1000
TARGET_RETURN_S = 5


def raise_file_limit() -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def follow(crowd: Process, enough: Callable[[int, int], bool]) -> int:
    """Reads how many workers are working and results acknowledged, and returns the latter."""
    assert crowd.stdout is not None
    for line in crowd.stdout:
        working, acknowledged = map(int, line.split())
        if enough(working, acknowledged):
            return acknowledged
    sys.exit(f"{crowd.args!r} exited with status {crowd.wait()}")


def measure(
    cluster: LocalCluster, program: Path, workers: int, candidates: int, run: int
) -> dict[str, float]:
    coordinator = cluster.start_coordinator()
    # Together they offer 200,000 results a second.
    crowd = cluster.start(program, cluster.store / "access", workers, candidates, 5 * workers)
    start = time.perf_counter()
    before = follow(crowd, lambda working, done: working == workers and done >= run // 2)
    figures = {
        "results_before_kill": before,
        "per_second": before / (time.perf_counter() - start),
        "cpu_us": cpu_seconds(coordinator) / before * 1e6,
    }
    peak = peak_megabytes(coordinator)

    killed = time.perf_counter()
    crowd_cpu = cpu_seconds(crowd)
    coordinator.kill()
    coordinator.wait()
    coordinator = cluster.start_coordinator()
    figures["answers_after_s"] = time.perf_counter() - killed
    fewest = workers

    def one_is_back(working: int, _: int) -> bool:
        nonlocal fewest
        fewest = min(fewest, working)
        return working > fewest

    follow(crowd, one_is_back)
    figures["first_working_after_s"] = time.perf_counter() - killed
    back = follow(crowd, lambda working, _: working == workers)
    figures["all_working_after_s"] = time.perf_counter() - killed
    figures["results_meanwhile"] = back - before
    figures["coordinator_cpu_meanwhile_s"] = cpu_seconds(coordinator)
    figures["crowd_cpu_meanwhile_s"] = cpu_seconds(crowd) - crowd_cpu

    acknowledged = follow(crowd, lambda _, done: done >= run)
    job = cluster.ask("wait" if run == candidates else "status", "crowd")
    figures["stored"] = job["counts"]["ok"]
    if figures["stored"] < min(acknowledged, run) or figures["stored"] > candidates:
        sys.exit(f"{acknowledged} results were acknowledged, and {figures['stored']} are stored")
    figures["peak_megabytes"] = max(peak, peak_megabytes(coordinator))
    figures["wall_s"] = time.perf_counter() - start
    return {name: round(value, 2) for name, value in figures.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="also holds the store")
    parser.add_argument("--workers", type=int, default=1000)
    parser.add_argument("--candidates", type=int, default=50_000_000)
    parser.add_argument(
        "--stop-after", type=int, help="results; by default the job runs to its end"
    )
    options = parser.parse_args()
    run = min(options.stop_after or options.candidates, options.candidates)
    if min(options.workers, run) < 1:
        parser.error("--workers, --candidates and --stop-after must be at least 1")
    raise_file_limit()

    with (
        tempfile.TemporaryDirectory(dir=options.build) as made,
        local_cluster(options.build / "winnow", Path(made)) as cluster,
    ):
        program = options.build / "bench/crowd"
        figures = measure(cluster, program, options.workers, options.candidates, run)
    met = figures["peak_megabytes"] < TARGET_MEGABYTES
    met = met and figures["all_working_after_s"] <= TARGET_RETURN_S
    report = {"workers": options.workers, "candidates": options.candidates, **figures, "met": met}
    print(json.dumps(report, indent=2))
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
