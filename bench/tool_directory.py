"""Times the way of a tool directory from a client to a worker, over TLS on this machine."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_mib(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) // 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="the tools; it is only read")
    parser.add_argument("--winnow", type=Path, default=Path("build/winnow"))
    arguments = parser.parse_args()
    winnow = str(arguments.winnow.resolve())
    tools = str(arguments.directory.resolve())
    daemons: dict[str, subprocess.Popen[bytes]] = {}

    def start(name: str, *flags: str) -> None:
        daemons[name] = subprocess.Popen([winnow, name, *flags], stderr=subprocess.DEVNULL)

    def spent() -> dict[str, float]:
        client = {"client": os.times().children_user + os.times().children_system}
        return client | {name: cpu_seconds(daemon.pid) for name, daemon in daemons.items()}

    def step(title: str, *command: str) -> None:
        before, began = spent(), time.monotonic()
        subprocess.run([winnow, *command], check=True, stdout=subprocess.DEVNULL)
        cpu = ", ".join(f"{name} {value - before[name]:.1f}" for name, value in spent().items())
        print(f"{title}: {time.monotonic() - began:.1f} s; CPU seconds: {cpu}", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        Path("job.toml").write_text(
            f"parameters.N = [1]\ntoolchain.directory = {json.dumps(tools)}\n"
            'command.run = ["test", "-d", "{toolchain}"]\n'
        )
        os.environ["WINNOW_ACCESS"] = "store/access/client.json"
        try:
            start("coordinator", "--store", "store")
            while not Path("store/access/worker.json").exists():
                time.sleep(0.1)
            time.sleep(1)
            step("fingerprint", "fingerprint", tools)
            step("first upload", "sweep", "job.toml", "--detach")
            start("worker", "--access", "store/access/worker.json", "--dir", "worker")
            step("first download and case", "wait", "last")
            step("the same job again", "sweep", "job.toml")
            print({name: f"{peak_mib(daemon.pid)} MiB" for name, daemon in daemons.items()})
        finally:
            for daemon in reversed(daemons.values()):
                daemon.terminate()
                daemon.wait()


if __name__ == "__main__":
    main()
