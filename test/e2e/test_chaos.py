"""Real processes are killed, frozen and cut off, and the results must be those of a quiet run."""

import os
import random
import signal
import subprocess
import time

import pytest
from cluster import Cluster
from conftest import BUILD, wait_until

FAULTS = 100

# The times are in a shuffled order, and the fastest config of each problem is wrong.
TUNE = """
    problems = [{ P = 1 }, { P = 2 }]
    [parameters]
    N = "range(41)"
    [command]
    run = ["sh", "-c", '''
        rank=$((($1 * 7 + $2 * 11) % 41))
        [ $rank = 5 ] && exit 1
        [ $rank = 0 ] && echo wrong
        echo t=$(((rank + 1) * (rank + 1)))000000000''', "sh", "{N}", "{P}"]
    metric = 't=(\\S+)'
    wrong_result_pattern = "wrong"
"""

SWEEP = """
    [parameters]
    N = "range(300)"
    [command]
    run = ["sh", "-c", 'sleep 0.02; exit $(($1 % 100 == 7 ? 1 : 2 * ($1 % 9 == 3)))', "sh", "{N}"]
    inapplicable_exit = 2
"""


class Jobs:
    """One tune and one sweep, submitted together."""

    def __init__(self, winnow, store, name):
        self.winnow, self.where = winnow, ["--store", store]
        self.ids = {}
        for kind, text, flags in [("tune", TUNE, ["--fresh"]), ("sweep", SWEEP, [])]:
            job = [winnow.write(f"{kind}.toml", text), "--name", f"{name}-{kind}", *flags]
            self.ids[kind] = winnow.json(kind, *job, "--detach", *self.where)["job"]

    def status(self, kind):
        return self.winnow.json("status", self.ids[kind], *self.where)

    def running(self):
        return any(self.status(kind)["state"] == "running" for kind in self.ids)

    def findings(self):
        """Waits for both. A candidate that was recorded twice would show in the counts."""
        found = {}
        for kind, size, status in [("tune", 82, 0), ("sweep", 300, 1)]:
            summary = self.winnow.json("wait", self.ids[kind], *self.where, status=status)
            results = self.winnow.results(self.ids[kind], *self.where)
            outcomes = {(r["problem"], r["config"]["N"]): r["outcome"] for r in results}
            assert len(outcomes) == len(results) == sum(summary["counts"].values()) == size
            winners = [p["winner"]["config"] for p in summary["problems"] if kind == "tune"]
            found[kind] = {"outcomes": outcomes, "counts": summary["counts"], "winners": winners}
        return found


def quiet_run(winnow, cluster):
    findings = Jobs(winnow, cluster.store, "quiet").findings()
    ranks = [
        (winner["N"] * 7 + p * 11) % 41 for p, winner in enumerate(findings["tune"]["winners"], 1)
    ]
    assert ranks == [1, 1]
    return findings


def strike(daemon, chance):
    """The others go on while it is down or frozen."""
    if chance.random() < 0.6:
        daemon.kill()
        time.sleep(chance.uniform(0, 0.1))
        daemon.start(wait=False)
    else:
        daemon.signal(signal.SIGSTOP)
        time.sleep(chance.uniform(0, 0.4))
        daemon.signal(signal.SIGCONT)
    time.sleep(chance.uniform(0, 0.3))


def test_a_hundred_kills_and_freezes_change_nothing(winnow, cluster):
    seed = int(os.environ.get("WINNOW_CHAOS_SEED", "1"))
    chance = random.Random(seed)
    workers = [cluster.add_worker(slots=2) for _ in range(3)]
    quiet = quiet_run(winnow, cluster)

    # Faults count only if the jobs outlast them, and new jobs follow those that end.
    rounds, faults = [Jobs(winnow, cluster.store, "storm-0")], 0
    while faults < FAULTS:
        for _ in range(5):
            strike(chance.choice([cluster.coordinator, cluster.coordinator, *workers]), chance)
        winnow.run("status")  # Over TCP, this waits for the coordinator.
        if rounds[-1].running():
            faults += 5
        else:
            rounds.append(Jobs(winnow, cluster.store, f"storm-{len(rounds)}"))
    for jobs in rounds:
        assert jobs.findings() == quiet
    assert all(daemon.running() for daemon in [cluster.coordinator, *workers])


class Namespace:
    """A network with nothing in it, in which it starts winnow as the `winnow` fixture does."""

    def __init__(self, winnow):
        self.directory, self.env = winnow.directory, winnow.env
        command = ["unshare", "--net", "sh", "-c", "echo made; exec sleep infinity"]
        self.holder = subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE)
        if not self.holder.stdout.readline():
            pytest.skip("this user cannot make network namespaces")
        self.enter = ["nsenter", f"--net=/proc/{self.holder.pid}/ns/net"]
        self.ip("link set lo up")

    def ip(self, arguments, check=True):
        return subprocess.run([*self.enter, "ip", *arguments.split()], check=check).returncode == 0

    def start(self, *arguments, **options):
        command = [*self.enter, BUILD / "winnow", *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.directory, text=True, **options)


def test_a_partition_changes_nothing(winnow):
    near, far = Namespace(winnow), Namespace(winnow)
    if not near.ip(f"link add wire type veth peer name wire netns {far.holder.pid}", check=False):
        pytest.skip("this kernel has no veth devices")
    for side, address in [(near, "192.0.2.1"), (far, "192.0.2.2")]:
        side.ip(f"address add {address}/24 dev wire")
        side.ip("link set wire up")
    cluster = Cluster(near)
    cluster.start_coordinator("--listen", "192.0.2.1:7000")
    cluster.winnow = far
    cut_off = cluster.add_worker(slots=2)
    quiet = quiet_run(winnow, cluster)

    # Until the cut, the far worker is the only one, so it is sure to hold leases.
    jobs = Jobs(winnow, cluster.store, "cut")
    wait_until(lambda: jobs.status("sweep")["counts"]["ok"] > 0)
    near.ip("link set wire down")
    assert jobs.running()
    cluster.winnow = near
    other = cluster.add_worker(slots=2)
    assert jobs.findings() == quiet

    # What it kept arrives late and changes nothing, and it works again.
    other.stop()
    near.ip("link set wire up")
    assert Jobs(winnow, cluster.store, "healed").findings() == quiet
    assert jobs.findings() == quiet
    assert len(cut_off.events("connected")) > 1
