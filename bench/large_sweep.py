#!/usr/bin/env python3
"""How soon a sweep of 100 million cases starts, and its memory through the first million."""

import argparse
import json
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

JOB = """
[parameters]
A = "range(10_000)"
B = "range(10_000)"
[command]
run = {run}
"""


def start(winnow: Path, place: Path, run: list[str]) -> "subprocess.Popen[str]":
    place.mkdir()
    (place / "job.toml").write_text(JOB.format(run=json.dumps(run)))
    command = [str(winnow), "sweep", "job.toml", "--json"]
    return subprocess.Popen(
        command, cwd=place, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def peak_mb(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return round(int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6, 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--winnow", type=Path, default=Path(__file__).parents[1] / "build/winnow")
    parser.add_argument("--cases", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as made:
        mark = Path(made, "started")
        begun = time.perf_counter()
        process = start(options.winnow.absolute(), Path(made, "first"), ["touch", str(mark)])
        while not mark.exists() and process.poll() is None:
            time.sleep(0.001)
        first_case_s = time.perf_counter() - begun
        process.send_signal(signal.SIGINT)
        process.communicate()

        place = Path(made, "long")
        process = start(options.winnow.absolute(), place, ["true"])
        for line in process.stderr or []:
            if (done := re.search(r"(\d+)/100000000", line)) and int(done[1]) >= options.cases:
                break
        server = int((place / ".winnow/server.pid").read_text())
        memory = {"server_mb": peak_mb(server), "client_mb": peak_mb(process.pid)}
        process.send_signal(signal.SIGINT)
        cases = json.loads(process.communicate()[0])["counts"]["ok"]
    print(json.dumps({"first_case_s": round(first_case_s, 3), "cases": cases, **memory}))
    return int(first_case_s > 1 or sum(memory.values()) > 200)


if __name__ == "__main__":
    sys.exit(main())
