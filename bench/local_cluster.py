"""A coordinator and its workers on this machine, joined by TLS over loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
Process = subprocess.Popen[str]


def cpu_seconds(process: Process) -> float:
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(process: Process) -> float:
    """The most that it has had resident."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


class LocalCluster:
    def __init__(self, winnow: Path, directory: Path) -> None:
        self.winnow = winnow.resolve()
        self.directory = directory.resolve()
        self.store = self.directory / "store"
        self.processes: list[Process] = []
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.address = f"127.0.0.1:{probe.getsockname()[1]}"

    def access(self, role: str) -> Path:
        return self.store / f"access/{role}.json"

    def start(self, *command: object) -> Process:
        with (self.directory / "log").open("a") as log:
            arguments = [str(argument) for argument in command]
            process = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=log, text=True)
        self.processes.append(process)
        return process

    def start_coordinator(self) -> Process:
        """Returns once it has answered a client."""
        flags = ["--store", self.store, "--listen", self.address]
        coordinator = self.start(self.winnow, "coordinator", *flags)
        while self.client("status").returncode != 0:
            if coordinator.poll() is not None:
                sys.exit((self.directory / "log").read_text()[-2000:])
            time.sleep(0.02)
        return coordinator

    def start_worker(self) -> Process:
        directory = self.directory / f"worker{len(self.processes)}"
        flags = ["--access", self.access("worker"), "--dir", directory]
        return self.start(self.winnow, "worker", *flags)

    def client(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [str(self.winnow), *arguments, "--access", str(self.access("client"))]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def ask(self, *arguments: str) -> Any:
        done = self.client(*arguments, "--json")
        if done.returncode != 0:
            sys.exit(f"winnow {arguments[0]} exited with status {done.returncode}:\n{done.stderr}")
        return json.loads(done.stdout)


@contextmanager
def local_cluster(winnow: Path, directory: Path) -> Iterator[LocalCluster]:
    cluster = LocalCluster(winnow, directory)
    try:
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()
