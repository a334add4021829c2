"""Workers from a real slurmctld and slurmd."""

import os
import shutil
import tempfile
import time
from pathlib import Path

import pytest
from cluster import Daemon
from conftest import BUILD, lines_of, wait_until
from slurm_site import Slurm

pytestmark = pytest.mark.skipif(
    not Path("/usr/sbin/slurmd").exists() or os.geteuid() != 0, reason="needs Slurm, and root"
)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    started = Slurm(tmp_path_factory.mktemp("site") / "slurm")
    try:
        started.await_node()
        yield started
    finally:
        started.stop()


@pytest.fixture
def shared(winnow, site):
    """A directory that candidates, which run as nobody, can write to."""
    winnow.env.update(site.variables)
    path = Path(tempfile.mkdtemp())
    path.chmod(0o777)
    # The build may be out of their reach.
    shutil.copytree(BUILD / "test/hip_stand_in", path / "hip", ignore=lambda *_: ["CMakeFiles"])
    yield path
    shutil.rmtree(path)


def use_gpus(winnow, shared, gpus):
    winnow.use_stand_in_gpus(gpus)
    winnow.env["LD_LIBRARY_PATH"] = str(shared / "hip")


def provide(winnow, cluster, shared, *flags):
    arguments = ["slurm", "--worker-access", cluster.worker_access]
    if "--dir" not in flags:
        arguments += ["--dir", shared / "state"]
    arguments += ["--poll", "300ms", "--idle-exit", "3s", "--cores", "1", *flags]
    return Daemon(winnow, "slurm", arguments, "asked").start(wait=False)


def submit(winnow, shared, cases, command="", *flags):
    """Each case notes its GPU, and then waits for the file `go`."""
    script = (
        f"echo $ROCR_VISIBLE_DEVICES >>{shared}/begun; until [ -e {shared}/go ]; do sleep 0.1; done"
    )
    winnow.write(
        "job.toml",
        f"""
        [parameters]
        N = "range({cases})"
        [command]
        run = ["sh", "-c", "{script}"]
        {command}
        """,
    )
    winnow.run("sweep", "job.toml", "--detach", *flags)


def test_a_job_gets_its_workers_survives_scancel_and_releases_the_rest(
    winnow, cluster, site, shared
):
    use_gpus(winnow, shared, "gfx942,gfx942")
    submit(winnow, shared, 40, 'device = "hip"', "--arch", "gfx942")
    flags = ["--partition", "gpus", "--gpus", "mi300x:1", "--arch", "gfx942", "--max", "3"]
    provider = provide(winnow, cluster, shared, *flags, "--until-done")

    wait_until(lambda: len(lines_of(shared / "begun")) == 2)
    assert sorted(lines_of(shared / "begun")) == ["0", "1"]
    running = site.jobs("RUNNING")
    assert len(running) == 2
    assert len(site.jobs("PENDING")) == 1
    for worker in winnow.json("workers")["workers"]:
        assert worker["slots"] == 1
        assert len([card for card in worker["cards"] if card["card"] != "cpu"]) == 1

    site.run("scancel", running[0])
    wait_until(lambda: len(lines_of(shared / "begun")) == 3 and len(provider.events("asked")) == 4)
    (shared / "go").touch()
    assert winnow.json("wait", "last")["counts"]["ok"] == 40
    assert not any(result.get("flaky") for result in winnow.results())

    assert provider.process.wait(60) == 0
    assert not site.jobs()
    assert provider.events("withdrawn")


def test_only_jobs_for_its_chip_get_workers(winnow, cluster, site, shared):
    submit(winnow, shared, 4, 'device = "hip"', "--arch", "gfx950")
    provider = provide(winnow, cluster, shared, "--arch", "gfx942", "--until-done")
    assert provider.process.wait(60) == 0
    assert not provider.events("asked")


def test_a_worker_that_was_given_no_gpu_uses_none(winnow, cluster, site, shared):
    use_gpus(winnow, shared, "gfx942")
    submit(winnow, shared, 1)
    provider = provide(winnow, cluster, shared, "--until-done")
    [worker] = wait_until(lambda: winnow.json("workers")["workers"])
    assert [card["card"] for card in worker["cards"]] == ["cpu"]
    (shared / "go").touch()
    assert provider.process.wait(60) == 0


def test_workers_that_find_nothing_to_do_are_not_asked_for_again(winnow, cluster, site, shared):
    cluster.add_worker(slots=4)
    submit(winnow, shared, 4)
    wait_until(lambda: len(lines_of(shared / "begun")) == 4)
    provider = provide(winnow, cluster, shared, "--max", "3", "--until-done")
    wait_until(lambda: len(provider.events("ended")) >= 4)
    assert len(provider.events("asked")) <= 5
    (shared / "go").touch()
    assert provider.process.wait(60) == 0


def test_cancelled_requests_are_no_mistake_and_a_second_provider_is_refused(
    winnow, cluster, site, shared
):
    submit(winnow, shared, 4)
    flags = ["--max", "3", "--", "--hold"]
    provider = provide(winnow, cluster, shared, *flags)
    wait_until(lambda: len(provider.events("asked")) == 3)
    site.run("scancel", *site.jobs())
    wait_until(lambda: len(provider.events("asked")) == 6 or not provider.running())
    assert provide(winnow, cluster, shared, *flags).process.wait(60) == 2
    assert provider.stop() == 0
    assert not site.jobs()


def test_it_outlasts_a_restart_of_the_coordinator(winnow, cluster, site, shared):
    provider = provide(winnow, cluster, shared, "--store", cluster.store)
    wait_until(lambda: list(winnow.directory.glob("winnow-slurm/*.lock")))
    time.sleep(2)  # Its first look at the queues.
    cluster.coordinator.kill()
    wait_until(lambda: provider.events("retrying") or not provider.running())
    cluster.coordinator.start()
    (shared / "go").touch()
    submit(winnow, shared, 1)
    wait_until(lambda: provider.events("ended") or not provider.running())
    assert provider.stop() == 0
    assert winnow.json("wait", "last")["counts"]["ok"] == 1


def test_mistakes_end_it_with_their_cause(winnow, cluster, site, shared):
    submit(winnow, shared, 4)
    provider = provide(winnow, cluster, shared, "--partition", "none")
    assert provider.process.wait(60) == 3
    assert "invalid partition" in provider.log.read_text().lower()

    provider = provide(winnow, cluster, shared, "--dir", "/dev/null")
    assert provider.process.wait(120) == 3
    assert "3 workers in a row ended before they connected" in provider.log.read_text()
    assert not site.jobs("PENDING")
