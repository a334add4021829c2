"""Backups, pruning, and a store whose disk fills or whose log is damaged."""

import hashlib
import os
import shutil
import subprocess
import time

import pytest
from conftest import lines_of, wait_until
from test_control import detach, job_file


def blob_of(store, text):
    return store / "blobs" / hashlib.sha256(text.encode()).hexdigest()


def size_of(directory):
    return sum(file.stat().st_size for file in directory.glob("*") if file.suffix in ".sst.log")


def test_a_restored_cluster_redoes_what_came_after_the_backup(winnow, cluster):
    worker = cluster.add_worker()
    winnow.write("data", "needed")
    log = winnow.directory / "log"
    script = "grep -q needed data && echo $1 >> $HERE/log; sleep 0.05"
    job = detach(winnow, job_file(winnow, "long", script, 100, 'files = ["data"]'))
    wait_until(lambda: len(winnow.results(job)) >= 3)
    winnow.run("pause", job)
    winnow.run("backup", "saved", "--store", cluster.store)
    assert (winnow.directory / "saved").stat().st_mode & 0o077 == 0
    winnow.run("resume", job)
    saved = len(winnow.results(job))
    later = detach(winnow, job_file(winnow, "later", "exit 1", 1000))
    wait_until(lambda: len(winnow.results(job)) >= saved + 5)
    # The worker's outbox fills with results of both jobs.
    cluster.coordinator.kill()
    cluster.store.rename(winnow.directory / "lost")
    restored = winnow.json("restore", "saved", "--store", cluster.store)
    assert (restored["jobs"], restored["running"]) == (1, 1)

    cluster.coordinator.start()
    new = winnow.json("sweep", job_file(winnow, "new", "true", 20))
    assert int(new["job"]) > int(later)
    assert sum(new["counts"].values()) == new["counts"]["ok"] == 20
    winnow.run("status", later, status=2)
    winnow.run("resume", job)
    assert winnow.json("wait", job)["counts"]["ok"] == len(winnow.results(job)) == 100
    assert len(lines_of(log)) >= 105
    assert worker.running()


def test_restore_checks_the_backup_and_overwrites_nothing(winnow):
    winnow.write("data", "needed")
    winnow.run("sweep", job_file(winnow, "one", "true", 3, 'files = ["data"]'))
    winnow.run("backup", "saved")
    assert "in the way" in winnow.run("backup", "saved", status=2).err
    assert "already holds a store" in winnow.run("restore", "saved", status=2).err
    assert "not a whole backup" in winnow.run("restore", ".", "--store", "new", status=2).err

    saved = winnow.directory / "saved"
    for file in [blob_of(saved, "needed"), next(saved.glob("db/*.sst")), saved / "contents"]:
        whole = file.read_bytes()
        file.write_bytes(whole[:-3])
        assert file.name in winnow.run("restore", "saved", "--store", "new", status=3).err
        assert not (winnow.directory / "new/db").exists()
        file.write_bytes(whole)
    winnow.run("restore", "saved", "--store", "new")
    assert winnow.results("1", "--store", "new") == winnow.results("1")


def test_prune_frees_old_jobs_and_keeps_what_others_need(winnow, cluster):
    cluster.add_worker()
    for name in ("old", "shared"):
        winnow.write(name, name)
    noisy = "head -c 300000 /dev/urandom; exit 1"
    waiting = detach(
        winnow, job_file(winnow, "waits", "true", 2, 'files = ["shared"]'), "--arch", "gfx950"
    )
    job = job_file(winnow, "old", noisy, 5, 'files = ["old", "shared"]')
    old = winnow.json("sweep", job, status=1)["job"]
    before = size_of(cluster.store / "db")
    prune = ["prune", "--store", cluster.store, "--older-than"]
    assert winnow.json(*prune, "1d")["jobs"] == []
    time.sleep(0.1)
    planned = winnow.json(*prune, "1ms", "--dry-run")
    assert len(winnow.results(old)) == 5

    pruned = winnow.json(*prune, "1ms")
    assert pruned == {**planned, "dry_run": False, "jobs": [old], "files": 1}
    assert size_of(cluster.store / "db") < before / 4
    assert not blob_of(cluster.store, "old").exists()
    assert blob_of(cluster.store, "shared").exists()
    cluster.coordinator.restart()
    assert [job["job"] for job in winnow.json("status")["jobs"]] == [waiting]
    assert int(winnow.json("sweep", job, status=1)["job"]) == int(old) + 1


def test_a_torn_log_recovers_and_deeper_damage_stops_the_start(winnow, cluster):
    cluster.add_worker()
    job = winnow.json("sweep", job_file(winnow, "one", "sleep 0.03", 30))["job"]
    cluster.coordinator.kill()
    log = max((cluster.store / "db").glob("*.log"))
    whole = log.read_bytes()
    log.write_bytes(whole[:1000] + b"rot" + whole[1003:])
    refusal = winnow.run("coordinator", "--store", cluster.store, status=3).err
    assert "damaged" in refusal and log.name in refusal

    log.write_bytes(whole[:-5])
    cluster.coordinator.start()
    assert log.name in cluster.coordinator.events("torn_log")[0]["detail"]
    assert winnow.json("wait", job)["counts"]["ok"] == len(winnow.results(job)) == 30


@pytest.fixture
def small_disk(winnow):
    store = winnow.directory / "store"
    store.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=8m,mode=700", "tmpfs", store]
    if subprocess.run(mount, capture_output=True, check=False).returncode != 0:
        pytest.skip("mounting is not allowed here")
    yield store
    subprocess.run(["umount", "--lazy", store], check=True)


def test_uploads_leave_room_for_results(winnow, small_disk, cluster):
    cluster.add_worker()
    job = winnow.write(
        "job.toml", '[parameters]\nN = [1]\n[command]\nrun = ["true"]\nfiles = ["data"]'
    )
    free = shutil.disk_usage(small_disk).free
    (winnow.directory / "data").write_bytes(os.urandom(free - (200 << 10)))
    assert "kept for results" in winnow.run("sweep", job, status=3).err
    assert not list((small_disk / "blobs").iterdir())
    (winnow.directory / "data").write_bytes(os.urandom(free // 2))
    winnow.run("sweep", job)


def test_a_full_disk_stops_intake_until_there_is_space(winnow, small_disk, cluster):
    cluster.add_worker()
    log = winnow.directory / "log"
    job = detach(winnow, job_file(winnow, "long", "echo $1 >> $HERE/log; sleep 0.02", 200))
    wait_until(lambda: winnow.results(job))
    filler = small_disk / "filler"
    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(os.urandom(8 << 20))
    wait_until(lambda: "is full" in winnow.run("why", job).out)
    other = job_file(winnow, "other", "true", 3)
    assert "is full" in winnow.run("sweep", other, status=3).err
    assert 0 < len(winnow.results(job)) < 200

    filler.unlink()
    assert winnow.json("wait", job)["counts"]["ok"] == 200
    assert len(lines_of(log)) == 200
    winnow.run("sweep", other)
    cluster.coordinator.restart()
    assert len(winnow.results(job)) == 200
