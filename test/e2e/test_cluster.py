"""A coordinator, workers and clients as separate processes, through their restarts and ends."""

import json
import os
import signal
import socket
import threading
import time
from pathlib import Path

import pytest
from cluster import AS_SELF, Daemon
from conftest import lines_of, wait_until
from test_sweep import outcomes, shell_job
from wire import Wire, pb

# Notes that it has started, and waits to be let go.
GATED = "echo $1 >> $HERE/started; until [ -e $HERE/go ]; do sleep 0.05; done"


def started(winnow):
    return lines_of(winnow.directory / "started")


def finish(process, status=0):
    out, err = process.communicate(timeout=120)
    assert process.returncode == status, out + err
    return out


def test_a_worker_takes_no_directory_that_holds_other_files(winnow, cluster):
    mine = winnow.write("scratch/jobs/mine.txt", "precious")
    mode = mine.parents[1].stat().st_mode
    arguments = ["worker", "--access", cluster.worker_access, "--dir", "scratch", *AS_SELF]
    assert "holds jobs" in winnow.run(*arguments, status=2).err
    assert mine.exists() and mine.parents[1].stat().st_mode == mode


def test_a_job_spreads_over_workers_and_the_store_flag_joins_the_coordinator(winnow, cluster):
    workers = [cluster.add_worker(), cluster.add_worker()]
    client = winnow.start("sweep", shell_job(winnow, GATED), "--store", cluster.store, "--json")
    wait_until(lambda: len(started(winnow)) == 2)
    winnow.write("go", "")
    assert json.loads(finish(client))["counts"]["ok"] == 8
    assert len(winnow.results("1")) == 8
    assert [daemon.stop() for daemon in [*workers, cluster.coordinator]] == [0, 0, 0]
    events = [event["event"] for event in cluster.coordinator.events()]
    assert len(events) == len(lines_of(cluster.coordinator.log))
    assert {"worker_connected", "job_submitted", "job_ended", "worker_disconnected"} < set(events)
    assert len(winnow.results("1", "--store", cluster.store)) == 8
    assert "winnow coordinator" in winnow.run("sweep", "job.toml", "--store", "store", status=3).err


def test_a_store_has_one_coordinator_and_it_listens_on_loopback(winnow, cluster):
    assert json.loads(cluster.client_access.read_text())["address"].startswith("127.0.0.1:")
    assert "another winnow" in winnow.run("coordinator", "--store", cluster.store, status=2).err
    address = cluster.coordinator.events("serving")[0]["address"]
    taken = winnow.run("coordinator", "--store", "other", "--listen", address, status=3)
    assert "in use" in taken.err
    for bad in ["127.0.0.1:99999", ":1", "127.0.0.1:x"]:
        assert (
            "HOST:PORT" in winnow.run("coordinator", "--store", "s", "--listen", bad, status=2).err
        )


def test_everyone_carries_on_after_the_coordinator_is_killed(winnow, cluster):
    cluster.add_worker()
    access = cluster.client_access.read_text()
    client = winnow.start("sweep", shell_job(winnow, GATED), "--json")
    wait_until(lambda: started(winnow))
    cluster.coordinator.kill()
    cluster.client_access.unlink()
    winnow.write("go", "")
    cluster.coordinator.start()
    assert cluster.client_access.read_text() == access
    assert json.loads(finish(client))["job"] == "1"
    assert sorted(started(winnow)) == [str(n) for n in range(8)]


def test_a_retried_submission_is_one_job_even_after_it_has_ended(winnow, cluster):
    cluster.add_worker()
    winnow.run("sweep", shell_job(winnow, "true"))
    job = Wire(cluster.client_access).call("Describe", pb.JobRef(id=b"1"))[0].job

    def submit(nonce):
        last = Wire(cluster.client_access).call("Submit", pb.Submission(job=job, nonce=nonce))[-1]
        return last.status.record.id

    assert [submit(7), submit(7)] == [2, 2]
    cluster.coordinator.restart()
    assert [submit(7), submit(9)] == [2, 3]


def test_a_frozen_worker_loses_its_leases_and_a_busy_one_does_not(winnow, cluster):
    frozen, busy = cluster.add_worker(), cluster.add_worker()
    client = winnow.start("sweep", shell_job(winnow, GATED, command='timeout="5m"'))
    wait_until(lambda: len(started(winnow)) == 2)
    frozen.signal(signal.SIGSTOP)
    wait_until(lambda: cluster.coordinator.events("worker_disconnected"))
    time.sleep(4)  # The busy one has now been silent for longer than the frozen one was allowed.
    winnow.write("go", "")
    finish(client)
    assert not busy.events("disconnected")
    frozen.signal(signal.SIGCONT)
    wait_until(lambda: len(frozen.events("connected")) == 2)
    assert list(outcomes(winnow).values()) == ["ok"] * 8


def test_a_stopped_worker_hands_its_leases_back_and_blames_nobody(winnow, cluster):
    winnow.run("sweep", shell_job(winnow, GATED, [1]), "--detach")
    for count in range(1, 7):
        worker = cluster.add_worker()
        wait_until(lambda count=count: len(started(winnow)) == count)
        assert worker.stop() == 0
    winnow.write("go", "")
    cluster.add_worker()
    assert winnow.json("wait", "last")["counts"]["ok"] == 1


def test_workers_without_a_directory_keep_apart_and_find_their_outboxes(winnow, cluster):
    def start(name):
        arguments = ["worker", "--access", cluster.worker_access, "--slots", 1, *AS_SELF]
        env = {"XDG_STATE_HOME": str(winnow.directory / "state")}
        return Daemon(winnow, name, arguments, "connected", env).start()

    one, two = start("one"), start("two")
    assert two.stop() == 0
    directories = [Path(worker.events("started")[0]["directory"]) for worker in [one, two]]
    assert directories[0] != directories[1]

    winnow.run("sweep", shell_job(winnow, GATED, [1]), "--detach")
    wait_until(lambda: started(winnow))
    cluster.coordinator.kill()
    winnow.write("go", "")
    wait_until(lambda: any(path.stat().st_size for path in directories[0].glob("outbox/*")))
    one.kill()
    cluster.coordinator.start()
    one.start()
    assert winnow.json("wait", "last")["counts"]["ok"] == 1
    assert started(winnow) == ["1"]


class Relay:
    """Passes connections on to the coordinator, and cuts each after a megabyte from it."""

    def __init__(self, address):
        host, port = address.split(":")
        self.target, self.cuts = (host, int(port)), 0
        self.listener = socket.create_server(("127.0.0.1", 0))
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        while True:
            near, far = self.listener.accept()[0], socket.create_connection(self.target)
            for ends in [(near, far), (far, near)]:
                threading.Thread(target=self.copy, args=ends, daemon=True).start()

    def copy(self, source, sink):
        passed = 0
        try:
            while passed < 1 << 20 and (data := source.recv(1 << 16)):
                sink.sendall(data)
                passed += len(data)
            self.cuts += passed >= 1 << 20
            sink.shutdown(socket.SHUT_RDWR)
            source.shutdown(socket.SHUT_RDWR)
        except OSError:
            pass


def test_a_download_that_is_cut_off_goes_on_from_there(winnow, cluster):
    access = json.loads(cluster.worker_access.read_text())
    relay = Relay(access["address"])
    access["address"] = f"127.0.0.1:{relay.listener.getsockname()[1]}"
    cluster.add_worker(access=winnow.write("relayed.json", json.dumps(access)))
    (winnow.directory / "data").write_bytes(os.urandom(4 << 20))
    job = shell_job(winnow, "cmp data $HERE/data", [1], command='files = ["data"]')
    assert winnow.json("sweep", job)["counts"]["ok"] == 1
    assert relay.cuts >= 3


def test_a_worker_may_download_its_jobs_tool_directory(winnow, cluster):
    cluster.add_worker()
    winnow.write("tools/answer", "42")
    job = shell_job(winnow, "true", [1], command='[toolchain]\ndirectory = "tools"')
    assert winnow.json("sweep", job)["counts"]["ok"] == 1


def test_a_client_that_cannot_reach_the_coordinator_says_so(winnow, cluster):
    assert cluster.coordinator.stop() == 0
    assert "cannot reach the coordinator at 127.0.0.1:" in winnow.run("status", status=3).err
    worker = cluster.add_worker(wait=False)
    wait_until(lambda: worker.events("disconnected"))
    cluster.coordinator.start()
    wait_until(lambda: worker.events("connected"))


@pytest.mark.parametrize(
    ("sent", "state"),
    [(signal.SIGTERM, "cancelled"), (signal.SIGINT, "interrupted"), (signal.SIGKILL, "running")],
)
def test_what_a_signal_to_an_attached_client_does_to_its_job(winnow, cluster, sent, state):
    cluster.add_worker()
    client = winnow.start("sweep", shell_job(winnow, GATED))
    wait_until(lambda: started(winnow))
    client.send_signal(sent)
    finish(client, -sent if sent == signal.SIGKILL else 130)
    assert winnow.json("status", "last")["state"] == state
    if state == "running":
        winnow.write("go", "")
        assert winnow.json("wait", "last")["counts"]["ok"] == 8


def test_a_client_that_stops_reading_misses_progress_but_not_the_end(winnow, cluster):
    # Every progress message carries the name, so a few fill the connection's buffers.
    job = shell_job(winnow, "true")
    winnow.run("sweep", job, "--detach", "--name", "n" * 4000)
    wire = Wire(cluster.client_access, options={"grpc.http2.bdp_probe": 0})
    progress = wire.stream("Watch", [pb.JobRef(id=b"1")])
    next(progress)
    reading = Wire(cluster.client_access).stream("Watch", [pb.JobRef(id=b"1")])
    for _ in range(90):
        next(reading)
    winnow.run("cancel", "1")
    held = list(progress)
    assert len(held) < 90
    assert held[-1].status.record.state == pb.JobRecord.CANCELLED


def test_health_and_reflection(cluster):
    wire = Wire(cluster.client_access)
    serving = b"\x08\x01"
    assert list(wire.raw("/grpc.health.v1.Health/Check", [b""])) == [serving]
    list_services = b"\x3a\x00"
    path = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
    assert b"winnow.pb.Coordinator" in next(wire.raw(path, [list_services]))


def test_a_worker_that_lacks_a_program_does_not_end_a_job_that_another_began(winnow, cluster):
    script = "#!/bin/sh\necho >> $HERE/log; until test -e $HERE/go; do sleep 0.02; done\n"
    winnow.write("bin/rare", script).chmod(0o755)
    job = winnow.write("job.toml", '[parameters]\nN = "range(8)"\n[command]\nrun = ["rare"]')
    plain = winnow.env["PATH"]
    winnow.env["PATH"] = f"{winnow.directory}/bin:{plain}"
    able = cluster.add_worker()
    winnow.run("sweep", job, "--detach")
    wait_until(lambda: lines_of(winnow.directory / "log"))
    winnow.env["PATH"] = plain
    cluster.add_worker()
    able.stop()
    wait_until(lambda: "waiting for" in winnow.run("status", "last").out)
    winnow.env["PATH"] = f"{winnow.directory}/bin:{plain}"
    winnow.write("go", "")
    cluster.add_worker()
    assert winnow.json("wait", "last")["counts"]["ok"] == 8


def test_a_class_whose_workers_refuse_is_still_required(winnow, cluster):
    winnow.write("bin/rare", "#!/bin/sh\n").chmod(0o755)
    text = '[parameters]\nN = [1]\n[command]\ndevice = "hip"\nrun = ["rare"]'
    winnow.use_stand_in_gpus("gfx1200")
    cluster.add_worker()
    winnow.use_stand_in_gpus("gfx1201")
    winnow.env["PATH"] = f"{winnow.directory}/bin:{winnow.env['PATH']}"
    cluster.add_worker()
    wait_until(lambda: all(chip in winnow.run("workers").out for chip in ("gfx1200", "gfx1201")))
    job = winnow.write("job.toml", text)
    run = winnow.run("sweep", job, "--arch", "gfx12", "--patience", "3s", "--json", status=3)
    assert json.loads(run.out)["counts"]["ok"] == 1
    assert "rare" in run.err
