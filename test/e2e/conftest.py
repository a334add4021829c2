"""Drives the real binary, as a user or a script would."""

import contextlib
import json
import os
import signal
import subprocess
import textwrap
import time
import uuid
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WINNOW_BUILD", ROOT / "build"))
RECORDINGS = ROOT.parent / "shared/data/recorded-spaces"


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def lines_of(path):
    return path.read_text().splitlines() if path.exists() else []


class Winnow:
    """Runs commands in one directory, and can find every process that they started."""

    def __init__(self, directory):
        self.directory = directory
        # Cases get few variables, but PATH is one of them.
        self.mark = f"/marked-{uuid.uuid4()}"
        self.env = {**os.environ, "PATH": f"{os.environ['PATH']}:{self.mark}"}
        self.env.pop("WINNOW_ACCESS", None)

    def write(self, name, text):
        path = self.directory / name
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_text(textwrap.dedent(text).replace("$HERE", str(self.directory)))
        return path

    def start(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": self.env, **options}
        command = [BUILD / "winnow", *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.directory, text=True, **options)

    def run(self, *arguments, status=0):
        process = self.start(*arguments)
        process.out, process.err = process.communicate(timeout=300)
        assert process.returncode == status, process.out + process.err
        return process

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--json", status=status).out)

    def results(self, *arguments):
        out = self.run("results", *(arguments or ["last"])).out
        return [json.loads(line) for line in out.splitlines()]

    def processes(self):
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                if self.mark.encode() in (entry / "environ").read_bytes():
                    found[int(entry.name)] = (entry / "cmdline").read_bytes().split(b"\0")
            except OSError:
                continue
        return found

    def server(self):
        return next(pid for pid, argv in self.processes().items() if argv[1:2] == [b"serve"])

    def use_stand_in_gpus(self, gpus):
        self.env["LD_LIBRARY_PATH"] = str(BUILD / "test/hip_stand_in")
        self.env["STAND_IN_HIP_GPUS"] = gpus
        self.env["CUDA_VISIBLE_DEVICES"] = ""


@pytest.fixture
def tmp_path(tmp_path):
    """A job.toml is named after its folder, and a test's name in the output could satisfy it."""
    (tmp_path / "job").mkdir(mode=0o700)
    return tmp_path / "job"


@pytest.fixture
def winnow(tmp_path):
    driver = Winnow(tmp_path)
    yield driver
    for pid in driver.processes():
        with contextlib.suppress(ProcessLookupError):  # It may have died with its parent.
            os.kill(pid, signal.SIGKILL)


@pytest.fixture
def cluster(winnow):
    """A running coordinator with no workers yet."""
    from cluster import Cluster

    started = Cluster(winnow)
    started.start_coordinator()
    return started


@pytest.fixture
def recordings():
    if not RECORDINGS.exists():
        pytest.skip("the recorded spaces are not here")
    return RECORDINGS
