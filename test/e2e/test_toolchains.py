"""Jobs that bring their own tools, or name those that the workers have."""

import os
import pwd
import random
import re
import shutil
import subprocess

import pytest
from conftest import ROOT, lines_of, wait_until

HIP = ROOT / ".tools/hip"


def program(winnow, name, script):
    path = winnow.write(name, f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def job(winnow, toolchain='directory = "tools"', run='["measure", "{N}"]', name="job.toml"):
    return winnow.write(
        name,
        f"""
        [parameters]
        N = [1, 2]
        [toolchain]
        {toolchain}
        [command]
        run = {run}
        metric = 'ns=(\\d+)'
        """,
    )


def host_job(winnow, toolchain):
    winnow.write("k.cc", 'extern "C" void k(int n) { static_assert(WEEK > N); }')
    text = f"""
        [parameters]
        N = [1, 2, 3]
        [toolchain]
        {toolchain}
        [kernel]
        language = "host"
        source = "k.cc"
        name = "k"
        arguments = [{{ name = "n", type = "int", value = 1 }}]
        """
    return winnow.write("host.toml", text)


def best(summary):
    return summary["problems"][0]["winner"]["time_ns"]


def linked_program(winnow):
    """tools/bin/measure, which needs tools/lib/libweek.so."""
    winnow.write("week.c", "int week(void) { return 42; }")
    winnow.write("main.c", 'int week(); int printf(); int main() { printf("ns=%d", week()); }')
    script = """mkdir -p tools/bin tools/lib && cc -shared -fPIC week.c -o tools/lib/libweek.so &&
        cc -w main.c -Ltools/lib -lweek -o tools/bin/measure"""
    subprocess.run(script, shell=True, cwd=winnow.directory, check=True)


def objects(directory):
    return {p.name: p.stat().st_ino for p in (directory / "tools/objects").glob("*")}


def test_a_tool_directory_gives_programs_libraries_variables_and_a_placeholder(winnow):
    linked_program(winnow)
    winnow.write("tools/share/digit", "7")
    (winnow.directory / "tools/bin/alias").symlink_to("measure")
    toolchain = 'directory = "tools"\nenvironment = { DIGIT = "{toolchain}/share/digit" }'
    run = '["sh", "-c", "alias=$(env alias); echo $alias$(cat $DIGIT {toolchain}/share/digit)"]'
    assert best(winnow.json("tune", job(winnow, toolchain, run))) == 4277


def test_results_are_reused_only_while_the_tools_are_the_same(winnow):
    program(winnow, "tools/bin/measure", 'echo ns=$1$(cat "${0%/*}/../digits")$MORE')
    winnow.write("tools/digits", "00")
    path = job(winnow, run='["{toolchain}/bin/measure", "{N}"]')
    assert best(winnow.json("tune", path)) == 100
    assert winnow.json("tune", path)["reused"] == 2
    winnow.write("tools/digits", "11")
    summary = winnow.json("tune", path)
    assert (best(summary), summary["reused"]) == (111, 0)
    toolchain = 'directory = "tools"\nenvironment.MORE = 5'
    summary = winnow.json("tune", job(winnow, toolchain, '["{toolchain}/bin/measure", "{N}"]'))
    assert (best(summary), summary["reused"]) == (1115, 0)


@pytest.mark.parametrize(
    "check, run",
    [
        ("", '["measure"]'),
        ('check = ["measure"]', '["echo", "ns=1"]'),
        ("", '["sh", "-c", "m=meas; exec ${m}ure"]'),
    ],
    ids=["named by the job", "in the check", "met only by a case"],
)
def test_a_missing_library_is_no_outcome(winnow, check, run):
    linked_program(winnow)
    (winnow.directory / "tools/lib/libweek.so").unlink()
    failed = winnow.run("sweep", job(winnow, f'directory = "tools"\n{check}', run), status=3)
    assert "libweek.so" in failed.err
    assert winnow.results() == []


def test_a_wrapper_runs_each_command_and_may_bring_its_programs(winnow):
    program(winnow, "image/measure", "echo ns=$1$INSIDE")
    wrapper = program(winnow, "enter", 'PATH=$HERE/image:$PATH INSIDE=5 exec "$@"')
    toolchain = f'wrapper = ["{wrapper}"]'
    assert best(winnow.json("tune", job(winnow, toolchain))) == 15
    program(winnow, "enter", 'PATH=$HERE/image:$PATH INSIDE=6 exec "$@"')
    summary = winnow.json("tune", job(winnow, toolchain))
    assert (best(summary), summary["reused"]) == (16, 0)
    assert "no absent" in winnow.run("sweep", job(winnow, toolchain, '["absent"]'), status=3).err
    assert "wrapper" in winnow.run("sweep", job(winnow, 'wrapper = "absent"'), status=3).err


def test_a_failing_case_can_be_reproduced_from_the_original_directory(winnow):
    program(winnow, "tools/bin/measure", "echo this week fails; exit 9")
    failed = winnow.run("sweep", job(winnow), status=1)
    command = re.search("reproduce: (.*)", failed.out + failed.err)[1]
    env = {**winnow.env, "TOOLCHAIN": str(winnow.directory / "tools")}
    again = subprocess.run(command, shell=True, env=env, capture_output=True, text=True)
    assert (again.returncode, again.stdout) == (9, "this week fails\n")


def test_kernels_are_compiled_by_the_jobs_own_compiler(winnow):
    for week in [2, 3]:
        program(winnow, "tools/bin/c++", f'exec /usr/bin/g++ -DWEEK={week} "$@"')
        counts = winnow.json("sweep", host_job(winnow, 'directory = "tools"'), status=1)["counts"]
        assert (counts["ok"], counts["compile_error"]) == (week - 1, 4 - week)
    wrapper = program(winnow, "enter", 'exec "$@" -DWEEK=4')
    assert winnow.json("sweep", host_job(winnow, f'wrapper = "{wrapper}"'))["counts"]["ok"] == 3
    wrong_level = winnow.run("sweep", host_job(winnow, 'directory = "tools/bin"'), status=3)
    assert "the tool directory has no c++" in wrong_level.err


@pytest.mark.skipif(not HIP.exists(), reason="./dev has not installed hipRTC")
def test_hiprtc_comes_from_the_toolchain_and_from_nowhere_else(winnow):
    winnow.use_stand_in_gpus("gfx942")
    winnow.write("k.hip", "__global__ void k() { static_assert(__clang_major__ < 22); }")
    kernel = '[kernel]\nsource = "k.hip"\nname = "k"\ngrid = [1]\nblock = [1]'
    head = "parameters.N = [1]\n[toolchain]"
    named = winnow.write("a.toml", f'{head}\nenvironment.ROCM_PATH = "{HIP}"\n{kernel}')
    assert winnow.json("sweep", named)["counts"]["ok"] == 1
    installed = winnow.write("c.toml", f'{head}\npath = "{HIP}"\n{kernel}')
    assert winnow.json("sweep", installed)["counts"]["ok"] == 1
    winnow.env["ROCM_PATH"] = str(HIP)
    winnow.write("tools/README", "")
    lacking = winnow.write("b.toml", f'{head}\ndirectory = "tools"\n{kernel}')
    assert "{toolchain}/lib" in winnow.run("sweep", lacking, status=3).err


@pytest.mark.parametrize(
    "toolchain, message",
    [
        ('directory = "absent"', "job.toml:5: toolchain.directory"),
        ('directory = "tools"\npath = "/usr"', "either a directory"),
        ('path = "tools"', "must be absolute"),
        ('path = "/absent"', "winnow fingerprint /absent"),
        ('path = "/absent"\nfingerprint = "abc"', "64 digits"),
        ('wraper = ["env"]', "wrapper"),
        ('wrapper = "env A=1"', "list the words"),
        ('environment.A = "{toolchain}"', "add one"),
        ('environment.PATH = "/opt/bin:$PATH"', "in full"),
        ('directory = "leaving"', "outside the tool directory"),
        ('directory = "piped"', "a pipe"),
    ],
)
def test_a_bad_table_is_explained(winnow, toolchain, message):
    winnow.write("leaving/a", "").with_name("link").symlink_to("../job.toml")
    os.mkfifo(winnow.write("piped/a", "").with_name("pipe"))
    assert message in winnow.run("sweep", job(winnow, toolchain), status=2).err


def test_a_directory_too_large_to_list_is_refused_before_it_is_read(winnow):
    for name in range(20):
        os.truncate(winnow.write(f"tools/sparse{name}", ""), 1 << 40)
    assert "over 256 MiB" in winnow.run("fingerprint", "tools", status=2).err


def test_only_what_changed_travels_again(winnow, cluster):
    cluster.add_worker()
    program(winnow, "tools/bin/measure", "echo ns=1")
    (winnow.directory / "tools/large").write_bytes(random.Random(1).randbytes(9 << 20))
    assert "sending 9.0 of" in winnow.run("tune", job(winnow)).err
    before = objects(winnow.directory / "worker-1")
    program(winnow, "tools/bin/measure", "echo ns=2")
    assert "sending 0.0 of the tool directory's 9.0 MiB" in winnow.run("tune", job(winnow)).err
    after = objects(winnow.directory / "worker-1")
    assert (len(before), len(after)) == (2, 3) and before.items() <= after.items()
    assert "sending" not in winnow.run("tune", job(winnow)).err


def test_a_cut_in_either_direction_is_made_good(winnow, cluster):
    program(winnow, "tools/bin/measure", 'echo ns=$(cat "${0%/*}"/../parts/* | wc -c)')
    for number in range(1500):
        winnow.write(f"tools/parts/{number}", f"{number:1024}x".replace(" ", "x"))
    blobs = cluster.store / "blobs"
    client = winnow.start("tune", job(winnow), "--detach")
    wait_until(lambda: len(os.listdir(blobs)) > 200)
    client.kill()
    client.communicate()
    assert "sending 1.5 of" not in winnow.run("tune", job(winnow), "--detach").err

    cluster.add_worker()
    wait_until(lambda: objects(winnow.directory / "worker-1"))
    cluster.coordinator.restart()
    assert best(winnow.json("wait", "last")) == 1500 * 1025


def test_jobs_with_different_tools_run_side_by_side(winnow, cluster):
    cluster.add_worker(slots=4)
    clients = []
    for own, other in ["ab", "ba"]:
        program(
            winnow, f"{own}/bin/meet", "touch $HERE/$1; until [ -e $HERE/$2 ]; do sleep .02; done"
        )
        program(winnow, f"{own}/bin/measure", f"meet {own} {other} && echo ns=1")
        path = job(winnow, f'directory = "{own}"', name=f"{own}.toml")
        clients.append(winnow.start("sweep", path))
    assert [client.wait(120) for client in clients] == [0, 0]


def test_a_job_waits_for_room_in_the_cache_and_says_so(winnow, cluster):
    cluster.add_worker("--tool-cache", "3MiB")
    for name in "ab":
        program(
            winnow, f"{name}/bin/measure", "until [ -e $HERE/go ]; do sleep .02; done; echo ns=1"
        )
        winnow.write(f"{name}/large", name * (2 << 20))
    winnow.run("sweep", job(winnow, 'directory = "a"', name="a.toml"), "--detach")
    wait_until(lambda: len(objects(winnow.directory / "worker-1")) == 2)
    winnow.run("sweep", job(winnow, 'directory = "b"', name="b.toml"), "--detach")
    wait_until(lambda: "--tool-cache" in winnow.run("why", "last").out)
    winnow.write("go", "")
    assert winnow.json("wait", "last")["counts"]["ok"] == 2
    assert len(objects(winnow.directory / "worker-1")) == 2


def test_a_wrapper_that_hangs_does_not_hold_up_the_worker(winnow, cluster):
    cluster.add_worker()
    wrapper = program(winnow, "enter", "touch $HERE/pulling; sleep 1000")
    winnow.run("sweep", job(winnow, f'wrapper = "{wrapper}"'), "--detach")
    wait_until((winnow.directory / "pulling").exists)
    winnow.run("cancel", "last")
    assert winnow.json("sweep", job(winnow, "", '["echo", "ns=1"]'))["counts"]["ok"] == 2


def test_only_a_worker_whose_path_matches_takes_the_job(winnow, cluster):
    program(winnow, "built/bin/measure", "echo $HOME >> $HERE/ran; echo ns=2")
    program(winnow, "installed/bin/measure", "echo $HOME >> $HERE/ran; echo ns=1")
    wanted, found = (winnow.run("fingerprint", d).out.strip() for d in ["built", "installed"])
    cluster.add_worker(env={"HOME": "/early"})
    path = job(winnow, f'path = "$HERE/installed"\nfingerprint = "{wanted}"')
    winnow.run("tune", path, "--detach")
    wait_until(lambda: f"has the fingerprint {found}" in winnow.run("why", "last").out)

    shutil.copy(winnow.directory / "built/bin/measure", winnow.directory / "installed/bin")
    cluster.add_worker(env={"HOME": "/late"})
    assert best(winnow.json("wait", "last")) == 2
    assert set(lines_of(winnow.directory / "ran")) == {"/late"}
    assert f"has the fingerprint {found}" in winnow.run("why", "last").out
    assert os.listdir(cluster.store / "blobs") == []


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can run candidates as another user")
def test_another_user_can_run_the_tools_but_not_change_them(winnow, cluster):
    cluster.add_worker("--run-as", "nobody")
    script = '[ -w "$0" ] || [ -w "${0%/*}" ] || echo ns=$(id -u)'
    program(winnow, "tools/bin/measure", script).chmod(0o700)
    path = job(winnow, 'directory = "tools"\ncheck = ["measure"]')
    assert best(winnow.json("tune", path)) == pwd.getpwnam("nobody").pw_uid
