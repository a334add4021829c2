"""Tokens, pools, certificates and limits."""

import contextlib
import hashlib
import http.client
import json
import os
import queue
import socket
import ssl
import subprocess
from pathlib import Path

import grpc
import pytest
from cluster import Cluster
from conftest import wait_until
from prometheus_client.parser import text_string_to_metric_families
from test_cluster import GATED, finish, started
from test_sweep import shell_job
from wire import METHODS, Wire, pb


def read(access):
    return json.loads(access.read_text())


def test_each_role_may_make_its_own_calls_and_no_others(cluster):
    reads = {"Watch", "List", "Describe", "Results", "ResultOf", "ArtifactsOf", "Workers"}
    reads |= {"ConfigsOf", "Failures", "FailureGroupsOf", "Fetch", "Versions"}
    writes = reads | {"Missing", "Upload", "Submit", "Steer", "Publish"}
    expected = {
        "reader": reads,
        "client": writes,
        "operator": writes | {"Drain"},
        "worker": {"Work", "Download"},
    }

    def passes(wire, name):
        try:
            wire.call(name, pb.Empty())
        except grpc.RpcError as error:
            return "may not call" not in error.details()
        return True

    for role, allowed in expected.items():
        wire = Wire(cluster.issue(f"a-{role}", "--role", role))
        assert {name for name in METHODS if passes(wire, name)} == allowed, role
    for token in ["", "wrong"]:
        wire = Wire(cluster.client_access, token)
        assert {wire.code(name, pb.Empty()) for name in METHODS} == {"UNAUTHENTICATED"}
    assert cluster.coordinator.events("refused")


def test_the_wrong_access_file_gets_a_clear_refusal(winnow, cluster):
    assert "client token" in winnow.run("status", "--access", cluster.worker_access, status=3).err
    worker = winnow.run("worker", "--access", cluster.client_access, "--dir", "w", status=3)
    assert "worker.json" in worker.err
    text = cluster.client_access.read_text()
    token = read(cluster.client_access)["token"]
    for given in [
        winnow.write("cut.json", text[:-5]),
        winnow.write("empty.json", ""),
        text,
        "none",
    ]:
        error = winnow.run("status", "--access", given, status=2).err
        assert "access" in error
        assert token not in error
    saved = winnow.directory / "saved.json"
    saved.write_text("\ufeff" + text, newline="\r\n")
    winnow.run("status", "--access", saved)


def test_revoking_a_token_ends_its_streams_for_good(winnow, cluster):
    worker = cluster.add_worker(access=cluster.issue("rack", "--role", "worker"))
    ci = cluster.issue("ci", "--max-priority", 5, "--may-publish")
    client = winnow.start("sweep", shell_job(winnow, GATED), "--access", ci)
    wait_until(lambda: started(winnow))

    def listed():
        tokens = winnow.json("token", "list", "--store", cluster.store)["tokens"]
        return {grant["name"]: grant for grant in tokens}

    assert listed()["ci"].items() >= {"max_priority": 5, "publish": True}.items()
    for name in ["rack", "ci"]:
        winnow.run("token", "revoke", name, "--store", cluster.store)
    finish(client, 3)
    assert worker.process.wait(60) == 3
    cluster.coordinator.restart()
    assert set(listed()) == {"client", "worker"}
    assert "revoked" in winnow.run("status", "--access", ci, status=3).err


def test_a_token_works_until_it_expires(winnow, cluster):
    lasting, brief = cluster.issue("a", "--expires", "90d"), cluster.issue("b", "--expires", "1ms")
    cluster.coordinator.restart()
    winnow.run("status", "--access", lasting)
    assert '"b" expired at' in winnow.run("status", "--access", brief, status=3).err
    grant = winnow.json("token", "list", "--store", cluster.store)["tokens"][0]
    assert round((grant["expires_unix_ms"] - grant["issued_unix_ms"]) / 86_400_000) == 90
    worker = ["c", "--role", "worker", "--expires", "1d", "--store", cluster.store, "--out", "-"]
    assert "cannot expire" in winnow.run("token", "issue", *worker, status=2).err


def test_a_limited_client_stays_within_its_grant(winnow, cluster):
    job = shell_job(winnow, "true")
    winnow.run("sweep", job, "--detach")
    ci = cluster.issue("ci", "--max-priority", 5)
    for denied in [["--priority", 6], ["--pool", "weekly"]]:
        assert '"ci"' in winnow.run("sweep", job, "--access", ci, *denied, status=3).err
    assert "its own jobs" in winnow.run("cancel", "1", "--access", ci, status=3).err

    wire = Wire(ci)
    spec = wire.call("Describe", pb.JobRef(id=b"1"))[0].job
    claim = pb.Submission(job=spec, submitter=b"client", may_publish=True, detached=True)
    record = wire.call("Submit", claim)[0].status.record
    assert (record.id, record.submitter, record.may_publish) == (2, b"ci", False)

    def prioritise(job, priority):
        action = pb.Control.PRIORITISE
        return wire.code(
            "Steer", pb.Control(job=pb.JobRef(id=job), action=action, priority=priority)
        )

    denied = "PERMISSION_DENIED"
    assert [prioritise(b"2", 5), prioritise(b"2", 6), prioritise(b"1", 0)] == ["OK", denied, denied]
    assert winnow.json("cancel", "last", "--access", ci)["job"] == "2"


def test_pools_keep_jobs_files_and_results_apart(winnow, cluster):
    pr = cluster.issue("pr", "--pool", "pr")
    pr_worker = cluster.issue("pr-worker", "--role", "worker", "--pool", "pr")
    cluster.add_worker(access=pr_worker)
    winnow.write("secret", "weekly")
    winnow.run("sweep", shell_job(winnow, GATED, [1], command='files = ["secret"]'), "--detach")
    assert winnow.json("sweep", shell_job(winnow, "true"), "--access", pr)["counts"]["ok"] == 8
    assert not started(winnow)
    cluster.add_worker()
    wait_until(lambda: started(winnow))

    file = pb.Portion(digest=hashlib.sha256(b"weekly").hexdigest())
    assert Wire(cluster.worker_access).call("Download", file)[0].data == b"weekly"
    assert Wire(pr_worker).code("Download", file) == "PERMISSION_DENIED"
    assert "another pool" in winnow.run("results", "1", "--access", pr, status=3).err
    assert [job.record.id for job in Wire(pr).call("List", pb.Empty())[0].jobs] == [2]
    status = Wire(cluster.client_access).call("Describe", pb.JobRef(id=b"1"))[0].status
    contest = status.contests[0].id
    assert Wire(pr).code("Results", pb.CandidateRef(contest=contest)) == "PERMISSION_DENIED"

    def report_a_failure(access, origin):
        entry = pb.Entry(contest=contest, lease=1)
        entry.findings.add().attempts.add(purpose="CHECK").failure.outcome = 3
        delivery = pb.Delivery(origin=origin, first=1, entries=[entry.SerializeToString()])
        sent = queue.Queue()
        sent.put(pb.FromWorker(hello=pb.Hello(protocol=1, pool="default")))
        sent.put(pb.FromWorker(delivery=delivery))
        wire = Wire(access)
        replies = wire.stream("Work", iter(sent.get, None))
        offers = []
        for message in replies:
            if message.HasField("receipt"):
                break
            offers.append(message.offer.id)
        sent.put(None)
        return offers, winnow.json("status", "1")["counts"]["run_error"]

    assert report_a_failure(pr_worker, 1) == ([], 0)
    assert report_a_failure(cluster.worker_access, 2) == ([1], 1)


def test_tokens_stay_in_owner_only_files(winnow, cluster):
    issued = cluster.issue("ci")
    for path in [issued, cluster.store / "access", *(cluster.store / "access").iterdir()]:
        assert path.stat().st_mode & 0o077 == 0, path
    worker = cluster.add_worker()
    winnow.run("sweep", shell_job(winnow, "env > $HERE/env", [1]))
    winnow.run("status", "--access", cluster.worker_access, status=3)
    seen = [winnow.directory / "env", worker.log, cluster.coordinator.log]
    seen += [Path(f"/proc/{d.pid}/cmdline") for d in [worker, cluster.coordinator]]
    text = "".join(path.read_text() for path in seen)
    assert "winnow_token_" in issued.read_text()
    assert "winnow_token_" not in text
    assert "WINNOW_ACCESS" not in text


def test_nobody_talks_to_a_coordinator_with_another_certificate(winnow, cluster):
    for name in ["client", "worker"]:
        winnow.write(f"old-{name}.json", (cluster.store / f"access/{name}.json").read_text())
    cluster.coordinator.kill()
    (cluster.store / "access/identity.pem").unlink()
    cluster.coordinator.start()
    assert "certificate" in winnow.run("status", "--access", "old-client.json", status=3).err
    worker = winnow.run("worker", "--access", "old-worker.json", "--dir", "w", status=3)
    assert "certificate" in worker.err
    winnow.run("status")


def test_a_site_brings_its_own_certificate(winnow):
    def certify(name, *flags):
        command = [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-nodes",
        ]
        command += ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
        subprocess.run([*command, *flags], cwd=winnow.directory, check=True, capture_output=True)

    certify("root")
    names = "subjectAltName=IP:127.0.0.1"
    certify("site", "-CA", "root.pem", "-CAkey", "root.key", "-addext", names)
    good = {"--tls-cert": "site.pem", "--tls-key": "site.key", "--tls-ca": "root.pem"}
    for flag, value, cause in [
        ("--tls-key", "root.key", "is not the key"),
        ("--tls-cert", "site.key", "no certificate"),
        ("--tls-ca", "site.pem", "would not accept"),
        ("--advertise", "localhost", "mismatch"),
    ]:
        flags = [word for pair in {**good, flag: value}.items() for word in pair]
        assert cause in winnow.run("coordinator", "--store", "store", *flags, status=2).err
    cluster = Cluster(winnow)
    cluster.start_coordinator(*[word for pair in good.items() for word in pair])
    cluster.add_worker()
    assert winnow.json("sweep", shell_job(winnow, "true"))["counts"]["ok"] == 8
    assert read(cluster.worker_access)["authority"] == (winnow.directory / "root.pem").read_text()


def test_another_version_is_refused_in_words(cluster):
    for access, call in [(cluster.client_access, "List"), (cluster.worker_access, "Work")]:
        with pytest.raises(grpc.RpcError, match=r"speaks protocol 99 .* one version"):
            Wire(access, agent="winnow-protocol/99").call(call, pb.Empty())


def resident_mib(daemon):
    status = Path(f"/proc/{daemon.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) >> 10


def test_limits_hold_before_authentication(winnow, cluster):
    address = read(cluster.client_access)["address"]
    plain = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
    with pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
        plain.unary_unary("/winnow.pb.Coordinator/List")(b"", timeout=60)
    plain.close()

    before = resident_mib(cluster.coordinator)
    stranger = Wire(cluster.client_access, "wrong")
    assert stranger.code("Upload", pb.Piece(data=bytes(100 << 20))) == "UNAUTHENTICATED"
    assert resident_mib(cluster.coordinator) < before + 30
    assert Wire(cluster.client_access, "x" * 20_000).code("List", pb.Empty()) != "UNAUTHENTICATED"

    def over_the_rate():
        for _ in range(500):
            socket.create_connection(("127.0.0.1", int(address.split(":")[1]))).close()
        return "too many new connections" in cluster.coordinator.log.read_text()

    wait_until(over_the_rate)
    for _ in range(400):
        stranger.code("List", pb.Empty())
    assert len(cluster.coordinator.events("refused")) < 300
    winnow.run("status")


def test_uploads_have_a_limit(winnow):
    cluster = Cluster(winnow)
    cluster.start_coordinator("--max-upload", "1MiB")
    (winnow.directory / "data").write_bytes(os.urandom(3 << 20))
    job = shell_job(winnow, "true", command='files = ["data"]')
    assert "--max-upload" in winnow.run("sweep", job, status=2).err
    assert not list((cluster.store / "blobs").iterdir())


def test_a_malformed_job_is_refused(winnow, cluster):
    cluster.add_worker()
    winnow.run("sweep", shell_job(winnow, "true"))
    wire = Wire(cluster.client_access)
    for spoil in [
        lambda job: job.ClearField("problems"),
        lambda job: job.problems[0].only.extend([8]),
        lambda job: job.problems[0].only.extend([3, 2]),
        lambda job: job.space.rows.extend([99]),
        lambda job: (job.space.rows.extend([0]), job.space.ClearField("parameters")),
        lambda job: job.space.constraints.append("(" * 100_000),
        lambda job: job.space.parameters.add(name="EMPTY"),
        lambda job: job.space.parameters.add(name="R", range={"count": 2, "step": 0}),
        lambda job: job.files.add(name=b"f", digest="../access/keyring"),
        lambda job: job.options.MergeFrom(pb.Options(shard=3, shards=2)),
        lambda job: job.options.MergeFrom(pb.Options(budget_ns=2**64 - 1)),
        lambda job: job.MergeFrom(pb.Job(kind=7)),
        lambda job: job.MergeFrom(pb.Job(tolerated_timeout_rate=float("nan"))),
    ]:
        job = wire.call("Describe", pb.JobRef(id=b"1"))[0].job
        spoil(job)
        assert wire.code("Submit", pb.Submission(job=job)) == "INVALID_ARGUMENT", job
    assert winnow.json("sweep", "job.toml")["job"] == "2"


def test_a_malformed_worker_is_turned_away_and_the_job_goes_on(winnow, cluster):
    cluster.add_worker()
    winnow.run("sweep", shell_job(winnow, GATED), "--detach")
    wait_until(lambda: started(winnow))
    status = Wire(cluster.client_access).call("Describe", pb.JobRef(id=b"1"))[0].status
    lease = pb.Lease(id=1, job=1, contest=status.contests[0].id, indices=[1 << 40])
    entry = pb.Entry(contest=lease.contest, lease=1)
    entry.findings.add(index=5).attempts.add(purpose="CHECK").failure.outcome = 99
    sent = queue.Queue()
    sent.put(pb.FromWorker(hello=pb.Hello(protocol=1, held=[lease])))
    sent.put(
        pb.FromWorker(delivery={"origin": 1, "first": 1, "entries": [entry.SerializeToString()]})
    )
    wire = Wire(cluster.worker_access)
    replies = wire.stream("Work", iter(sent.get, None))
    assert b"damaged" in next(message.refusal for message in replies if message.refusal)
    sent.put(None)
    winnow.write("go", "")
    assert winnow.json("wait", "1")["counts"]["ok"] == len(started(winnow)) == 8


def test_metrics_need_a_token_and_add_up(winnow):
    cluster = Cluster(winnow)
    coordinator = cluster.start_coordinator()
    cluster.add_worker()
    winnow.run("sweep", shell_job(winnow, "test $1 != 3"), status=1)
    access = read(cluster.issue("prometheus", "--role", "reader"))
    trust = ssl.create_default_context(cadata=access["authority"])
    trust.check_hostname = False

    def get(token):
        address = coordinator.events("serving")[0]["dashboard"].split("/")[2]
        with contextlib.closing(http.client.HTTPSConnection(address, context=trust)) as connection:
            connection.request("GET", "/metrics", headers={"Authorization": f"Bearer {token}"})
            response = connection.getresponse()
            return response.status, response.read().decode()

    def total(name, **labels):
        families = text_string_to_metric_families(get(access["token"])[1])
        samples = [s for family in families for s in family.samples if s.name == f"winnow_{name}"]
        return sum(s.value for s in samples if s.labels.items() >= labels.items())

    assert [get("wrong")[0], get(read(cluster.worker_access)["token"])[0]] == [401, 403]
    assert (total("candidates", outcome="ok"), total("candidates", outcome="run_error")) == (7, 1)
    assert (total("jobs", state="done"), total("workers"), total("refusals_total")) == (1, 1, 2)
    wait_until(lambda: total("device_seconds_total") > 0)
