"""A coordinator and workers of the real binary, on loopback."""

import json
import os
import pwd
import signal

from conftest import lines_of, wait_until

# Jobs write to the test's directory, which is private.
AS_SELF = ["--run-as", pwd.getpwuid(os.geteuid()).pw_name]


class Daemon:
    """One process that can be killed and started again with the same arguments."""

    def __init__(self, winnow, name, arguments, ready, env=None):
        self.winnow, self.name, self.arguments, self.ready = winnow, name, arguments, ready
        self.env = env or {}
        self.log = winnow.directory / f"{name}.log"
        self.process = None

    @property
    def pid(self):
        return self.process.pid

    def events(self, event=None):
        """What it has logged, over all its runs."""
        lines = [line for line in lines_of(self.log) if line[:1] + line[-1:] == "{}"]
        return [e for e in map(json.loads, lines) if event in (None, e["event"])]

    def start(self, wait=True):
        before = len(self.events(self.ready))
        with self.log.open("a") as log:
            env = {**self.winnow.env, **self.env}
            self.process = self.winnow.start(*self.arguments, stdout=log, stderr=log, env=env)
        if wait:
            wait_until(lambda: len(self.events(self.ready)) > before or not self.running())
            assert self.running(), self.log.read_text()
        return self

    def running(self):
        return self.process.poll() is None

    def signal(self, number):
        self.process.send_signal(number)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Sends SIGTERM, and returns the exit status."""
        self.signal(signal.SIGTERM)
        return self.process.wait(60)

    def restart(self, wait=True):
        self.kill()
        return self.start(wait)


class Cluster:
    """While it exists, the commands of `winnow` go to it unless they are given --store."""

    def __init__(self, winnow):
        self.winnow = winnow
        self.store = winnow.directory / "store"
        self.client_access = self.store / "access/client.json"
        self.worker_access = self.store / "access/worker.json"
        self.coordinator = None
        self.workers = []
        winnow.env["WINNOW_ACCESS"] = str(self.client_access)

    def start_coordinator(self, *flags, env=None):
        arguments = ["coordinator", "--store", self.store, *flags]
        self.coordinator = Daemon(self.winnow, "coordinator", arguments, "serving", env)
        return self.coordinator.start()

    def add_worker(self, *flags, slots=1, access=None, env=None, wait=True):
        """Its directory and log are worker-N and worker-N.log. `env` adds variables."""
        name = f"worker-{len(self.workers) + 1}"
        access = access or self.worker_access
        arguments = ["worker", "--access", access, "--slots", slots, "--dir", name, *flags]
        if "--run-as" not in flags:
            arguments += AS_SELF
        self.workers.append(Daemon(self.winnow, name, arguments, "connected", env))
        return self.workers[-1].start(wait)

    def issue(self, name, *flags):
        """Issues a token, and returns its access file."""
        path = self.winnow.directory / f"{name}.json"
        self.winnow.run("token", "issue", name, "--store", self.store, "--out", path, *flags)
        return path
