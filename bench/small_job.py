"""How long a one-case job takes to start while a big job of equal priority fills the cluster.

Run it from anywhere, after building: python3 bench/small_job.py build/winnow
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WORKERS = 2
SLOTS = 2
ROUNDS = 7


def write_job(path: Path, cases: int, script: str) -> Path:
    run = json.dumps(["sh", "-c", script, "{N}"])
    path.write_text(f'[parameters]\nN = "range({cases})"\n[command]\nrun = {run}\n')
    return path


def await_file(path: Path) -> None:
    deadline = time.monotonic() + 60
    while not path.exists():
        if time.monotonic() > deadline:
            sys.exit(f"{path} never appeared")
        time.sleep(0.01)


def measure(binary: Path, here: Path, case_seconds: float) -> list[float]:
    def run(*arguments: str | Path) -> None:
        subprocess.run([binary, *arguments], cwd=here, check=True, capture_output=True)

    def start(*arguments: str | Path) -> subprocess.Popen[bytes]:
        return subprocess.Popen([binary, *arguments], cwd=here, stderr=subprocess.DEVNULL)

    daemons = [start("coordinator", "--store", "store")]
    try:
        for name in ("client.json", "worker.json"):
            await_file(here / "store/access" / name)
        for number in range(WORKERS):
            flags = ["--slots", str(SLOTS), "--dir", f"worker-{number}"]
            daemons.append(start("worker", "--access", "store/access/worker.json", *flags))
        big = write_job(here / "big.toml", 10**6, f": > {here}/busy; sleep {case_seconds}")
        run("sweep", big, "--detach", "--access", "store/access/client.json")
        run("token", "issue", "ci", "--store", "store", "--out", "ci.json")
        await_file(here / "busy")
        small = write_job(here / "small.toml", 1, f": > {here}/started")
        delays = []
        for number in range(ROUNDS):
            time.sleep(0.5 + case_seconds * number / ROUNDS)
            submitted = time.time()
            run("sweep", small, "--access", "ci.json")
            delays.append((here / "started").stat().st_mtime - submitted)
        return delays
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    for case_seconds in (0.05, 1.0):
        with tempfile.TemporaryDirectory() as directory:
            delays = measure(binary, Path(directory), case_seconds)
        print(
            f"behind cases of {case_seconds} s: median {statistics.median(delays):.2f} s,"
            f" worst {max(delays):.2f} s of {ROUNDS}"
        )


if __name__ == "__main__":
    main()
