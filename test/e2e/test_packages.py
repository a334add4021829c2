"""The .deb and the archive. test/fresh_root.sh tries them on a bare system."""

import re
import subprocess

import pytest
from conftest import BUILD


def output(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    directory = tmp_path_factory.mktemp("packages")
    output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", directory)
    return directory


@pytest.fixture(scope="module")
def unpacked(packages):
    [archive] = packages.glob("*.tar.xz")
    output("tar", "xf", archive, cwd=packages)
    return (packages / archive.name.removesuffix(".tar.xz")).rename(packages / "moved elsewhere")


def test_the_deb_depends_on_its_libraries_and_holds_none(packages):
    [deb] = packages.glob("*.deb")
    depends = output("dpkg-deb", "--field", deb, "Depends")
    assert all(name in depends for name in ("libssl3", "libarchive", "coinor-libcbc3"))
    contents = output("dpkg-deb", "--contents", deb)
    assert "./usr/lib/systemd/system/winnow-worker.service" in contents
    assert "./usr/share/doc/winnow/licences/librocksdb" in contents  # It is linked in.
    assert ".so" not in contents


def test_the_archive_runs_from_anywhere_on_its_own_libraries(unpacked, tmp_path):
    binary = unpacked / "bin/winnow"
    outside = re.findall(r"(\S+)\.so\S* => /(?:usr/)?lib", output("ldd", binary))
    assert set(outside) <= {
        "libc",
        "libm",
        "libdl",
        "libpthread",
        "libresolv",
        "libstdc++",
        "libgcc_s",
    }
    job = unpacked / "share/winnow/examples/gzip-round-trip/job.toml"
    assert " ok" in output(binary, "sweep", job, "--shard", "1/20", cwd=tmp_path)
    assert (unpacked / "share/doc/winnow/docs/../examples/gemm/job.toml").exists()
    assert (unpacked / "lib/winnow/libCbcSolver.so.3").exists()
    assert re.search(r"build \w+.*, store format \d+, protocol \d+", output(binary, "--version"))
    script = "import amd_arch_db; print(amd_arch_db.lookup_arch_info('gfx1201').wave_size)"
    env = {"PATH": str(binary.parent), "PYTHONPATH": str(unpacked / "lib/python3/dist-packages")}
    assert output("/usr/bin/python3", "-c", script, env=env) == "32\n"


def test_the_manual_page_and_completion_know_the_commands(unpacked):
    page = output("man", "--local-file", unpacked / "share/man/man1/winnow.1")
    assert "--worker-access" in page
    assert "tuning-runner" in page

    def complete(*words):
        script = 'source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _winnow "$1"; '
        completion = unpacked / "share/bash-completion/completions/winnow"
        command = ["bash", "-c", script + 'echo "${COMPREPLY[@]}"', "bash", completion]
        return output(*command, unpacked / "bin/winnow", *words).split()

    assert complete("sw") == ["sweep"]
    assert complete("sweep", "--sh") == ["--shard"]
