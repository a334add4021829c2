"""What any release has stored is still read whole, and what a later one stores is refused."""

import json
import tarfile

import pytest
from conftest import ROOT


@pytest.fixture(params=sorted(ROOT.glob("test/releases/*.tar.gz")), ids=lambda path: path.name)
def answers(request, winnow):
    with tarfile.open(request.param) as archive:
        archive.extractall(winnow.directory)
    return json.loads((winnow.directory / "answers.json").read_text())


def narrowed(now, then):
    """`now` without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: narrowed(now[key], then[key]) for key in now.keys() & then.keys()}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(narrowed, now, then))
    return now


@pytest.mark.parametrize("store", [".winnow", "restored"])
def test_the_store_and_its_backup_give_the_same_answers(winnow, answers, store):
    if store == "restored":
        assert winnow.json("restore", "backup", "--store", store)["jobs"] == 4
    for asked in answers:
        out = winnow.run(*asked["question"], "--json", "--store", store).out
        texts = out.splitlines() if "results" in asked["question"] else [out]
        now = [json.loads(text) for text in texts]
        assert now and narrowed(now, asked["answer"]) == asked["answer"], asked["question"]
    winnow.run("artifacts", 2, "--out", "left", "--store", store)
    assert [file.read_text() for file in winnow.directory.glob("left/**/left.txt")] == ["case 4\n"]


def test_its_files_are_read_and_its_work_goes_on(winnow, answers):
    assert winnow.json("merge", "sweep.shard", status=1)["counts"]["ok"] == 5
    assert winnow.json("diff", "db.json", "db@1")["counts"]["kept"] == 2
    assert winnow.json("publish", "db", 1)["version"] == 2
    winnow.write("hold", "#!/bin/sh\n").chmod(0o700)
    winnow.env["PATH"] += f":{winnow.directory}"
    winnow.run("resume", 4)
    assert winnow.json("wait", 4)["counts"]["ok"] == 4


def test_files_of_a_later_version_are_refused_as_such(winnow, answers):
    winnow.write(
        "access.json", '{"version": 1, "address": "a:1", "server_name": "a", "token": "t"}'
    )
    for name, old, new, command in [
        ("backup/contents", b"backup-1", b"backup-99", ["restore", "backup", "--store", "new"]),
        ("sweep.shard", b"file v1", b"file v99", ["merge", "sweep.shard"]),
        ("db.json", b'"version": 1', b'"version": 99', ["diff", "db.json", "db.json"]),
        ("access.json", b'"version": 1', b'"version": 99', ["status", "--access", "access.json"]),
    ]:
        file = winnow.directory / name
        file.write_bytes(file.read_bytes().replace(old, new, 1))
        said = winnow.run(*command, status=2).err
        assert "version" in said and ("upgrade" in said or "the winnow that wrote" in said), name
