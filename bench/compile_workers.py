#!/usr/bin/env python3
"""Tunes a kernel on a GPU worker with few slots, alone and then with a worker that only compiles.

Needs a GPU. Both are on this machine, so the network between them costs only its CPU time.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

from local_cluster import ROOT, local_cluster

NO_GPU = ["env", "CUDA_VISIBLE_DEVICES=", "ROCR_VISIBLE_DEVICES="]


def tune_seconds(winnow: Path, job: Path, own_slots: int, other_slots: int) -> float:
    with tempfile.TemporaryDirectory() as made, local_cluster(winnow, Path(made)) as cluster:
        cluster.start_coordinator()
        for name, prefix, slots in [("gpu", ["env"], own_slots), ("compiler", NO_GPU, other_slots)]:
            flags = ["--access", cluster.access("worker"), "--dir", Path(made, name)]
            if slots:
                cluster.start(*prefix, cluster.winnow, "worker", *flags, "--slots", slots)
        start = time.perf_counter()
        result = cluster.ask("tune", str(job))
        seconds = time.perf_counter() - start
    print(f"{own_slots} slots and {other_slots} elsewhere: {seconds:.1f} s, {result['counts']}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--winnow", type=Path, default=ROOT / "build/winnow")
    parser.add_argument("--job", type=Path, default=ROOT / "examples/reduction/job.toml")
    flags = parser.parse_args()
    cores = len(os.sched_getaffinity(0))
    few = max(1, cores // 4)
    alone = tune_seconds(flags.winnow, flags.job, few, 0)
    helped = tune_seconds(flags.winnow, flags.job, few, cores - few)
    print(f"{alone / helped:.2f} times sooner, with {cores / few:g} times the slots")


if __name__ == "__main__":
    main()
