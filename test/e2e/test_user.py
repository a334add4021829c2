"""A worker that is started as root runs candidates as another user."""

import json
import os
import pwd
import shutil
import tempfile
from pathlib import Path

import pytest
from cluster import Daemon
from test_sick_cards import kernel_job

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its user")

NOBODY = pwd.getpwnam("nobody").pw_uid


@pytest.fixture
def public(winnow):
    """A directory that anyone can read, unlike the test's own."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


@pytest.fixture
def private_worker(cluster):
    """Its directory is out of the user's reach, so its jobs' files are in /var/tmp."""
    before = set(Path("/var/tmp").glob("winnow-*"))
    worker = cluster.add_worker("--run-as", "nobody")
    made = set(Path("/var/tmp").glob("winnow-*")) - before
    yield worker
    worker.stop()
    if len(made) == 1:
        shutil.rmtree(made.pop())


def job(winnow, script, extra=""):
    run = json.dumps(["sh", "-c", script])
    return winnow.write("job.toml", f"[parameters]\nN = [1, 2, 3]\n[command]\nrun = {run}\n{extra}")


def start_worker(winnow, cluster, public, *flags):
    """With its token and its directory where only their own modes protect them."""
    token = shutil.copy(cluster.worker_access, public / "worker.json")
    arguments = ["worker", "--access", token, "--dir", public / "dir", *flags]
    return Daemon(winnow, "worker", arguments, "connected").start()


def test_by_default_a_case_has_its_own_directory_and_nothing_of_the_workers(
    winnow, cluster, public
):
    start_worker(winnow, cluster, public)
    winnow.write("data/input", "text")
    script = (
        "set -ex; [ $(id -u) != 0 ]; echo more >> data/input; touch $TMPDIR/file; "
        f"[ -e {public}/worker.json ]; [ ! -r {public}/worker.json ]; "
        f"for d in {public}/dir {public}/dir/cache {public}/dir/outbox .. ../../files; "
        "do [ -d $d ]; [ ! -w $d ]; done; [ ! -w ../../files/data/input ]"
    )
    assert winnow.json("sweep", job(winnow, script, 'files = ["data/input"]'))["counts"]["ok"] == 3


def test_a_refused_worker_leaves_the_first_ones_directory_as_it_is(winnow, cluster, public):
    start_worker(winnow, cluster, public)
    mode = (public / "dir").stat().st_mode
    second = ["worker", "--access", cluster.worker_access, "--dir", public / "dir"]
    assert "another worker" in winnow.run(*second, status=2).err
    assert (public / "dir").stat().st_mode == mode


def test_the_flag_turns_it_off_and_an_embedded_worker_stays_as_it_is(winnow, cluster, public):
    start_worker(winnow, cluster, public, "--run-as", "root")
    winnow.run("sweep", job(winnow, "[ $(id -u) = 0 ]"))
    winnow.run("sweep", "job.toml", "--store", "embedded")


def test_a_user_that_does_not_exist_and_a_readable_token_are_refused(winnow, cluster, public):
    arguments = ["worker", "--dir", "dir", "--access"]
    refused = winnow.run(*arguments, cluster.worker_access, "--run-as", "no-such-user", status=2)
    assert "no user no-such-user" in refused.err
    token = shutil.copy(cluster.worker_access, public / "worker.json")
    os.chown(token, NOBODY, -1)
    assert "could read" in winnow.run(*arguments, token, "--run-as", "nobody", status=2).err


@pytest.mark.parametrize("command", [["$HERE/tool.sh"], ["sh", "$HERE/tool.sh"]])
def test_a_program_out_of_reach_is_an_error_that_names_the_flag(winnow, private_worker, command):
    winnow.write("tool.sh", "#!/bin/sh\n").chmod(0o755)
    path = winnow.write(
        "job.toml", f"[parameters]\nN = [1]\n[command]\nrun = {json.dumps(command)}"
    )
    error = winnow.run("sweep", path, status=2).err
    assert "tool.sh is out of reach" in error
    assert "--run-as" in error


def test_compilers_and_kernels_run_as_the_user(winnow, private_worker):
    winnow.write("private", "text")
    source = f"""
        #include <unistd.h>
        #if N == 2
        asm(R"(.incbin "$HERE/private")");
        #endif
        extern "C" void kernel() {{ if (getuid() != {NOBODY}) _exit(1); }}
    """
    winnow.write("kernel.cc", source)
    text = """
        [parameters]
        N = [1, 2]
        [kernel]
        language = "host"
        source = "kernel.cc"
        name = "kernel"
        arguments = []
    """
    winnow.run("tune", winnow.write("job.toml", text))
    outcomes = {result["config"]["N"]: result["outcome"] for result in winnow.results()}
    assert outcomes == {1: "ok", 2: "compile_error"}
    winnow.run("tune", "job.toml", "--config", "N=2", "--store", "embedded", status=1)
    assert winnow.results("last", "--store", "embedded")[0]["outcome"] == "run_error"


def test_a_gpu_job_and_a_tool_directory_work_as_the_user(winnow, cluster, public):
    winnow.use_stand_in_gpus("gfx942")
    winnow.env["LD_LIBRARY_PATH"] = str(
        shutil.copytree(winnow.env["LD_LIBRARY_PATH"], public / "hip")
    )
    start_worker(winnow, cluster, public)
    assert winnow.json("tune", kernel_job(winnow, count=3))["counts"]["ok"] == 3

    winnow.write("tools/bin/tool", '#!/bin/sh\n[ ! -w "$0" ]\n').chmod(0o700)
    table = '[toolchain]\ndirectory = "tools"\ncheck = ["tool"]'
    assert winnow.json("sweep", job(winnow, "tool", table))["counts"]["ok"] == 3
