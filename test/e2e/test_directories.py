"""Which directories a store or a worker takes for its own."""

import shutil

import pytest

JOB = 'parameters.N = [1]\ncommand.run = ["true"]'


@pytest.mark.parametrize(
    "command", [["backup", "saved"], ["prune", "--older-than", "1d"], ["sweep", "job.toml"]]
)
def test_a_directory_that_is_no_store_is_left_as_it_is(winnow, command):
    winnow.write("job.toml", JOB)
    project = winnow.write("project/db/schema.sql", "").parents[1]
    winnow.write("project/snapshot/mine.txt", "precious")
    before = sorted(project.rglob("*"))
    assert "is no store" in winnow.run(*command, "--store", project, status=2).err
    assert sorted(project.rglob("*")) == before


def test_a_restore_removes_what_an_earlier_one_left_and_nothing_else(winnow):
    winnow.run("sweep", winnow.write("job.toml", JOB))
    winnow.run("backup", "saved")
    mine = winnow.write("project/restoring/mine.txt", "precious")
    assert "is no store" in winnow.run("restore", "saved", "--store", "project", status=2).err
    assert mine.exists()

    winnow.write("killed/start.lock", "")
    winnow.write("killed/restoring/db/CURRENT", "")
    assert winnow.json("restore", "saved", "--store", "killed")["jobs"] == 1
    assert len(winnow.json("status", "--store", "killed")["jobs"]) == 1


def test_a_store_is_still_one_without_its_empty_files(winnow):
    winnow.run("tune", winnow.write("job.toml", JOB))
    shutil.copytree(
        winnow.directory / ".winnow",
        winnow.directory / "copy",
        ignore=shutil.ignore_patterns("*lock", "LOCK", "socket"),
    )
    assert (winnow.directory / "copy/worker/outbox").is_dir()
    assert winnow.json("sweep", "job.toml", "--store", "copy")["job"] == "2"
